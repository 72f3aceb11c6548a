use std::collections::HashSet;

use gimli::constants::*;

use crate::context::Context;
use crate::coverage::{Coverage, CoveredRanges};
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::columns::Column;

pub static RULE: Rule = Rule {
    name: "call-site-outside-caller",
    severity: Severity::Error,
    summary: "A call site's address is outside the function that holds it.",
    why: "gdb finds call sites by the return address in a frame, so entry values and tail calls \
        are lost.",
    details: "It is compared with the subprogram around it, whatever blocks and inlined copies lie \
        between. A return address may be just past the function, after a call that does not \
        return. There is one finding for a function.",
    reference: "DWARF 5 §3.4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (coverage, mut seen) = (context.analysis::<Coverage>(), HashSet::new());
    let is_address =
        |name: DwAt, _| matches!(name, DW_AT_call_return_pc | DW_AT_call_pc | DW_AT_low_pc);
    let is_of_call_site = |column: &Column| {
        matches!(
            (column.tag, column.name),
            (DW_TAG_call_site, DW_AT_call_return_pc | DW_AT_call_pc)
                | (DW_TAG_GNU_call_site, DW_AT_low_pc)
        )
    };
    context
        .values()
        .each_suspect(is_address, is_of_call_site, |die, value| {
            let (Some(function), Some(address)) =
                (coverage.subprogram(die), context.address_in(die, value))
            else {
                return;
            };
            let is_inside = |covered: CoveredRanges<'_>| {
                covered.has(address)
                    || (value.name != DW_AT_call_pc && covered.has(address.wrapping_sub(1)))
            };
            if coverage
                .scope(function)
                .is_some_and(|covered| !is_inside(covered))
                && !die.unit.is_discarded(address)
                && seen.insert(function)
            {
                let message = format!(
                    "a call site of {} has the address {}, which is outside that function",
                    context.describe(function),
                    context.address(address)
                );
                report
                    .attribute(die, value.name, message, "outside the function below")
                    .mention(context.die(function));
            }
        });
}
