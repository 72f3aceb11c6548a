use opdwarf_dwarf::tables::indexed::IndexedTableKind;

use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::first_fault::FirstFault;
use crate::rule::{Rule, Severity};
use crate::string_sections::StringFault;

pub static RULE: Rule = Rule {
    name: "line-path-out-of-bounds",
    severity: Severity::Error,
    summary: "The name of a line table's directory or file lies past the end of its string \
        section.",
    why: "Consumers lose the name, or reject the table.",
    details: "It covers `line_strp`, `strp` and the supplementary forms, with one finding for each \
        table. A section that is missing, or whose last string has no NUL, is reported by the \
        group `strings`. In `.debug_line.dwo`, an index must be in the unit's string offsets.",
    reference: "DWARF 5 §6.2.4.1",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    find_offset(table).or_else(|| find_index(table))
}

fn find_index(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let (header, count) = (table.header, table.indexed_strings?);
    let mut entries = header.directories.iter().chain(header.files.iter());
    entries.find_map(|entry| {
        let path = entry.path?;
        let is_index = IndexedTableKind::indexed_by(path.form).is_some();
        (is_index && path.number >= count).then(|| LineFault {
            offset: entry.place.start,
            message: format!(
                "a path has the index {}, past the unit's {count} strings",
                path.number
            ),
            text: table.bytes(entry.place.clone()),
            label: "the entry of the directory or file",
        })
    })
}

fn find_offset(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let mut past = FirstFault::default();
    for &(ref entry, pool, at, flaw) in &table.flawed_strings {
        if flaw == StringFault::OutOfBounds {
            past.add(entry.place.start, (entry, pool, at));
        }
    }
    let &(offset, (entry, pool, at)) = past.first()?;
    Some(LineFault {
        offset,
        message: format!(
            "a path is the string at {at:#x}, but {pool} ends at {:#x}{}",
            table.pools.size(pool),
            past.in_all("paths")
        ),
        text: table.bytes(entry.place.clone()),
        label: "the entry of the directory or file",
    })
}
