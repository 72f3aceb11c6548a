use super::faults::OwnTable;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::ranges::stated;

pub static RULE: Rule = Rule {
    name: "line-sequences-overlap",
    severity: Severity::Warning,
    summary: "A line sequence starts inside another of the same table.",
    why: "Those addresses have two lines, and consumers differ on which they show.",
    details: "Sequences with the same start are allowed, since folded functions leave them. So are those at \
        address 0 and in overlays. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §6.2.5",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.lines.steps_back.is_empty()
        || context.analysis::<OwnTable>().with_whole_rows().is_none()
    {
        return;
    }
    let layout = context.unit.layout();
    let mut sequences: Vec<_> = (context.lines.sequences())
        .map(|sequence| (sequence.range(), &sequence.0[0]))
        .filter(|(range, _)| {
            range.start != 0 && !range.is_empty() && !layout.is_overlaid(range.start)
        })
        .collect();
    sequences.sort_by_key(|(range, _)| (range.start, range.end));
    let mut faults = FirstFault::default();
    for ((earlier, _), (later, row)) in sequences.iter().zip(sequences.iter().skip(1)) {
        if earlier.start < later.start && later.start < earlier.end {
            faults.add(row.offset, (*row, earlier));
        }
    }
    if let Some(((row, earlier), rest)) = faults.into_first() {
        let message = format!(
            "a sequence starts at {}, inside the sequence for {}{rest}",
            context.address(row.address),
            stated::text(context, earlier.start, earlier.end)
        );
        report
            .row(row, message)
            .show_row(row, Some("already has a line"));
    }
}
