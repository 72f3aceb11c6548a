use opdwarf_dwarf::meaning::ScopeId;

use crate::context::Context;
use crate::parameters::LostParameterFinder;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::self_inlined::SelfInlined;

pub static RULE: Rule = Rule {
    name: "inlined-into-itself",
    severity: Severity::Warning,
    summary: "A function is inlined into itself at the place of its own declaration.",
    why: "SystemTap takes the copy for a second entry, so a probe fires twice or cannot read a \
        parameter. To trace the function, add `.call` to SystemTap's probe point, or use perf, \
        which skips the copy. To build without such copies, give GCC `-fno-partial-inlining`.",
    details: "GCC does this when it splits a function in two (`f.part.0`) and then inlines the part \
        back. The copy is the middle of the function, not a call, and backtraces show it as a \
        recursion that never happened. In Red Hat bug 1709831 it kept SystemTap from reading \
        `$task` in `nfs3_commit_done`. perf probe skips such copies.\n\n\
        Real recursion is told apart by its call position, which is not the declaration's; \
        a copy with no `DW_AT_call_line` is reported. \
        All of a function that one macro defines has one position. Its copies count as recursion if \
        they nest, or if the compiler does no partial inlining. Otherwise the finding says that the \
        copy may be either.\n\n\
        A probe with `.call` leaves out the function's really inlined calls too. A kernel takes \
        the flag as `KCFLAGS=-fno-partial-inlining`, which changes its code. A producer can \
        mark the copy `DW_AT_PART_outlined`, and it is then skipped.",
    reference: "DWARF 5 §3.3.8.2, and the outlined-parts proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let mut losses = LostParameterFinder::new(context);
    for (&id, &caller) in &context.analysis::<SelfInlined>().0 {
        let mut message = format!("`{}` is inlined into itself", context.name(id));
        let lost = losses
            .at_entry(id)
            .map(|(_, lost)| lost)
            .unwrap_or_default();
        if !lost.is_empty() {
            let names: Vec<String> = lost.iter().map(|lost| format!("`{}`", lost.name)).collect();
            message += &format!(", and the copy has lost {}", names.join(", "));
        }
        if is_defined_by_macro(context, id) {
            message += "; a macro defines it, so the copy may instead be a recursive call";
        }
        let label = "the function that this copy lies in, called at its own declaration";
        report
            .scope(id, message)
            .mention(context.die(caller))
            .underline(context.die(id), &[gimli::DW_AT_abstract_origin], label);
    }
}

/// Whether the function's first parameter is declared at the very column of the function's name.
fn is_defined_by_macro(context: &Context<'_, '_>, copy: ScopeId) -> bool {
    let (function, die) = (
        context.declaration(copy).position(),
        context.tree.of_scope(copy),
    );
    let mut children = die.children();
    let parameter = children.find(|child| child.tag() == gimli::DW_TAG_formal_parameter);
    let declaration = parameter.map(|parameter| parameter.die().declaration(context.units));
    die.has(gimli::DW_AT_call_line)
        && function.column != 0
        && declaration.is_some_and(|parameter| parameter.position() == function)
}
