use std::ops::Range;

use gimli::constants::{DW_AT_low_pc, DW_TAG_subprogram};
use opdwarf_dwarf::container::Container;

use super::sets::{RangeSets, stated_code};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "aranges-omits-code",
    severity: Severity::Warning,
    summary: "A unit's ranges cover code that its address range set does not.",
    why: "gdb, `llvm-symbolizer` and libdw 0.188 trust the set, and find no line at those \
        addresses.",
    details: "Dropped code is skipped, and so is what lies in no code section. Tuples \
        after an early terminator count, since `aranges-ends-early` reports that. In Mach-O only a gap in \
        which a function of the unit starts counts, since dsymutil gives a unit one range around all its functions.",
    reference: "DWARF 5 §6.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (sets, layout) = (file.analysis::<RangeSets>(), file.units.layout());
    if !sets.is_sound() {
        return;
    }
    for set in &sets.list {
        let Some(code) = set.unit.and_then(|unit| stated_code(file, unit)) else {
            continue;
        };
        let mut gaps = set.omitted(&code, layout);
        if !gaps.is_empty() && file.units.file.header().container == Container::MachO {
            let starts = set
                .unit
                .and_then(|unit| function_starts(file, unit))
                .unwrap_or_default();
            let has_function = |gap: &Range<u64>| {
                let next = starts.get(starts.partition_point(|&start| start < gap.start));
                next.is_some_and(|start| gap.contains(start))
            };
            gaps.retain(has_function);
        }
        if let Some(first) = gaps.first() {
            let message = format!(
                "the address range set leaves out {:#x} bytes of its unit's code, first {}..{}",
                gaps.iter().map(|gap| gap.end - gap.start).sum::<u64>(),
                layout.display(first.start),
                layout.display(first.end)
            );
            let finding = set.report(report, set.offset, message);
            set.show(finding, Some("covers too little"));
            let before = set
                .tuples
                .iter()
                .filter(|tuple| tuple.length > 0 && tuple.range().end == first.start);
            before
                .take(1)
                .for_each(|tuple| tuple.show(layout, finding, None));
        }
    }
}

/// The `DW_AT_low_pc` of each function of a unit, sorted.
fn function_starts(file: &FileContext<'_, '_>, unit: usize) -> Option<Vec<u64>> {
    let unit = file.units.open(unit).ok()?;
    let functions = unit
        .entries()
        .flatten()
        .filter(|entry| entry.tag() == DW_TAG_subprogram);
    let mut starts: Vec<_> = functions
        .filter_map(|entry| unit.address(entry.value(DW_AT_low_pc)?))
        .collect();
    starts.sort_unstable();
    Some(starts)
}
