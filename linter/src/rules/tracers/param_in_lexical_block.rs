use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "param-in-lexical-block",
    severity: Severity::Warning,
    summary: "A lexical block owns a formal parameter.",
    why: "bpftrace and a SystemTap probe on the function look only among the function's own \
        children, and do not find this DIE. To trace it, probe the function's entry, where \
        `dwlint --probe FUNCTION` shows what works. To build without such blocks, give GCC \
        `-fno-partial-inlining`.",
    details: "A function's parameters are children of its subprogram or inlined-subroutine DIE. \
        GCC puts them under a lexical block when it inlines a split function's part \
        back (GCC bug 87362, Red Hat bug 1709831).",
    reference: "DWARF 5 §3.3.4 and §3.3.8.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let blocks = context.tree.with_tag(gimli::DW_TAG_lexical_block);
    let parameters = blocks
        .flat_map(|block| block.children())
        .filter(|die| die.tag() == gimli::DW_TAG_formal_parameter);
    for (offset, block) in parameters.filter_map(|die| Some((die.offset, die.scope()?))) {
        if context.scopes.list[block].discarded {
            continue;
        }
        let die = context.unit.die(offset);
        let name = die
            .declaration(context.units)
            .name()
            .unwrap_or_else(|| "??".to_owned());
        let message = format!(
            "the parameter `{name}` of `{}` lies in a lexical block",
            context.name(block)
        );
        let finding = report.die(die.offset, Some(block), message);
        if let Some(function) = context.scopes.function(block) {
            finding.mention(context.die(function));
        }
        finding
            .mention(context.die(block))
            .underline(die, &[], "a child of the block above");
    }
}
