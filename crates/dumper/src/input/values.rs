//! Follows an attribute's value to the DIE, string, address or table that it refers to (§7.5.5).

use std::collections::BTreeMap;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::field_array::FieldArray;
use opdwarf_dwarf::tables::indexed::IndexedTableKind;
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_dwarf::tables::value::Reference;
use opdwarf_dwarf::{Cursor, Field};
use opdwarf_vocabulary::{Class, Classes, DW_FORM_LLVM_addrx_offset};

use super::address::{Address, SectionOffset};
use super::file::Input;
use super::unit::Unit;

/// Real chains of origins and specifications have three or four links. A longer one is a loop.
const MAX_ORIGIN_LINKS: usize = 16;

impl Unit {
    /// The offset in a section that the value holds, if its form is one for offsets in this version.
    pub fn section_offset(&self, value: &EncodedValue) -> Option<usize> {
        let classes = Classes::of_form(value.form, self.encoding.version);
        classes
            .has(Class::Offset)
            .then_some(value.operand.value as usize)
    }

    /// Where an offset from the unit's header points, if that is inside the unit.
    pub fn resolve(&self, offset: u64) -> Option<SectionOffset> {
        let offset = self.start.checked_add(offset.try_into().ok()?)?;
        (offset < self.end).then_some((self.section, offset))
    }

    /// Where the DIE lies that a type unit defines.
    pub fn type_die(&self) -> Option<SectionOffset> {
        self.resolve(self.type_offset? as u64)
    }
}

impl<'f> Input<'f> {
    /// Where the unit's table starts in the section of this kind. That is after the table's header,
    /// except for a line table.
    pub fn base(&self, unit: &Unit, id: SectionId) -> Option<SectionOffset> {
        let section = self.section(id, unit.is_split())?;
        let stated = |name: DwAt| unit.section_offset(self.root_attribute(unit, name)?);
        let Some(kind) = IndexedTableKind::in_section(id) else {
            return (id == SectionId::DebugLine).then_some((section, stated(DW_AT_stmt_list)?));
        };
        // A split unit has no base attributes, and its table is the first of its section (§7.3.2.2).
        let offset = match (kind, unit.encoding.version) {
            (IndexedTableKind::Addresses, ..5) => stated(DW_AT_GNU_addr_base)?,
            (IndexedTableKind::StringOffsets, ..5) if unit.is_split() => 0,
            (_, ..5) => return None,
            _ if unit.is_split() => kind.header_size(unit.encoding.format),
            _ => stated(kind.base_attributes()[0]).or_else(|| {
                stated(kind.header_attribute()?)?
                    .checked_add(kind.header_size(unit.encoding.format))
            })?,
        };
        Some((section, offset))
    }

    /// For each base in this section, whose kind is `id`, the first unit that has that base.
    pub fn users(&self, id: SectionId, section: usize) -> BTreeMap<usize, &Unit> {
        let mut users = BTreeMap::new();
        for unit in &self.units {
            if let Some((base_section, base)) = self.base(unit, id)
                && base_section == section
            {
                users.entry(base).or_insert(unit);
            }
        }
        users
    }

    /// Entry `index` of the array that starts at `base`, whose numbers have `size` bytes.
    pub fn array_entry(
        &self,
        (section, base): SectionOffset,
        index: i128,
        size: u8,
    ) -> Option<Field> {
        FieldArray::new(Cursor::at(self.slice(section), base), size).get(index.try_into().ok()?)
    }

    /// Where a reference from this unit points. None if that is in another file or outside its range.
    pub fn resolve(&self, unit: &Unit, reference: Reference) -> Option<SectionOffset> {
        match reference {
            Reference::InUnit(offset) => unit.resolve(offset),
            Reference::InSection(offset) => {
                let section = self.section(SectionId::DebugInfo, unit.is_split())?;
                Some((section, offset.try_into().ok()?))
            }
            Reference::Signature(signature) => {
                self.units[*self.units_by_signature.get(&signature)?].type_die()
            }
            Reference::InSupplementary(_) => None,
        }
    }

    /// Where a value of the class `reference` points.
    pub fn target(&self, unit: &Unit, value: &EncodedValue) -> Option<SectionOffset> {
        self.resolve(
            unit,
            Reference::new(value.form, value.operand.value as u64)?,
        )
    }

    /// Where the text of a value of the class `string` lies.
    pub fn string_offset(&self, unit: &Unit, value: &EncodedValue) -> Option<SectionOffset> {
        let number = value.operand.value;
        let strings = || self.section(SectionId::DebugStr, unit.is_split());
        let (section, offset) = match value.form {
            DW_FORM_string => return Some((unit.section, value.operand.place.start)),
            DW_FORM_strp => (strings()?, number),
            DW_FORM_line_strp => (self.section(SectionId::DebugLineStr, false)?, number),
            form if IndexedTableKind::indexed_by(form) == Some(IndexedTableKind::StringOffsets) => {
                let base = self.base(unit, SectionId::DebugStrOffsets)?;
                let entry = self.array_entry(base, number, unit.encoding.format.word_size())?;
                (strings()?, entry.value.into())
            }
            _ => return None,
        };
        Some((section, offset.try_into().ok()?))
    }

    /// Entry `index` of the unit's table in `.debug_addr`.
    pub fn address_at_index(&self, unit: &Unit, index: i128) -> Option<Address> {
        let base = self.base(unit, SectionId::DebugAddr)?;
        let entry = self.array_entry(base, index, unit.encoding.address_size)?;
        Some(self.relocated(base.0, &entry.place, entry.value))
    }

    /// The address that a value holds or indexes. None for a form of another class.
    pub fn address_of(&self, unit: &Unit, value: &EncodedValue) -> Option<Address> {
        if value.form == DW_FORM_addr {
            Some(self.address(unit.section, &value.operand))
        } else if value.form == DW_FORM_LLVM_addrx_offset {
            let mut addend = Cursor::at(self.slice(unit.section), value.operand.place.end - 4);
            let base = self.address_at_index(unit, value.operand.value)?;
            Some(base.plus(addend.read_u32().ok()?.into()))
        } else if Classes::of_form(value.form, 5).has(Class::Address) {
            self.address_at_index(unit, value.operand.value)
        } else {
            None
        }
    }

    /// The address that the unit's lists count from (§3.1.1).
    pub fn base_address(&self, unit: &Unit) -> Address {
        let low_pc = self.root_attribute(unit, DW_AT_low_pc);
        low_pc
            .and_then(|low_pc| self.address_of(unit, low_pc))
            .unwrap_or_default()
    }

    /// The name and the linkage name of the DIE at this offset. It may inherit them from its abstract
    /// origin or specification.
    pub fn names(&self, unit: &Unit, offset: usize) -> [Option<&'f [u8]>; 2] {
        let (mut name, mut linkage_name) = (None, None);
        let (mut unit, mut offset) = (unit, offset);
        for _ in 0..MAX_ORIGIN_LINKS {
            let values = self.attributes(unit, offset);
            let find = |wanted: &[DwAt]| values.iter().find(|value| wanted.contains(&value.name));
            let text = |wanted: &[DwAt]| self.string(self.string_offset(unit, find(wanted)?)?);
            name = name.or_else(|| text(&[DW_AT_name]));
            linkage_name =
                linkage_name.or_else(|| text(&[DW_AT_linkage_name, DW_AT_MIPS_linkage_name]));
            if let Some(origin) = find(&[DW_AT_abstract_origin, DW_AT_specification])
                && let Some(origin) = self.target(unit, origin)
                && let Some(origin_unit) = self.unit_at(origin)
            {
                (unit, offset) = (origin_unit, origin.1);
            } else {
                break;
            }
        }
        [name, linkage_name]
    }
}
