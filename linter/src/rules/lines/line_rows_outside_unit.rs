use opdwarf_dwarf::container::Symbol;

use super::faults::OwnTable;
use super::line_row_outside_code::RowsOutside;
use crate::context::Context;
use crate::coverage::Coverage;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::ranges::stated;

pub static RULE: Rule = Rule {
    name: "line-rows-outside-unit",
    severity: Severity::Warning,
    summary: "A row describes code that its unit's ranges leave out.",
    why: "gdb puts that line's breakpoints in other code, and symbolizers never find the row.",
    details: "The usual cause is a line table from before the linker shortened the code. A row may run on \
        over the padding between two of the unit's ranges, but its sequence may not end inside another function. Rows in a code section where \
        the unit has no range are skipped, since inline assembly puts code there that the compiler does not \
        know of. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §3.1.1 and §6.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let (coverage, layout) = (context.analysis::<Coverage>(), context.unit.layout());
    let Some(unit) = coverage.unit() else {
        return;
    };
    if !context.lines.steps_back.is_empty()
        || context.analysis::<OwnTable>().with_whole_rows().is_none()
        || context.analysis::<RowsOutside>().0.first().is_some()
    {
        return;
    }
    let mut faults = FirstFault::default();
    for sequence in context.lines.sequences() {
        let range = sequence.range();
        let shares_section = layout.code_at(range.start).is_some_and(|section| {
            let later = unit
                .ranges
                .partition_point(|own| own.end <= section.address);
            unit.ranges
                .get(later)
                .is_some_and(|own| own.start < section.end())
        });
        if range.start == 0 || !shares_section || unit.gap(range).is_none() {
            continue;
        }
        let mut own = unit.ranges[unit
            .ranges
            .partition_point(|own| own.end < sequence.0[0].address)..]
            .iter()
            .peekable();
        for pair in sequence.0.windows(2) {
            let (row, next) = (&pair[0], &pair[1]);
            while own.next_if(|own| own.end < row.address).is_some() {}
            // A function's last row may stand at its end, and describe only padding.
            let starts_outside = own.peek().is_none_or(|own| row.address < own.start);
            // An assembler ends a sequence after the subsections that inline assembly has added.
            let ends_outside = next.end_sequence
                && unit.gap(row.address..next.address).is_some_and(|gap| {
                    let symbols = context
                        .file
                        .program
                        .symbols()
                        .within(gap.start..=gap.end - 1);
                    let is_foreign = |symbol: &Symbol<'_>| {
                        symbol.is_function && symbol.size > 0 && symbol.range().end > next.address
                    };
                    symbols.iter().next_back().is_some_and(is_foreign)
                });
            if row.address < next.address
                && (starts_outside || ends_outside)
                && let Some(gap) = unit.gap(row.address..next.address)
            {
                faults.add(row.offset, (row, gap));
            }
        }
    }
    if let Some(((row, gap), rest)) = faults.into_first() {
        let gap = stated::text(context, gap.start, gap.end);
        let message = format!(
            "a row for line {} covers {gap}, and its unit does not{rest}",
            row.line
        );
        report
            .row(row, message)
            .show_row(row, Some("leaves the unit"));
    }
}
