//! The header of a unit in `.debug_info` or `.debug_types` (§7.5.1).

use gimli::constants::*;
use gimli::{Encoding, SectionId, UnitOffset};
use opdwarf_codes::Extensions;

use super::operands::read_operand;
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// The versions of units and line tables that are read. DWARF 6 is a draft, and is read as Clang 22
/// writes it: every table has the number 6 and the layout of DWARF 5.
pub const VERSIONS: std::ops::RangeInclusive<u16> = 2..=6;

/// A unit's header, with its fields as they are stored. Offsets count from the section's start.
#[derive(Clone, Copy, Debug)]
pub struct UnitHeader {
    /// The offset of the header.
    pub start: usize,
    /// The offset past the header.
    pub first_die: usize,
    /// The offset past the unit, or the section's size if `unit_length` runs past that.
    pub end: usize,
    /// The size of the unit without its initial length.
    pub unit_length: u64,
    /// The version, format and address size.
    pub encoding: Encoding,
    /// Before DWARF 5 this is `DW_UT_compile`, or `DW_UT_type` in `.debug_types`. For a proposal's type
    /// it is the standard one that the unit is treated as.
    pub unit_type: DwUt,
    /// The proposal's type, and the offset of the fields that it adds.
    pub declared_type: Option<(DwUt, usize)>,
    /// Where the unit's table starts in `.debug_abbrev`.
    pub debug_abbrev_offset: usize,
    /// The `type_signature` of a type unit, or the `dwo_id` of a skeleton or split unit of DWARF 5.
    pub id: Option<u64>,
    /// The DIE of the type that a type unit defines.
    pub type_offset: Option<UnitOffset>,
}

impl UnitHeader {
    /// Reads the header at `start` of `section`, which is `.debug_info` or `.debug_types` as `id`
    /// says. An unknown version is read as the nearest known one; [`check`](Self::check) refuses it.
    pub fn read(
        section: Slice<'_>,
        id: SectionId,
        start: usize,
        extensions: Option<&Extensions>,
    ) -> Result<Self, DecodeError> {
        let mut cursor = Cursor::at(section, start);
        let (unit_length, format) = cursor.read_initial_length()?;
        let mut cursor = cursor.split(unit_length.min(cursor.rest().len() as u64))?;
        let version = cursor.read_u16()?;
        let (unit_type, address_size, debug_abbrev_offset);
        if version >= 5 {
            unit_type = DwUt(cursor.read_u8()?);
            address_size = cursor.read_u8()?;
            debug_abbrev_offset = cursor.read_offset(format)?;
        } else {
            unit_type = if id == SectionId::DebugTypes {
                DW_UT_type
            } else {
                DW_UT_compile
            };
            debug_abbrev_offset = cursor.read_offset(format)?;
            address_size = cursor.read_u8()?;
        }
        let declared = extensions.and_then(|extensions| extensions.unit_types.get(&unit_type.0));
        let (stored_type, unit_type) = (
            unit_type,
            declared.map_or(unit_type, |declared| declared.like),
        );
        let (id, type_offset) = match unit_type {
            DW_UT_type | DW_UT_split_type => {
                let signature = cursor.read_u64()?;
                (
                    Some(signature),
                    Some(UnitOffset(cursor.read_offset(format)?)),
                )
            }
            DW_UT_skeleton | DW_UT_split_compile => (Some(cursor.read_u64()?), None),
            _ => (None, None),
        };
        let encoding = Encoding {
            address_size,
            format,
            version,
        };
        let declared_type = declared.map(|_| (stored_type, cursor.offset()));
        for field in declared.iter().flat_map(|declared| &declared.fields) {
            read_operand(&mut cursor, field.kind, encoding)?;
        }
        Ok(Self {
            start,
            first_die: cursor.offset(),
            end: cursor.end(),
            unit_length,
            encoding,
            unit_type,
            declared_type,
            debug_abbrev_offset,
            id,
            type_offset,
        })
    }

    /// Refuses a header whose unit cannot be decoded with confidence.
    pub fn check(self) -> Result<Self, DecodeError> {
        let Encoding {
            address_size,
            version,
            ..
        } = self.encoding;
        if self.is_cut_short() {
            Err(DecodeError::Truncated)
        } else if !VERSIONS.contains(&version) {
            Err(DecodeError::UnknownVersion(version))
        } else if !(DW_UT_compile..=DW_UT_split_type).contains(&self.unit_type) {
            Err(DecodeError::UnknownUnitType(self.unit_type))
        } else if !(1..=8).contains(&address_size) {
            Err(DecodeError::AddressSize(address_size))
        } else {
            Ok(self)
        }
    }

    /// Whether `unit_length` runs past the end of the section.
    pub fn is_cut_short(&self) -> bool {
        let length_size = usize::from(self.encoding.format.initial_length_size());
        (self.end - self.start - length_size) as u64 != self.unit_length
    }

    /// Whether the unit is a type unit, split or not.
    pub fn is_type_unit(&self) -> bool {
        self.type_offset.is_some()
    }

    /// The id that ties a skeleton to its split unit. Before DWARF 5 it is an attribute instead.
    pub fn dwo_id(&self) -> Option<u64> {
        if self.is_type_unit() { None } else { self.id }
    }
}
