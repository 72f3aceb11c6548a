use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "bundle-without-first-row",
    severity: Severity::Error,
    summary: "A bundle has a row past slot 0, but none at slot 0.",
    why: "A reader gives the first operations the previous bundle's line, and cannot tell \
        where that bundle ends.",
    details: "DWARF records no bundle lengths, so in a unit with `DW_AT_VLIW_version` the rows \
        at slot 0 mark a shared bundle's bounds. Write the row at slot 0 even where it \
        repeats the row before it.",
    reference: "rule 7 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    // Rows that go backwards start a sequence of their own, and have their own rule.
    let stepped_back: std::collections::HashSet<usize> = context
        .lines
        .steps_back
        .iter()
        .map(|[_, row]| row.offset)
        .collect();
    for sequence in context.lines.sequences() {
        for bundle in sequence.0.chunk_by(|a, b| a.address == b.address) {
            let first = &bundle[0];
            if first.op_index > 0 && !first.end_sequence && !stepped_back.contains(&first.offset) {
                let (address, slot) = (context.address(first.address), first.op_index);
                let message =
                    format!("the first row of the bundle at {address} is for slot {slot}");
                report
                    .row(first, message)
                    .show_row(first, Some("no row for slot 0 comes before this"));
            }
        }
    }
}
