use std::ops::Range;

use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::Sequence;

use super::faults::OwnTable;
use super::line_row_outside_code::RowsOutside;
use crate::context::{Context, RANGES};
use crate::first_fault::FirstFault;
use crate::overlapping_ranges::OverlappingRanges;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::rules::symbols::function_symbol_mismatch::FunctionParts;

pub static RULE: Rule = Rule {
    name: "function-lines-mismatch",
    severity: Severity::Warning,
    summary: "A function's line sequence ends inside it, or a row of the function before it covers its start.",
    why: "Part of the function has no line or another function's, and the rows around it are probably at wrong addresses too.",
    details: "One sequence may go on where another ends. A function with no row of its own is left to \
        `function-without-line-row`. Assembly is skipped, and so is a function that \
        `function-symbol-mismatch` reports. There is one finding for a unit, with a count.",
    reference: "DWARF 5 §3.3.3 and §6.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if context.unit.is_assembly()
        || !context.lines.steps_back.is_empty()
        || context.analysis::<OwnTable>().with_whole_rows().is_none()
        || context.analysis::<RowsOutside>().0.first().is_some()
    {
        return;
    }
    let sequences = context.lines.sequences().map(|sequence| sequence.range());
    let sequences = OverlappingRanges::new(sequences.filter(|range| range.start != 0));
    let mut sorted = Vec::from_iter(context.lines.sequences());
    sorted.sort_by_key(|sequence| sequence.0[0].address);
    let (parts, mut faults) = (context.analysis::<FunctionParts>(), FirstFault::default());
    for part in parts.0.iter().filter(|part| part.contradiction.is_none()) {
        let Some(end) = sequences
            .end_from(part.code.start)
            .filter(|&end| part.code.start < end)
        else {
            continue;
        };
        if end < part.code.end && !sequences.overlaps(end..part.code.end) {
            let (own, end) = (context.address(part.code.end), context.address(end));
            faults.add(
                part.scope,
                (
                    part,
                    format!("ends at {own}, and its line sequence at {end}"),
                ),
            );
        } else if part.has_symbol
 // GCC often gives the cold part of a function no first row.
 && context.scopes.entries(part.scope).len() == 1
            && let Some(row) = foreign_first_row(context, &sorted, &part.code)
        {
            let (own, row) = (context.address(part.code.start), context.address(row));
            faults.add(
                part.scope,
                (part, format!("starts at {own}, under the row at {row}")),
            );
        }
    }
    if let Some(((part, predicate), rest)) = faults.into_first() {
        let message = format!("{} {predicate}{rest}", context.describe(part.scope));
        report.scope(part.scope, message).underline(
            context.die(part.scope),
            RANGES,
            "does not fit its lines",
        );
    }
}

/// The address of the earlier row that covers a function's start, if the function has rows of its own.
fn foreign_first_row(
    context: &Context<'_, '_>,
    sorted: &[Sequence<'_>],
    code: &Range<u64>,
) -> Option<u64> {
    // Clang puts the first row of a 64-bit PowerPC function after its global entry code.
    if context.units.architecture() == Architecture::Ppc64 {
        return None;
    }
    let sequence =
        sorted[..sorted.partition_point(|sequence| sequence.0[0].address <= code.start)].last()?;
    let row = sequence.row_at(code.start, u8::MAX)?;
    let has_own = || {
        sequence
            .rows_in(code.clone())
            .iter()
            .any(|row| !row.end_sequence)
    };
    (row.address < code.start && has_own()).then_some(row.address)
}
