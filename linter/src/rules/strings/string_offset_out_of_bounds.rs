use gimli::SectionId::DebugStrOffsets;
use opdwarf_dwarf::tables::indexed::IndexedTable;
use opdwarf_dwarf::tables::indexed::IndexedTableKind::{self, StringOffsets};

use super::faulty_uses::FaultyUses;
use crate::context::Context;
use crate::file_context::FileContext;
use crate::first_fault::FirstFault;
use crate::indexed_tables::headers::TableHeaders;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables, package_offset};
use crate::report::{FileReport, Report};
use crate::rule::{Rule, Severity};
use crate::string_sections::{StringFault, StringSection, StringSections};

pub static RULE: Rule = Rule {
    name: "string-offset-out-of-bounds",
    severity: Severity::Error,
    summary: "A string's offset lies past the end of its section.",
    why: "Consumers lose the name, and some give up the whole unit.",
    details: "It covers `strp`, `line_strp`, their supplementary forms, and the entries of \
        `.debug_str_offsets`, even those that no attribute indexes. There is one finding for each \
        unit and section, and units that share a table of string offsets share its finding.\n\n\
        An offset into the middle of a string is valid: linkers let one string be the tail of \
        another. A supplementary file that was not found is not checked.",
    reference: "DWARF 5 §7.5.5 and §7.26",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let uses = context.analysis::<FaultyUses>();
    for section in StringSection::ALL {
        let past = uses.with(section, StringFault::OutOfBounds);
        if let Some((_, first)) = past.first() {
            let predicate = format!(
                "is the string at {:#x}, but {section} ends at {:#x}{}",
                first.number,
                context.file.analysis::<StringSections>().size(section),
                past.in_all("values")
            );
            let finding = first.report(context, report, &predicate, "past the end of the section");
            // This replaces the finding of `check_tables`, which cannot show the attribute.
            if IndexedTableKind::indexed_by(first.form).is_some()
                && let UnitTable::Valid(table) = context.analysis::<UnitTables>().get(StringOffsets)
            {
                let base = package_offset(context, StringOffsets) + table.base;
                finding.caused_by(DebugStrOffsets, base, 0);
            }
        }
    }
}

/// Checks every entry of each table whose header can be trusted (DWARF 5 §7.26).
pub(super) fn check_tables(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let (sections, headers) = (
        file.analysis::<StringSections>(),
        file.analysis::<TableHeaders>(),
    );
    let headers = headers.get(StringOffsets);
    let is_trusted =
        |table: &&IndexedTable| headers.are_expected && !headers.is_suspect(table.start);
    for table in headers.tables.iter().filter(is_trusted) {
        let mut past_end = FirstFault::default();
        for (index, entry) in table
            .entries(file.section(DebugStrOffsets))
            .iter()
            .enumerate()
        {
            if sections.fault(StringSection::Strings, entry.value) == Some(StringFault::OutOfBounds)
            {
                past_end.add(index, entry);
            }
        }
        if let Some((index, entry)) = past_end.first() {
            let message = format!(
                "entry {index} of a table of string offsets is {:#x}, but .debug_str ends at {:#x}{}",
                entry.value,
                sections.size(StringSection::Strings),
                past_end.in_all("entries")
            );
            let text = format!("entry {index}: {:#x}", entry.value);
            report
                .at(DebugStrOffsets, entry.place.start, message)
                .caused_by(DebugStrOffsets, table.base, 0)
                .show(entry.place.start, text, Some("past the end of the section"));
        }
    }
}
