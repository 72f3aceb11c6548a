//! Goes through each indexed table's section from header to header, up to the first that is faulty.

use std::collections::BTreeSet;

use opdwarf_dwarf::tables::contributions::{BadLength, contributions};
use opdwarf_dwarf::tables::indexed::{IndexedTable, IndexedTableKind};
use opdwarf_dwarf::{DecodeError, Slice};

use crate::contributions::holds_only_zeros;
use crate::file_context::{FileAnalysis, FileContext};
use crate::rule::Severity;

/// A header that `table-header-invalid` reports.
pub struct FaultyHeader {
    pub start: usize,
    /// The start of the table before it, whose length led here and may be the real fault.
    pub previous: Option<usize>,
    /// What is wrong, as a predicate whose subject is the table.
    pub predicate: String,
    pub severity: Severity,
}

/// What the headers of one section show.
#[derive(Default)]
pub struct SectionHeaders {
    /// The tables that decode, in order, up to the first that does not.
    pub tables: Vec<IndexedTable>,
    /// The first error, or else the first warning. None where the section may hold GNU's tables.
    pub fault: Option<FaultyHeader>,
    /// Whether every table of the section should have a header.
    pub are_expected: bool,
}

/// The headers of the section of each `IndexedTableKind`.
pub struct TableHeaders([SectionHeaders; 4]);

impl TableHeaders {
    pub fn get(&self, kind: IndexedTableKind) -> &SectionHeaders {
        &self.0[kind as usize]
    }
}

impl FileAnalysis for TableHeaders {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (mut versions, mut address_sizes) = (BTreeSet::new(), BTreeSet::new());
        let mut are_units_known = true;
        for index in 0..file.units.count() {
            let Ok(header) = file.units.header(index) else {
                are_units_known = false;
                continue;
            };
            versions.insert(header.encoding.version);
            address_sizes.insert(header.encoding.address_size);
        }
        let may_be_gnu = !are_units_known || versions.first().is_some_and(|&version| version < 5);
        let has_headers = are_units_known && versions.last().is_some_and(|&version| version >= 5);
        let is_size_used =
            |size| !are_units_known || address_sizes.is_empty() || address_sizes.contains(&size);
        let is_version_used = |version| file.allows_table_version(version);
        Self(IndexedTableKind::ALL.map(|kind| {
            let section = file.section(kind.section());
            let mut headers = SectionHeaders::read(kind, section, is_size_used, is_version_used);
            // GNU's tables have no headers, and a linker joins them with those that have.
            headers.are_expected = kind.holds_lists() || !may_be_gnu;
            if !headers.are_expected {
                headers.fault = None;
            } else if has_headers && holds_only_zeros(section) {
                let predicate = "has the length 0, and the section holds only zeros";
                headers.add_error(0, None, predicate.to_owned());
            }
            headers
        }))
    }
}

impl SectionHeaders {
    fn read(
        kind: IndexedTableKind,
        section: Slice<'_>,
        is_size_used: impl Fn(u8) -> bool,
        is_version_used: impl Fn(u16) -> bool,
    ) -> Self {
        let mut headers = Self::default();
        for contribution in contributions(section) {
            let previous = headers.tables.last().map(|table| table.start);
            let table = match contribution {
                Ok(contribution) => IndexedTable::read(kind, contribution)
                    .map_err(|error| (contribution.start, error.to_string())),
                Err(bad) => Err((bad.start, explain(bad))),
            };
            let table = match table {
                Ok(table) => table,
                Err((start, predicate)) => {
                    headers.add_error(start, previous, predicate);
                    break;
                }
            };
            if !is_version_used(table.version) {
                let predicate = format!("has version {}, which no unit has", table.version);
                headers.add_error(table.start, previous, predicate);
            } else if let Some(size) = table.address_size.filter(|&size| !is_size_used(size)) {
                let predicate = format!("has the address size {size}, which no unit has");
                headers.add_error(table.start, previous, predicate);
            } else if let Some((index, offset)) = first_stray_list_offset(&table, section) {
                let predicate = format!(
                    "has the offset {offset:#x} at index {index}, which lies outside its lists"
                );
                headers.add_error(table.start, None, predicate);
            } else if let size @ 1.. = table.segment_selector_size {
                headers.fault.get_or_insert_with(|| FaultyHeader {
                    start: table.start,
                    previous: None,
                    predicate: format!(
                        "has the segment selector size {size}, and ELF has no segments of that kind"
                    ),
                    severity: Severity::Warning,
                });
            }
            headers.tables.push(table);
        }
        headers
    }

    fn add_error(&mut self, start: usize, previous: Option<usize>, predicate: String) {
        if (self.fault.as_ref()).is_none_or(|fault| fault.severity < Severity::Error) {
            self.fault = Some(FaultyHeader {
                start,
                previous,
                predicate,
                severity: Severity::Error,
            });
        }
    }

    /// Whether the table at `start` has the faulty header, or a length that may have led to it.
    pub fn is_suspect(&self, start: usize) -> bool {
        let fault = self.fault.as_ref();
        fault.is_some_and(|fault| fault.start == start || fault.previous == Some(start))
    }

    /// The table that has an entry at `base`, with only the entries from there on. A last unit
    /// with no entries has its base at the section's end.
    pub fn suffix_from(&self, base: usize, section_size: usize) -> Option<IndexedTable> {
        let before = self.tables.partition_point(|table| table.base <= base);
        let suffix = self.tables[..before].last()?.suffix_from(base)?;
        (suffix.entry_count > 0 || base == section_size).then_some(suffix)
    }
}

/// The index and value of the first offset that leads to none of the table's own lists (§7.28, §7.29).
fn first_stray_list_offset(table: &IndexedTable, section: Slice<'_>) -> Option<(usize, u64)> {
    if !table.kind.holds_lists() {
        return None;
    }
    let lists = (table.entries_end() - table.base) as u64..(table.end - table.base) as u64;
    let offsets = table.entries(section).iter().map(|entry| entry.value);
    offsets
        .enumerate()
        .find(|(_, offset)| !lists.contains(offset))
}

fn explain(bad: BadLength) -> String {
    match (bad.overrun, bad.cause) {
        (Some((length, available)), _) => {
            format!("has the length {length:#x}, but the section has {available:#x} bytes left")
        }
        (None, DecodeError::ReservedLength(length)) => {
            format!("has the reserved length {length:#x}")
        }
        (None, _) => "is cut short in its length".to_owned(),
    }
}

/// Whether `table-header-invalid` reports a table of `.debug_rnglists`.
pub fn has_damaged_range_lists(file: &FileContext<'_, '_>) -> bool {
    let headers = file.analysis::<TableHeaders>();
    headers.get(IndexedTableKind::RangeLists).fault.is_some()
}
