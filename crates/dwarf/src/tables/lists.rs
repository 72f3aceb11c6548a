//! The entries of range lists and location lists as they are stored, in every version
//! (§2.17.3, §2.6.2, §7.25, §7.7.3).

use std::ops::Range;

use gimli::{Encoding, SectionId};
use opdwarf_codes::{Extensions, Kind, Opcode, Operation, Operations};

use super::operands::read_operand;
use crate::cursor::{Cursor, Field, address_mask};
use crate::damage::DecodeError;

/// What a list holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    /// Address ranges.
    Ranges,
    /// Address ranges, each with a location description.
    Locations,
}

impl ListKind {
    /// The section that has such lists for a unit of this version.
    pub fn section(self, version: u16) -> SectionId {
        match (self, version) {
            (Self::Ranges, ..5) => SectionId::DebugRanges,
            (Self::Ranges, _) => SectionId::DebugRngLists,
            (Self::Locations, ..5) => SectionId::DebugLoc,
            (Self::Locations, _) => SectionId::DebugLocLists,
        }
    }
}

/// A `DW_RLE_*` or `DW_LLE_*` kind of entry. Before DWARF 5, a list has only `EndOfList`,
/// `BaseAddress` and `OffsetPair`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(
    missing_docs,
    reason = "each variant is the standard's kind of that name"
)]
pub enum ListEntryKind {
    EndOfList,
    BaseAddressx,
    StartxEndx,
    StartxLength,
    OffsetPair,
    DefaultLocation,
    BaseAddress,
    StartEnd,
    StartLength,
    /// GNU's `DW_LLE_GNU_view_pair`: the location views of the next bounded entry.
    GnuViewPair,
    /// A proposal's kind that is like none of these.
    Opaque,
}

/// One entry of a list. Offsets count from the start of the section.
#[derive(Clone, Debug)]
pub struct RawListEntry {
    /// The entry's bytes.
    pub place: Range<usize>,
    /// What the operands mean.
    pub kind: ListEntryKind,
    /// Whether a proposal declares the entry's code.
    pub is_declared: bool,
    /// The addresses, indexes, offsets or lengths. One that the kind lacks has an empty place.
    pub operands: [Field; 2],
    /// The bytes of the location description, without its length. Empty if the entry has none.
    pub expression: Range<usize>,
}

/// How the entries of one section's lists are stored.
#[derive(Clone, Copy, Debug)]
pub struct ListFormat<'e> {
    kind: ListKind,
    encoding: Encoding,
    /// None unless proposals declare kinds of entry for these lists.
    declared: Option<&'e Operations>,
    is_before_version_5: bool,
    /// Each entry starts with its kind, and is not just a pair of addresses.
    has_entry_kinds: bool,
}

impl<'e> ListFormat<'e> {
    /// The format for a unit with this encoding. `is_dwo` says that the lists are in a `.dwo` section,
    /// where GNU's split DWARF 4 has kinds of entry in its location lists.
    pub fn new(
        kind: ListKind,
        encoding: Encoding,
        is_dwo: bool,
        extensions: Option<&'e Extensions>,
    ) -> Self {
        let declared = extensions.map(|extensions| match kind {
            ListKind::Ranges => &extensions.range_list_entries,
            ListKind::Locations => &extensions.location_list_entries,
        });
        Self {
            kind,
            encoding,
            declared: declared.filter(|declared| encoding.version >= 5 && !declared.is_empty()),
            is_before_version_5: encoding.version < 5,
            has_entry_kinds: encoding.version >= 5 || (is_dwo && kind == ListKind::Locations),
        }
    }

    /// Reads the entry at the cursor.
    #[inline(always)]
    pub fn read_entry(self, cursor: &mut Cursor<'_>) -> Result<RawListEntry, DecodeError> {
        self.read_relocatable_entry(cursor, |_| false)
    }

    /// Reads an entry whose fields may hold only addends. Before DWARF 5, a relocated field is an
    /// address even if it has the value that marks a base address or the end of the list.
    #[inline(always)]
    pub fn read_relocatable_entry(
        self,
        cursor: &mut Cursor<'_>,
        is_relocated: impl Fn(&Field) -> bool,
    ) -> Result<RawListEntry, DecodeError> {
        use ListEntryKind::*;
        let start = cursor.offset();
        let (kind, operands) = if self.has_entry_kinds {
            let code = cursor.read_u8()?;
            if let Some(declared) = self.declared
                && let Some(operation) = declared.get(Opcode::Byte(code))
            {
                let entry = self.read_declared(operation, start, *cursor)?;
                cursor.move_to(entry.place.end);
                return Ok(entry);
            }
            let kind = self.entry_kind(code)?;
            (kind, self.read_operands(kind, cursor)?)
        } else {
            // DWARF 4 §2.17.3, §2.6.2
            let (first, second) = (self.read_address(cursor)?, self.read_address(cursor)?);
            let is = |field: &Field, value: u64| field.value == value && !is_relocated(field);
            if is(&first, 0) && is(&second, 0) {
                (EndOfList, Default::default())
            } else if is(&first, address_mask(self.encoding.address_size)) {
                (BaseAddress, [second, Field::default()])
            } else {
                (OffsetPair, [first, second])
            }
        };
        let has_expression = self.kind == ListKind::Locations
            && !matches!(kind, EndOfList | BaseAddress | BaseAddressx | GnuViewPair);
        let length = if !has_expression {
            0
        } else if self.is_before_version_5 {
            cursor.read_u16()?.into()
        } else {
            cursor.read_uleb128()?
        };
        let expression = cursor.split(length)?;
        Ok(RawListEntry {
            place: start..cursor.offset(),
            kind,
            is_declared: false,
            operands,
            expression: expression.offset()..cursor.offset(),
        })
    }

    /// Reads the operands of a proposal's entry, which starts at `start`. Its first operands have the
    /// meaning of the standard's entry that it is like, and its first expression is the location.
    #[cold]
    fn read_declared(
        self,
        operation: &Operation,
        start: usize,
        mut cursor: Cursor<'_>,
    ) -> Result<RawListEntry, DecodeError> {
        use ListEntryKind::*;
        let kind = operation
            .like
            .map_or(Ok(Opaque), |code| self.entry_kind(code))?;
        let meaningful = match kind {
            OffsetPair | StartxEndx | StartxLength | StartEnd | StartLength => 2,
            BaseAddress | BaseAddressx => 1,
            EndOfList | DefaultLocation | GnuViewPair | Opaque => 0,
        };
        let (mut operands, mut expression) = (<[Field; 2]>::default(), None);
        for (index, &stored) in operation.operands.iter().enumerate() {
            let field = cursor.field(|cursor| read_operand(cursor, stored, self.encoding))?;
            if index < meaningful {
                operands[index] = field;
            } else if stored == Kind::Expression && self.kind == ListKind::Locations {
                expression.get_or_insert(field.place.end - field.value as usize..field.place.end);
            }
        }
        let end = cursor.offset();
        Ok(RawListEntry {
            place: start..end,
            kind,
            is_declared: true,
            operands,
            expression: expression.unwrap_or(end..end),
        })
    }

    /// Range lists number their kinds as location lists do, but lack the default location.
    #[inline(always)]
    fn entry_kind(self, code: u8) -> Result<ListEntryKind, DecodeError> {
        use ListEntryKind::*;
        use ListKind::{Locations, Ranges};
        Ok(match (code, self.kind) {
            (0, _) => EndOfList,
            (1, _) => BaseAddressx,
            (2, _) => StartxEndx,
            (3, _) => StartxLength,
            (4, _) => OffsetPair,
            (5, Locations) => DefaultLocation,
            (5, Ranges) | (6, Locations) => BaseAddress,
            (6, Ranges) | (7, Locations) => StartEnd,
            (7, Ranges) | (8, Locations) => StartLength,
            (9, Locations) => GnuViewPair,
            _ => return Err(DecodeError::UnknownListEntry(code)),
        })
    }

    #[inline(always)]
    fn read_operands(
        self,
        kind: ListEntryKind,
        cursor: &mut Cursor<'_>,
    ) -> Result<[Field; 2], DecodeError> {
        use ListEntryKind::*;
        Ok(match kind {
            OffsetPair => [self.read_distance(cursor)?, self.read_distance(cursor)?],
            EndOfList | DefaultLocation | Opaque => Default::default(),
            BaseAddressx => [cursor.field(Cursor::read_uleb128)?, Field::default()],
            StartxEndx | GnuViewPair => [
                cursor.field(Cursor::read_uleb128)?,
                cursor.field(Cursor::read_uleb128)?,
            ],
            StartxLength => [
                cursor.field(Cursor::read_uleb128)?,
                self.read_distance(cursor)?,
            ],
            BaseAddress => [self.read_address(cursor)?, Field::default()],
            StartEnd => [self.read_address(cursor)?, self.read_address(cursor)?],
            StartLength => [
                self.read_address(cursor)?,
                cursor.field(Cursor::read_uleb128)?,
            ],
        })
    }

    #[inline(always)]
    fn read_address(self, cursor: &mut Cursor<'_>) -> Result<Field, DecodeError> {
        cursor.field(|cursor| cursor.read_unsigned(self.encoding.address_size))
    }

    /// An offset or a length, which has 4 bytes in GNU's split DWARF 4.
    #[inline(always)]
    fn read_distance(self, cursor: &mut Cursor<'_>) -> Result<Field, DecodeError> {
        if self.is_before_version_5 {
            cursor.field(|cursor| cursor.read_unsigned(4))
        } else {
            cursor.field(Cursor::read_short_uleb128)
        }
    }
}
