use gimli::constants::*;

use super::entries::StrayEntryPcs;
use crate::context::Context;
use crate::coverage::Coverage;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "entry-pc-outside-ranges",
    severity: Severity::Warning,
    summary: "`DW_AT_entry_pc` is at none of the scope's addresses.",
    why: "perf probe takes it for the function's entry, and so probes other code or finds no probe \
        point.",
    details: "BOLT once moved ranges and left the entry behind (llvm-project 218361).\n\n\
        An entry just past one of the ranges is a note. GCC puts it there when the first \
        statement's instructions have moved up, and its view number then distinguishes the entry \
        from the next statement.",
    reference: "DWARF 5 §2.18",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    // Old compilers give a unit an entry of 0, as a base address.
    if let Some(root) = context.tree.root()
        && let Some(address) = root
            .value(DW_AT_entry_pc)
            .and_then(|value| context.address_in(root, value))
            .filter(|&address| address != 0)
        && context
            .analysis::<Coverage>()
            .unit()
            .is_some_and(|unit| !unit.has(address) && !root.unit.is_discarded(address))
    {
        let message = format!(
            "the unit's entry is at {}, outside its ranges",
            context.address(address)
        );
        report.attribute(root, DW_AT_entry_pc, message, "outside its ranges");
    }
    for stray in context
        .analysis::<StrayEntryPcs>()
        .0
        .iter()
        .filter(|stray| !stray.is_in_empty_range)
    {
        let (severity, place) = if stray.is_at_end {
            (Severity::Note, "just past one of its ranges")
        } else {
            (Severity::Warning, "outside its ranges")
        };
        if report.wants(severity) {
            let message = format!(
                "the entry of {} is at {}, {place}",
                context.describe(stray.scope),
                context.address(stray.address)
            );
            report
                .attribute(
                    context.tree.of_scope(stray.scope),
                    DW_AT_entry_pc,
                    message,
                    place,
                )
                .graded(severity);
        }
    }
}
