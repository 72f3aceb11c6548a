use std::ops::Range;

use opdwarf_dwarf::meaning::Row;

use super::faults::OwnTable;
use crate::context::{Context, UnitAnalysis};
use crate::file_context::{FileAnalysis, FileContext};
use crate::first_fault::FirstFault;
use crate::overlapping_ranges::OverlappingRanges;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-row-outside-code",
    severity: Severity::Warning,
    summary: "A row's address lies in no section of the program.",
    why: "gdb puts a breakpoint for that line at an address where there is no code.",
    details: "The row that ends a sequence may lie just past a section. Rows in a data section are skipped, since kernels and loaders keep code there that they copy elsewhere. So are \
        code that the linker dropped, and files with no code section. There is one finding for \
        each unit.",
    reference: "DWARF 5 §6.2.2 and §6.2.5.3",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let outside = &context.analysis::<RowsOutside>().0;
    if let Some((_, row)) = outside.first() {
        let subject = if row.end_sequence {
            "a sequence ends"
        } else {
            "a row lies"
        };
        let message = format!(
            "{subject} at {}, which is in no section{}",
            context.address(row.address),
            outside.in_all("rows")
        );
        report
            .row(row, message)
            .show_row(row, Some("outside every section"));
    }
}

/// The addresses of all loaded sections, with code or with data.
struct Sections(OverlappingRanges);

impl FileAnalysis for Sections {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let sections = file.units.layout().sections().iter();
        Self(OverlappingRanges::new(
            sections.map(|section| section.address..section.end()),
        ))
    }
}

/// The unit's rows whose addresses lie in no section.
pub(super) struct RowsOutside(pub FirstFault<Row>);

impl UnitAnalysis for RowsOutside {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut outside = FirstFault::default();
        if context.unit.layout().code_sections().next().is_none()
            || context.analysis::<OwnTable>().with_whole_rows().is_none()
        {
            return Self(outside);
        }
        let sections = context.file.analysis::<Sections>();
        for sequence in context.lines.sequences() {
            let Range { start, end } = sequence.range();
            if sections.0.end_from(start).is_none_or(|reach| reach < end) {
                // Rows that describe no instruction can stand at a section's end.
                let rows = sequence.0.iter();
                rows.filter(|row| sections.0.end_from(row.address).is_none())
                    .for_each(|row| outside.add(row.offset, *row));
            }
        }
        Self(outside)
    }
}
