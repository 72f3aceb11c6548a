//! Finds the range lists and location lists that attributes refer to (§2.17.3, §2.6.2).

use std::ops::Range;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_dwarf::tables::lists::{self, ListEntryKind, ListFormat, RawListEntry};
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_dwarf::{Cursor, Field};
use opdwarf_vocabulary::{Class, Vocabulary};

use super::address::{Address, SectionOffset};
use super::file::Input;
use super::unit::Unit;

/// What a list holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListKind {
    Ranges,
    Locations,
    /// The pairs of location views that `DW_AT_GNU_locviews` points at, among the location lists.
    Views,
}

impl ListKind {
    fn stored_with(self) -> lists::ListKind {
        match self {
            Self::Ranges => lists::ListKind::Ranges,
            Self::Locations | Self::Views => lists::ListKind::Locations,
        }
    }

    /// The section that has such lists for a unit of this version.
    pub fn section(self, version: u16) -> SectionId {
        self.stored_with().section(version)
    }

    /// The word with which the label of such a list starts.
    pub fn label_stem(self) -> &'static str {
        match self {
            Self::Ranges => "ranges",
            Self::Locations => "locations",
            Self::Views => "location_views",
        }
    }
}

/// Whether the entry has a range of addresses. Each such location has a pair of views.
pub fn is_bounded(entry: &RawListEntry) -> bool {
    use ListEntryKind::*;
    matches!(
        entry.kind,
        StartxEndx | StartxLength | OffsetPair | StartEnd | StartLength
    )
}

impl Input<'_> {
    /// The list that a value refers to. The vocabulary says which attributes can refer to one.
    pub fn list_of(
        &self,
        unit: &Unit,
        value: &EncodedValue,
        vocabulary: &Vocabulary,
    ) -> Option<(ListKind, SectionOffset)> {
        let allowed = || vocabulary.classes(value.name.0).unwrap_or_default();
        let kind = match value.form {
            DW_FORM_rnglistx => ListKind::Ranges,
            DW_FORM_loclistx => ListKind::Locations,
            _ if unit.section_offset(value).is_none() => return None,
            _ if value.name == DW_AT_GNU_locviews => ListKind::Views,
            _ if allowed().has(Class::Rnglist) => ListKind::Ranges,
            _ if allowed().has(Class::Loclist) => ListKind::Locations,
            _ => return None,
        };
        let (id, number) = (kind.section(unit.encoding.version), value.operand.value);
        let (section, offset) = if matches!(value.form, DW_FORM_rnglistx | DW_FORM_loclistx) {
            let base = self.base(unit, id)?;
            let entry = self.array_entry(base, number, unit.encoding.format.word_size())?;
            (base.0, base.1 as i128 + i128::from(entry.value))
        } else {
            (self.section(id, unit.is_split())?, number)
        };
        let offset = usize::try_from(offset).ok()?;
        (offset < self.bytes(section).len()).then_some((kind, (section, offset)))
    }

    /// The entries in this part of a section, including terminators, up to the first that does not decode.
    pub fn list_entries(
        &self,
        kind: ListKind,
        section: usize,
        place: Range<usize>,
        encoding: Encoding,
    ) -> impl Iterator<Item = RawListEntry> {
        use ListEntryKind::*;
        let format = ListFormat::new(
            kind.stored_with(),
            encoding,
            self.is_dwo(section),
            Some(&self.extensions),
        );
        let mut cursor = Cursor::new(self.slice(section), place);
        let is_relocated = move |field: &Field| {
            self.relocated(section, &field.place, field.value)
                .0
                .is_some()
        };
        let entries = std::iter::from_fn(move || {
            format
                .read_relocatable_entry(&mut cursor, is_relocated)
                .ok()
        });
        // GNU's split DWARF 4 has only DWARF 5's first five kinds of entry.
        let is_gnu_split = encoding.version < 5 && self.is_dwo(section);
        entries.take_while(move |entry| {
            !is_gnu_split
                || matches!(
                    entry.kind,
                    EndOfList | BaseAddressx | StartxEndx | StartxLength | OffsetPair
                )
        })
    }

    /// The entries of one of the unit's lists, without the terminator. None if it has no terminator.
    pub fn whole_list(
        &self,
        kind: ListKind,
        (section, start): SectionOffset,
        unit: &Unit,
    ) -> Option<Vec<RawListEntry>> {
        let mut entries = Vec::new();
        for entry in self.list_entries(kind, section, start..usize::MAX, unit.encoding) {
            if entry.kind == ListEntryKind::EndOfList {
                return Some(entries);
            }
            entries.push(entry);
        }
        None
    }

    /// The start and size of each range of the code of a DIE with these attributes (§2.17).
    pub fn code_ranges(
        &self,
        unit: &Unit,
        values: &[EncodedValue],
        vocabulary: &Vocabulary,
    ) -> Vec<(Address, u64)> {
        let find = |name: DwAt| values.iter().find(|value| value.name == name);
        if let Some(ranges) = find(DW_AT_ranges)
            && let Some((kind, list)) = self.list_of(unit, ranges, vocabulary)
        {
            let mut base = self.base_address(unit);
            let entries = self.whole_list(kind, list, unit).unwrap_or_default();
            let range_of = |entry| self.range_of(entry, list.0, unit, &mut base);
            return entries.iter().filter_map(range_of).collect();
        }
        let low_pc = find(DW_AT_low_pc).and_then(|low_pc| self.address_of(unit, low_pc));
        let (Some(start), Some(high_pc)) = (low_pc, find(DW_AT_high_pc)) else {
            return Vec::new();
        };
        vec![match self.address_of(unit, high_pc) {
            Some(end) => between(start, end),
            None => (start, high_pc.operand.value as u64),
        }]
    }

    /// The start and size of a bounded entry. An entry that gives a base address changes `base`.
    fn range_of(
        &self,
        entry: &RawListEntry,
        section: usize,
        unit: &Unit,
        base: &mut Address,
    ) -> Option<(Address, u64)> {
        use ListEntryKind::*;
        let [first, second] = &entry.operands;
        let direct = |field: &Field| self.relocated(section, &field.place, field.value);
        let indexed = |field: &Field| self.address_at_index(unit, field.value.into());
        match entry.kind {
            BaseAddress => *base = direct(first),
            BaseAddressx => *base = indexed(first)?,
            // Before DWARF 5, a pair with relocations holds whole addresses.
            OffsetPair if direct(first).0.is_none() => {
                return Some(between(base.plus(first.value), base.plus(second.value)));
            }
            OffsetPair | StartEnd => return Some(between(direct(first), direct(second))),
            StartxEndx => return Some(between(indexed(first)?, indexed(second)?)),
            StartLength => return Some((direct(first), second.value)),
            StartxLength => return Some((indexed(first)?, second.value)),
            EndOfList | DefaultLocation | GnuViewPair | Opaque => {}
        }
        None
    }
}

fn between(start: Address, end: Address) -> (Address, u64) {
    let size = end.1.saturating_sub(start.1);
    (start, size)
}
