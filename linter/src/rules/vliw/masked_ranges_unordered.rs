use std::collections::HashMap;

use opdwarf_dwarf::meaning::Masks;

use crate::context::{Context, RANGES};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "masked-ranges-unordered",
    severity: Severity::Error,
    summary: "The entries of a range list with op masks do not ascend.",
    why: "A tool that sorts the list keeps the number of entries, so the masks then land on \
        the wrong bundles unnoticed.",
    details: "Entries are compared within one section of a relocatable file, and within one line \
        sequence of a linked file, since a linker may put a function's cold part before \
        its hot part. Empty and discarded entries are skipped.",
    reference: "rule 2 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    for (id, _) in context
        .live_scopes()
        .filter(|(_, scope)| matches!(scope.masks(), Masks::Valid { .. }))
    {
        let ranges = context.scopes.code(id);
        let mut ranges: Vec<_> = ranges
            .filter_map(|range| Some((part(context, range.start)?, range)))
            .collect();
        let mut ends: HashMap<Option<u64>, u64> = HashMap::new();
        let mut fault = ranges.iter().find_map(|(part, range)| {
            let end = ends.insert(*part, range.end)?;
            (range.start < end).then_some((range.start, end))
        });
        // No order of the parts can make two entries overlap.
        ranges.sort_by_key(|(_, range)| range.start);
        let mut neighbours = ranges
            .windows(2)
            .map(|pair| (pair[1].1.start, pair[0].1.end));
        fault = fault.or(neighbours.find(|(start, end)| start < end));
        if let Some((start, end)) = fault {
            let (start, end) = (context.address(start), context.address(end));
            let message = format!(
                "{} has a range at {start} after one that ends at {end}",
                context.describe(id)
            );
            report
                .scope(id, message)
                .underline(context.die(id), RANGES, "these must ascend");
        }
    }
}

/// The start of the section or line sequence that holds the address, which a linker moves as a whole.
/// It is `Some(None)` if none holds the address, and `None` for folded code, which lies in several.
fn part(context: &Context<'_, '_>, address: u64) -> Option<Option<u64>> {
    let layout = context.unit.layout();
    if layout.is_relocatable {
        return Some(layout.code_at(address).map(|section| section.address));
    }
    let sequences = context.lines.sequences_at(address);
    (sequences.len() < 2).then(|| sequences.first().map(|rows| rows.range().start))
}
