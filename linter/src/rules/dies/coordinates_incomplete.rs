use gimli::constants::*;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "coordinates-incomplete",
    severity: Severity::Note,
    summary: "A declaration or call has a column but no line, or a line but no file.",
    why: "A consumer cannot show the place, and perf probe skips a function with no file.",
    details: "An attribute that a DIE inherits from its origin or specification counts as present. \
        A file with no line is \
        allowed, since a line of 0 means none. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.14 and §3.3.8.2",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let mut incomplete = FirstFault::default();
    for (has, needs) in [
        (DW_AT_decl_column, DW_AT_decl_line),
        (DW_AT_decl_line, DW_AT_decl_file),
        (DW_AT_call_column, DW_AT_call_line),
        (DW_AT_call_line, DW_AT_call_file),
    ] {
        for die in context
            .tree
            .with_abbreviation(|abbreviation| abbreviation.has(has) && !abbreviation.has(needs))
        {
            if die.unsigned(has).is_some_and(|number| number != 0) && context.lacks(*die, needs) {
                incomplete.add(die.id, (die, has, needs));
            }
        }
    }
    if let Some(((die, has, needs), rest)) = incomplete.into_first() {
        report.attribute(
            die,
            has,
            format!("{} has {has} and no {needs}{rest}", context.mention(*die)),
            format!("needs {needs}"),
        );
    }
}
