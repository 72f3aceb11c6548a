use gimli::constants::*;

use super::stated;
use crate::context::Context;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "range-reversed",
    severity: Severity::Error,
    summary: "An address range ends before it begins.",
    why: "Some consumers take it as empty, and others as covering nearly all of memory.",
    details: "It covers `DW_AT_high_pc`, range lists and location lists, and a length so large that \
        the end wraps. Empty ranges are allowed. Each list is reported once.",
    reference: "DWARF 5 §2.6.2, §2.17.2 and §2.17.3",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (lists, layout) = (context.analysis::<Lists>(), context.unit.layout());
    // In an object, ends in two sections are a fault of the relocations.
    let is_reversed = |begin: u64, end: u64| {
        end < begin
            && (layout.are_comparable(begin, end)
                || layout.code_at(end).is_none() && !context.unit.is_discarded(end))
    };
    for range in stated::faulty(context, &lists, |_| true, is_reversed) {
        range.report(
            context,
            report,
            format!("{} ends before it begins", range.text(context)),
            DW_AT_high_pc,
        );
    }
}
