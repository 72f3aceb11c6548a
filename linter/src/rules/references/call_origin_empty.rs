use gimli::constants::*;
use opdwarf_dwarf::tables::abbreviations::Abbreviation;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::follow::is_local_reference;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "call-origin-empty",
    severity: Severity::Warning,
    summary: "A call site's origin is a subprogram with no name, no code and no origin of its own.",
    why: "gdb finds a callee by its address or its name, so entry values and tail calls are lost.",
    details: "GNU's call sites have their origin in `DW_AT_abstract_origin`. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §3.4.1",
};

const IDENTIFYING: [DwAt; 7] = [
    DW_AT_name,
    DW_AT_abstract_origin,
    DW_AT_specification,
    DW_AT_linkage_name,
    DW_AT_MIPS_linkage_name,
    DW_AT_low_pc,
    DW_AT_ranges,
];

fn is_empty(abbreviation: &Abbreviation) -> bool {
    abbreviation.tag == DW_TAG_subprogram && !IDENTIFYING.iter().any(|&name| abbreviation.has(name))
}

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let has_empty = context.tree.with_abbreviation(is_empty).next().is_some();
    let mut faults = FirstFault::default();
    context.values().each_suspect(
        |name, form| {
            matches!(name, DW_AT_call_origin | DW_AT_abstract_origin)
                && (has_empty || !is_local_reference(form))
        },
        |column| matches!(column.tag, DW_TAG_call_site | DW_TAG_GNU_call_site),
        |die, value| {
            if let Some(origin) = context.follow(*die, value).entry()
                && is_empty(origin.abbreviation)
                && !context.is_discarded(die)
            {
                faults.add(die.id, (die, value.name, origin));
            }
        },
    );
    if let Some(((die, name, origin), rest)) = faults.into_first() {
        let message = format!("a call site's origin does not say which function it is{rest}");
        report
            .attribute(die, name, message, "leads to the DIE below")
            .mention(origin.die());
    }
}
