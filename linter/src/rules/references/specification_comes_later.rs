use gimli::constants::*;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "specification-comes-later",
    severity: Severity::Note,
    summary: "A definition comes before the declaration that it completes.",
    why: "A consumer that reads a unit in one pass has not met the declaration yet.",
    details: "The standard allows it. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.13.2",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut forward = FirstFault::default();
    context
        .values()
        .each_attribute(DW_AT_specification, |die, value| {
            let target = context
                .follow(*die, value)
                .entry()
                .and_then(|entry| context.node(entry));
            // A target with a specification of its own may be in a loop, which `reference-loop` reports.
            if target.is_some_and(|target| target.id > die.id && !target.has(DW_AT_specification)) {
                forward.add(die.id, die);
            }
        });
    if let Some((die, rest)) = forward.into_first() {
        report.attribute(
            die,
            DW_AT_specification,
            format!(
                "{} comes before its declaration{rest}",
                context.mention(*die)
            ),
            "a later DIE",
        );
    }
}
