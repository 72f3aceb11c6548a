use std::collections::HashMap;

use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "variable-defined-twice",
    severity: Severity::Note,
    summary: "One scope has two variables or parameters of the same name, each with a location.",
    why: "A debugger or tracer finds the first, and the second cannot be reached by name.",
    details: "Only scopes in functions are checked. Compilers do it when they merge blocks, or unroll \
        a loop without giving each copy a block. There is one finding for a scope.",
    reference: "DWARF 5 §2.13 and §4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut names = HashMap::new();
    for (id, _) in context.live_scopes() {
        let is_defined = |die: &Node<'_, '_>| {
            matches!(die.tag(), DW_TAG_variable | DW_TAG_formal_parameter)
                && die.has(DW_AT_location)
        };
        names.clear();
        names.shrink_to(64);
        let twice = context
            .tree
            .of_scope(id)
            .children()
            .filter(is_defined)
            .find_map(|die| {
                let name = context
                    .with_origins(*die)
                    .find_map(|entry| entry.string(DW_AT_name))?;
                // A parameter pack's members share its name.
                let is_parameter = die.tag() == DW_TAG_formal_parameter;
                let first = names.insert(name, die)?;
                let is_anonymous = matches!(name, b"" | b"_");
                (!is_parameter && !is_anonymous).then_some((first, die))
            });
        if let Some((first, die)) = twice {
            let message = format!(
                "{} defines {} a second time",
                context.describe(id),
                context.mention(*die)
            );
            report
                .die(die.offset, Some(id), message)
                .mention(first.die())
                .underline(die.die(), &[], "hidden by the one above");
        }
    }
}
