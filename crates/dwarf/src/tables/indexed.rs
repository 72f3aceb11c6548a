//! The four tables that forms index: string offsets, addresses, and the offsets of range lists and
//! location lists (§7.26 to §7.29).

use gimli::constants::*;
use gimli::{Encoding, Format, SectionId};
use opdwarf_codes::{DW_AT_str_offsets, DW_FORM_LLVM_addrx_offset};

use super::contributions::Contribution;
use super::field_array::FieldArray;
use crate::cursor::{Cursor, Slice};

/// Which of the four tables one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexedTableKind {
    /// `.debug_str_offsets` (§7.26).
    StringOffsets,
    /// `.debug_addr` (§7.27).
    Addresses,
    /// `.debug_rnglists` (§7.28).
    RangeLists,
    /// `.debug_loclists` (§7.29).
    LocationLists,
}

impl IndexedTableKind {
    /// Every kind, in the order of their discriminants, so that `kind as usize` is an index here.
    pub const ALL: [Self; 4] = [
        Self::StringOffsets,
        Self::Addresses,
        Self::RangeLists,
        Self::LocationLists,
    ];

    /// The table into which a value of this form is an index (§7.5.5).
    #[inline]
    pub fn indexed_by(form: DwForm) -> Option<Self> {
        Some(match form {
            DW_FORM_strx
            | DW_FORM_strx1
            | DW_FORM_strx2
            | DW_FORM_strx3
            | DW_FORM_strx4
            | DW_FORM_GNU_str_index => Self::StringOffsets,
            DW_FORM_addrx
            | DW_FORM_addrx1
            | DW_FORM_addrx2
            | DW_FORM_addrx3
            | DW_FORM_addrx4
            | DW_FORM_GNU_addr_index => Self::Addresses,
            _ if form == DW_FORM_LLVM_addrx_offset => Self::Addresses,
            DW_FORM_rnglistx => Self::RangeLists,
            DW_FORM_loclistx => Self::LocationLists,
            _ => return None,
        })
    }

    /// The kind of table that this section holds.
    pub fn in_section(id: SectionId) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.section() == id)
    }

    /// The section that holds tables of this kind.
    pub fn section(self) -> SectionId {
        match self {
            Self::StringOffsets => SectionId::DebugStrOffsets,
            Self::Addresses => SectionId::DebugAddr,
            Self::RangeLists => SectionId::DebugRngLists,
            Self::LocationLists => SectionId::DebugLocLists,
        }
    }

    /// The attributes that give a unit's base in the table: the standard's, then any of GNU's.
    pub fn base_attributes(self) -> &'static [DwAt] {
        match self {
            Self::StringOffsets => &[DW_AT_str_offsets_base],
            Self::Addresses => &[DW_AT_addr_base, DW_AT_GNU_addr_base],
            Self::RangeLists => &[DW_AT_rnglists_base],
            Self::LocationLists => &[DW_AT_loclists_base],
        }
    }

    /// The attribute that points at the table's header, which counts in a unit of DWARF 5 or later that
    /// has no base attribute. Only the draft of DWARF 6 has one.
    pub fn header_attribute(self) -> Option<DwAt> {
        (self == Self::StringOffsets).then_some(DW_AT_str_offsets)
    }

    /// Whether lists follow the table's entries, which are then the offsets of those lists.
    pub fn holds_lists(self) -> bool {
        matches!(self, Self::RangeLists | Self::LocationLists)
    }

    /// The size of a header, with its initial length.
    pub fn header_size(self, format: Format) -> usize {
        usize::from(format.initial_length_size()) + if self.holds_lists() { 8 } else { 4 }
    }
}

/// One contribution to a table's section. Offsets count from the section's start.
#[derive(Clone, Copy, Debug)]
pub struct IndexedTable {
    /// Which table it is.
    pub kind: IndexedTableKind,
    /// The offset of the header.
    pub start: usize,
    /// The offset past the header, which a unit's base attribute holds.
    pub base: usize,
    /// The offset past the table, and past its lists if it has any.
    pub end: usize,
    /// The header's version, or the unit's for a table without a header.
    pub version: u16,
    /// The size of an entry that is an offset.
    pub format: Format,
    /// None in `.debug_str_offsets`, whose header lacks the field.
    pub address_size: Option<u8>,
    /// The size of the segment selector before each address. 0 in `.debug_str_offsets`.
    pub segment_selector_size: u8,
    /// How many entries an index can name.
    pub entry_count: u64,
}

/// Why a contribution is no valid table. It displays as a predicate whose subject is the table.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum IndexedTableError {
    /// The initial length, which this holds, leaves no room for the rest of the header.
    #[error("has the length {0:#x}, which is too short for its header")]
    HeaderTruncated(usize),
    /// The layout of this version is not known.
    #[error("has version {0}, not 5 or 6")]
    Version(u16),
    /// The reserved field of `.debug_str_offsets` is not 0.
    #[error("has {0:#x} in its padding, not 0")]
    Padding(u16),
    /// An address has no bytes, or more than 8.
    #[error("has the address size {0}")]
    AddressSize(u8),
    /// The `offset_entry_count`, and how many offsets the length has room for.
    #[error("has the offset_entry_count {0}, but room for only {1}")]
    OffsetEntryCount(u32, usize),
    /// The bytes after the header, and the size of an entry, which does not divide them.
    #[error("has {0} bytes of entries, which is no multiple of {1}")]
    PartialEntry(usize, usize),
}

impl IndexedTable {
    /// Reads the header of a table of DWARF 5 or 6.
    pub fn read(
        kind: IndexedTableKind,
        contribution: Contribution<'_>,
    ) -> Result<Self, IndexedTableError> {
        use IndexedTableError::*;
        let (format, mut cursor) = (contribution.format, contribution.body);
        let truncated = |_| HeaderTruncated(contribution.body.rest().len());
        let version = cursor.read_u16().map_err(truncated)?;
        if !matches!(version, 5 | 6) {
            return Err(Version(version));
        }
        let (mut address_size, mut segment_selector_size) = (None, 0);
        if kind != IndexedTableKind::StringOffsets {
            address_size = Some(cursor.read_u8().map_err(truncated)?);
            segment_selector_size = cursor.read_u8().map_err(truncated)?;
        } else if let padding @ 1.. = cursor.read_u16().map_err(truncated)? {
            return Err(Padding(padding));
        }
        if let Some(size @ (0 | 9..)) = address_size {
            return Err(AddressSize(size));
        }
        let stated_count = kind.holds_lists().then(|| cursor.read_u32());
        let stated_count = stated_count.transpose().map_err(truncated)?;
        let table = Self {
            kind,
            start: contribution.start,
            base: cursor.offset(),
            end: cursor.end(),
            version,
            format,
            address_size,
            segment_selector_size,
            entry_count: stated_count.unwrap_or(0).into(),
        };
        let room = (table.end - table.base) / table.entry_size();
        match stated_count {
            Some(count) if u64::from(count) > room as u64 => Err(OffsetEntryCount(count, room)),
            Some(_) => Ok(table),
            None => table.with_counted_entries(),
        }
    }

    /// The valid table whose header is at `start`, if there is one.
    pub fn starting_at(kind: IndexedTableKind, section: Slice<'_>, start: usize) -> Option<Self> {
        Self::read(kind, Contribution::read(section, start).ok()?).ok()
    }

    /// The valid table whose header ends at `base`, if there is one.
    pub fn with_base(kind: IndexedTableKind, section: Slice<'_>, base: usize) -> Option<Self> {
        [Format::Dwarf64, Format::Dwarf32]
            .into_iter()
            .filter_map(|format| base.checked_sub(kind.header_size(format)))
            .filter_map(|start| Self::starting_at(kind, section, start))
            .find(|table| table.base == base)
    }

    /// The string offsets or addresses of GNU's split DWARF 4 that lie in `start..end`. They have no
    /// header, and take their sizes from the unit. Bytes after the last whole entry are left out.
    pub fn without_header(
        kind: IndexedTableKind,
        start: usize,
        end: usize,
        encoding: Encoding,
    ) -> Option<Self> {
        let mut table = Self {
            kind,
            start,
            base: start,
            end,
            version: encoding.version,
            format: encoding.format,
            address_size: (kind == IndexedTableKind::Addresses).then_some(encoding.address_size),
            segment_selector_size: 0,
            entry_count: 0,
        };
        table.entry_count = end.checked_sub(start)?.checked_div(table.entry_size())? as u64;
        Some(table)
    }

    /// The entries from `base` on, if one starts there or the table ends there. Go writes one header
    /// for the addresses of all units.
    pub fn suffix_from(self, base: usize) -> Option<Self> {
        if !(self.base..=self.end).contains(&base) {
            return None;
        }
        Self { base, ..self }.with_counted_entries().ok()
    }

    fn with_counted_entries(mut self) -> Result<Self, IndexedTableError> {
        let (bytes, entry_size) = (self.end - self.base, self.entry_size());
        if !bytes.is_multiple_of(entry_size) {
            return Err(IndexedTableError::PartialEntry(bytes, entry_size));
        }
        self.entry_count = (bytes / entry_size) as u64;
        Ok(self)
    }

    /// The sizes of an entry's segment selector, and of its address or offset.
    fn entry_layout(&self) -> (u8, u8) {
        match (self.kind, self.address_size) {
            (IndexedTableKind::Addresses, Some(size)) => (self.segment_selector_size, size),
            _ => (0, self.format.word_size()),
        }
    }

    /// The bytes from one entry to the next.
    pub fn entry_size(&self) -> usize {
        let (selector_size, number_size) = self.entry_layout();
        usize::from(selector_size) + usize::from(number_size)
    }

    /// The offset past the last entry, where any lists start.
    pub fn entries_end(&self) -> usize {
        self.base + self.entry_count as usize * self.entry_size()
    }

    /// The addresses or offsets, in the section that the table was read from.
    pub fn entries<'a>(&self, section: Slice<'a>) -> FieldArray<'a> {
        let (selector_size, number_size) = self.entry_layout();
        let cursor = Cursor::new(section, self.base..self.entries_end());
        FieldArray::new(cursor, number_size).with_segment_selectors(selector_size)
    }
}
