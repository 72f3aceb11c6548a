//! Resolves the values that lead to another section: strings, indexed addresses and lists
//! (§7.5.5, §7.26 to §7.29).

use gimli::constants::*;
use gimli::{Format, SectionId};
use opdwarf_codes::Class;

use super::source::Role;
use super::unit::Unit;
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;
use crate::tables::lists::ListKind;
use crate::tables::value::Value;

impl<'a> Unit<'a> {
    /// The text of a value in any string form, if it can be read.
    pub fn string(&self, value: Value<'a>) -> Option<&'a [u8]> {
        let (section, offset) = match value.form {
            DW_FORM_string => return Some(value.bytes),
            DW_FORM_strp => (self.section(SectionId::DebugStr), value.number),
            DW_FORM_line_strp => (self.section(SectionId::DebugLineStr), value.number),
            DW_FORM_strp_sup | DW_FORM_GNU_strp_alt => {
                (self.supplementary_strings()?, value.number)
            }
            _ if value.is(Class::String, 5) => (
                self.section(SectionId::DebugStr),
                self.string_offset(value.number).ok()?,
            ),
            _ => return None,
        };
        Cursor::at(section, offset.try_into().ok()?)
            .read_string()
            .ok()
    }

    fn supplementary_strings(&self) -> Option<Slice<'a>> {
        if self.source.role != Role::Ordinary {
            return None;
        }
        let supplementary = self.source.file.supplementary.as_ref()?.as_ref().ok()?;
        Some(supplementary.section(SectionId::DebugStr, false))
    }

    /// The format in which the unit's table in `.debug_str_offsets` is read.
    #[inline]
    pub fn string_offsets_format(&self) -> Format {
        if self.bases.has_widened_str_offsets {
            Format::Dwarf64
        } else {
            self.encoding().format
        }
    }

    /// An entry of the unit's table in `.debug_str_offsets` (§7.26).
    pub fn string_offset(&self, index: u64) -> Result<u64, DecodeError> {
        let size = self.string_offsets_format().word_size();
        self.table_entry(
            SectionId::DebugStrOffsets,
            self.bases.str_offsets,
            index,
            size,
        )
    }

    /// An entry of the unit's table in `.debug_addr` (§7.27).
    #[inline]
    pub fn indexed_address(&self, index: u64) -> Result<u64, DecodeError> {
        let offset = self.indexed_address_offset(index);
        Cursor::at(self.section(SectionId::DebugAddr), offset).read_unsigned(self.address_size())
    }

    /// Where the address with this index lies in `.debug_addr`, after any segment selector.
    #[inline]
    pub fn indexed_address_offset(&self, index: u64) -> usize {
        let selector_size = usize::from(self.bases.addr_selector_size);
        let entry_size = selector_size + usize::from(self.address_size());
        let distance = usize::try_from(index)
            .unwrap_or(usize::MAX)
            .saturating_mul(entry_size);
        distance
            .saturating_add(self.bases.addr)
            .saturating_add(selector_size)
    }

    /// The code address that a value is or indexes, without any mode bit. None for a form of another
    /// class, and for an index in a split unit that lacks its skeleton.
    #[inline]
    pub fn try_address(&self, value: Value<'_>) -> Result<Option<u64>, DecodeError> {
        let stored = if value.form == DW_FORM_addr {
            value.number
        } else if value.is(Class::Address, 5) && self.has_addresses() {
            let addend = value.address_addend(self.dies.endian());
            self.indexed_address(value.number)?.wrapping_add(addend)
        } else {
            return Ok(None);
        };
        Ok(Some(self.layout().without_mode_bit(stored)))
    }

    /// The address that a value is or indexes, if it can be read.
    #[inline]
    pub fn address(&self, value: Value<'_>) -> Option<u64> {
        self.try_address(value).ok()?
    }

    /// Where the list that a value leads to starts, in `kind.section`. None for a form that leads to
    /// no such list.
    #[inline]
    pub fn list_start(
        &self,
        kind: ListKind,
        value: Value<'_>,
    ) -> Result<Option<usize>, DecodeError> {
        let (indexed_form, base) = match kind {
            ListKind::Ranges => (DW_FORM_rnglistx, self.bases.rnglists),
            ListKind::Locations => (DW_FORM_loclistx, self.bases.loclists),
        };
        if value.form == indexed_form {
            // §7.28, §7.29
            let size = self.encoding().format.word_size();
            let offset = self.table_entry(kind.section(5), base, value.number, size)?;
            return Ok(Some(
                base.saturating_add(offset.try_into().unwrap_or(usize::MAX)),
            ));
        }
        // GNU's split DWARF 4 counts range offsets from the skeleton's `DW_AT_GNU_ranges_base`.
        let has_base = kind == ListKind::Ranges && self.is_split() && self.version() < 5;
        let offset = value.section_offset(self.encoding());
        Ok(offset.map(|offset| offset.saturating_add(if has_base { base } else { 0 })))
    }

    #[inline]
    fn table_entry(
        &self,
        id: SectionId,
        base: usize,
        index: u64,
        size: u8,
    ) -> Result<u64, DecodeError> {
        let distance = usize::try_from(index.saturating_mul(size.into())).unwrap_or(usize::MAX);
        Cursor::at(self.section(id), base.saturating_add(distance)).read_unsigned(size)
    }
}
