use std::collections::HashSet;

use opdwarf_dwarf::meaning::{RangeEntry, ScopeId, ScopeKind, Sequence};

use super::faults::OwnTable;
use super::line_row_outside_code::RowsOutside;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::overlapping_ranges::OverlappingRanges;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "function-without-line-row",
    severity: Severity::Note,
    summary: "A function's entry has no row in the line table.",
    why: "gdb gives the entry the line of the code before it, or none, and a breakpoint on the \
        function can land past its first instructions.",
    details: "The entry is the function's `DW_AT_entry_pc`, else its first address. Assembly \
        macros and PowerPC's global entry code often leave the first instructions without a row, \
        so this is a note. Where no sequence covers any of the function's code, it is a warning, \
        with one finding for each unit.\n\n\
        Inlined copies and blocks are not checked, since optimisers start them between rows all \
        the time. A unit with no rows, or with a faulty table, is skipped. So is a unit \
        with op masks, which has stricter rules. A function is also skipped if it lies outside a unit that \
        starts at address 0, since the linker dropped that unit's code, and the function's symbol led to another copy.",
    reference: "DWARF 5 §2.18 and §6.2",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let lines = &context.lines;
    if lines.sequences().next().is_none()
        || !lines.steps_back.is_empty()
        || context.unit.has_op_masks()
        || context.analysis::<OwnTable>().with_whole_rows().is_none()
        || context.analysis::<RowsOutside>().0.first().is_some()
    {
        return;
    }
    let covered = OverlappingRanges::new(lines.sequences().map(Sequence::range));
    let (mut uncovered, mut others) = (FirstFault::default(), Vec::new());
    for (id, entry) in entries(context) {
        if context.scopes.code(id).any(|range| covered.overlaps(range)) {
            others.push((id, entry));
        } else {
            uncovered.add(id, entry);
        }
    }
    if let Some(&(id, entry)) = uncovered.first() {
        let predicate = format!(
            "and no line sequence covers any of its code{}",
            uncovered.in_all("functions")
        );
        add(context, report, (id, entry), &predicate, Severity::Warning);
    }
    if report.wants(Severity::Note) {
        let mut rowless: HashSet<u64> = others.iter().map(|&(_, entry)| entry).collect();
        let rows = lines.sequences().flat_map(|sequence| sequence.0);
        for row in rows.filter(|row| !row.end_sequence) {
            rowless.remove(&row.address);
        }
        for function in others
            .into_iter()
            .filter(|(_, entry)| rowless.contains(entry))
        {
            add(
                context,
                report,
                function,
                "which has no row",
                Severity::Note,
            );
        }
    }
}

/// Each function with its entry address. An entry outside the function's own code is left out, since
/// that is a fault of the DIE and not of the line table.
fn entries(context: &Context<'_, '_>) -> impl Iterator<Item = (ScopeId, u64)> {
    let layout = context.unit.layout();
    let stated = context.unit.root().range_entries().unwrap_or_default();
    let code = || stated.iter().filter_map(RangeEntry::code);
    // Where address 0 is code, nothing else tells that a unit was dropped.
    let own = code()
        .any(|range| range.start == 0)
        .then(|| OverlappingRanges::new(code()));
    let functions = context
        .live_scopes()
        .filter(|(_, scope)| scope.kind == ScopeKind::Subprogram);
    functions.filter_map(move |(id, _)| {
        let first = context.scopes.code(id).next()?.start;
        let entry = if context.tree.of_scope(id).has(gimli::DW_AT_entry_pc) {
            context.die(id).entry_address(context.scopes.entries(id))?
        } else {
            first
        };
        let is_code = layout.code_at(entry).is_some() || layout.code_sections().next().is_none();
        let is_own = (own.as_ref()).is_none_or(|own| own.overlaps(entry..entry.saturating_add(1)));
        (is_code && is_own && context.scopes.code(id).any(|range| range.contains(&entry)))
            .then_some((id, entry))
    })
}

fn add(
    context: &Context<'_, '_>,
    report: &mut Report<'_, '_>,
    (id, entry): (ScopeId, u64),
    predicate: &str,
    severity: Severity,
) {
    const ENTRY: &[gimli::DwAt] = &[
        gimli::DW_AT_entry_pc,
        gimli::DW_AT_low_pc,
        gimli::DW_AT_ranges,
    ];
    let (name, address) = (context.describe(id), context.address(entry));
    report
        .scope(id, format!("{name} is entered at {address}, {predicate}"))
        .underline(context.die(id), ENTRY, "no row has this address")
        .graded(severity);
}
