use gimli::constants::*;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "pc-attributes-conflict",
    severity: Severity::Error,
    summary: "A DIE has `DW_AT_high_pc` without `DW_AT_low_pc`, or beside `DW_AT_ranges`.",
    why: "Consumers differ on which addresses it then covers.",
    details: "A `DW_AT_low_pc` beside `DW_AT_ranges` is allowed, as a unit's base address. It is \
        reported once for each abbreviation.",
    reference: "DWARF 5 §2.17",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    for die in context.tree.firsts().filter(|die| die.has(DW_AT_high_pc)) {
        let other = match (die.has(DW_AT_low_pc), die.has(DW_AT_ranges)) {
            (_, true) => "DW_AT_ranges too",
            (false, false) => "no DW_AT_low_pc",
            (true, false) => continue,
        };
        report.abbreviation(
            die,
            Some(DW_AT_high_pc),
            format!("{} has DW_AT_high_pc and {other}", context.mention(*die)),
            other,
        );
    }
}
