use std::collections::HashSet;

use super::sets::{RangeSet, RangeSets, RangeTuple};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-overlap",
    severity: Severity::Warning,
    summary: "Two tuples in `.debug_aranges` cover some of the same code.",
    why: "gdb and LLVM give each address to one unit, and lose the other unit's lines there.",
    details: "Within one set this is only a note. Tuples that start together are folded or \
        merged functions, and data may be merged in any way, so both are skipped. So are two \
        units that both state their own ranges: `aranges-exceeds-unit` compares their sets with \
        those.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (sets, layout) = (file.analysis::<RangeSets>(), file.units.layout());
    if !sets.is_sound() {
        return;
    }
    let mut all: Vec<(&RangeTuple, &RangeSet)> = Vec::new();
    for set in &sets.list {
        let code = set
            .tuples
            .iter()
            .filter(|tuple| tuple.is_surely_code(layout));
        all.extend(code.map(|tuple| (tuple, set)));
    }
    all.sort_by_key(|(tuple, _)| tuple.address);
    let states_ranges = |set: &RangeSet| {
        let summary = set.unit.and_then(|unit| file.summaries()[unit].as_ref());
        summary.is_none_or(|summary| summary.code.is_some())
    };
    let starts: HashSet<_> = all
        .iter()
        .map(|(tuple, set)| (tuple.address, set.offset))
        .collect();
    let mut reported = HashSet::new();
    let Some(mut furthest) = all.first().copied() else {
        return;
    };
    for &(tuple, set) in &all[1..] {
        let (earlier, other) = furthest;
        let is_same_set = set.offset == other.offset;
        let is_folded = if is_same_set {
            tuple.address == earlier.address
        } else {
            starts.contains(&(tuple.address, other.offset))
        };
        if tuple.address < earlier.range().end
            && !is_folded
            && (is_same_set || !states_ranges(set) || !states_ranges(other))
            && reported.insert(other.offset)
        {
            let (whose, severity) = if is_same_set {
                ("the same set", Severity::Note)
            } else {
                ("another unit's set", Severity::Warning)
            };
            let message = format!(
                "the address range at {} starts inside one of {whose}, which ends at {}",
                layout.display(tuple.address),
                layout.display(earlier.range().end)
            );
            let finding = set.report(report, tuple.offset, message).graded(severity);
            earlier.show(layout, finding, None);
            tuple.show(layout, finding, Some("overlaps it"));
        }
        if tuple.range().end > earlier.range().end {
            furthest = (tuple, set);
        }
    }
}
