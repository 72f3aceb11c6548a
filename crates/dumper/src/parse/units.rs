//! Unit headers (§7.5.1), and what a unit's first DIE says about its tables.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use gimli::constants::*;
use gimli::{Encoding, SectionId};
use opdwarf_vocabulary::Kind;

use super::{Entries, Input, Place, Value, unsigned};

pub struct Unit {
    pub index: usize,
    pub section: usize,
    pub start: usize,
    /// Where its DIEs start.
    pub body: usize,
    pub end: usize,
    pub kind: DwUt,
    pub encoding: Encoding,
    pub abbrev_offset: usize,
    /// `type_signature` or `dwo_id`.
    pub id: Option<u64>,
    pub type_offset: Option<usize>,
    /// The header fields whose values are impossible, and for which `encoding` has a stand-in.
    pub faults: Vec<(&'static str, u64)>,
    pub(super) entries: OnceCell<Entries>,
    pub(super) root: OnceCell<Vec<Value>>,
}

impl Unit {
    pub fn is_split(&self) -> bool {
        matches!(self.kind, DW_UT_split_compile | DW_UT_split_type)
    }
}

impl Input<'_> {
    pub(super) fn list_units(&mut self) {
        for (is_split, id) in [false, true].into_iter().flat_map(|is_split| {
            [
                (is_split, SectionId::DebugInfo),
                (is_split, SectionId::DebugTypes),
            ]
        }) {
            let Some(section) = self.section(id, is_split) else {
                continue;
            };
            let mut start = 0;
            while let Some(unit) =
                self.unit_header(section, start, id == SectionId::DebugTypes, is_split)
            {
                start = unit.end;
                if let Some((signature, _)) = unit.id.zip(unit.type_offset) {
                    self.by_signature.entry(signature).or_insert(unit.index);
                }
                self.units.push(unit);
            }
            self.ends_of_units.push((section, start));
        }
    }

    fn unit_header(
        &self,
        section: usize,
        start: usize,
        is_in_types: bool,
        is_split: bool,
    ) -> Option<Unit> {
        let (length, format, after) = self.initial_length(section, start)?;
        let end = after.saturating_add(length).min(self.bytes(section).len());
        let mut faults =
            Vec::from_iter((end - after != length).then_some(("unit_length", length as u64)));
        let mut cursor = self.cursor(
            section,
            after..end,
            Encoding {
                format,
                ..self.default_encoding()
            },
        );
        let version = unsigned(&mut cursor, 2)?;
        let (kind, address_size, abbrev_offset);
        if version >= 5 {
            (kind, address_size) = (
                DwUt(unsigned(&mut cursor, 1)? as u8),
                unsigned(&mut cursor, 1)?,
            );
            abbrev_offset = cursor.operand(Kind::Offset)?.value;
        } else {
            (abbrev_offset, address_size) = (
                cursor.operand(Kind::Offset)?.value,
                unsigned(&mut cursor, 1)?,
            );
            kind = [
                [DW_UT_compile, DW_UT_type],
                [DW_UT_split_compile, DW_UT_split_type],
            ][usize::from(is_split)][usize::from(is_in_types)];
        }
        let is_type = matches!(kind, DW_UT_type | DW_UT_split_type);
        let has_id =
            is_type || (version >= 5 && matches!(kind, DW_UT_skeleton | DW_UT_split_compile));
        let id = if has_id {
            Some(unsigned(&mut cursor, 8)?)
        } else {
            None
        };
        let type_offset = if is_type {
            Some(cursor.operand(Kind::Offset)?.value as usize)
        } else {
            None
        };

        let encoding = Encoding {
            format,
            version: version.clamp(2, 5) as u16,
            address_size: if (1..=8).contains(&address_size) {
                address_size as u8
            } else {
                self.file.address_size
            },
        };
        faults.extend((version != u64::from(encoding.version)).then_some(("version", version)));
        faults.extend(
            (address_size != u64::from(encoding.address_size))
                .then_some(("address_size", address_size)),
        );
        let unit = Unit {
            index: self.units.len(),
            section,
            start,
            body: cursor.offset(),
            end,
            kind,
            encoding,
            abbrev_offset: abbrev_offset as usize,
            id,
            type_offset,
            faults,
            entries: OnceCell::new(),
            root: OnceCell::new(),
        };
        // A model's unit goes to the section that its type implies.
        (unit.is_split() == is_split && !(is_in_types && version >= 5)).then_some(unit)
    }

    /// The unit that holds this place.
    pub fn unit_at(&self, (section, offset): Place) -> Option<&Unit> {
        let order = |section: usize| {
            self.ends_of_units
                .iter()
                .position(|(known, _)| *known == section)
        };
        let after = self
            .units
            .partition_point(|unit| (order(unit.section), unit.start) <= (order(section), offset));
        self.units[..after]
            .last()
            .filter(|unit| unit.section == section && offset < unit.end)
    }

    /// The first unit that has each base in this kind of section.
    pub fn users(&self, id: SectionId, section: usize) -> BTreeMap<usize, &Unit> {
        let bases = self
            .units
            .iter()
            .rev()
            .filter_map(|unit| Some((self.base(unit, id)?, unit)));
        let mut users = BTreeMap::new();
        users.extend(
            bases
                .filter(|(base, _)| base.0 == section)
                .map(|(base, unit)| (base.1, unit)),
        );
        users
    }

    pub fn root_value<'u>(&self, unit: &'u Unit, name: DwAt) -> Option<&'u Value> {
        unit.root
            .get_or_init(|| self.values_at(unit, unit.body))
            .iter()
            .find(|value| value.name == name)
    }

    /// Where the unit's table in this section starts, after any header but a line table's.
    pub fn base(&self, unit: &Unit, id: SectionId) -> Option<Place> {
        let (version, format) = (unit.encoding.version, unit.encoding.format);
        let length = usize::from(format.initial_length_size());
        let (name, in_split_unit) = match id {
            SectionId::DebugLine => (DW_AT_stmt_list, None),
            SectionId::DebugAddr if unit.is_split() => return None,
            SectionId::DebugAddr => (
                if version < 5 {
                    DW_AT_GNU_addr_base
                } else {
                    DW_AT_addr_base
                },
                None,
            ),
            SectionId::DebugStrOffsets if version < 5 => {
                return Some((self.section(id, true).filter(|_| unit.is_split())?, 0));
            }
            SectionId::DebugStrOffsets => (DW_AT_str_offsets_base, Some(length + 4)),
            _ if version < 5 => return None,
            SectionId::DebugRngLists => (DW_AT_rnglists_base, Some(length + 8)),
            _ => (DW_AT_loclists_base, Some(length + 8)),
        };
        let stated = || {
            self.root_value(unit, name)
                .filter(|value| value.is_offset(version))
                .map(|value| value.operand.value as usize)
        };
        Some((
            self.section(id, unit.is_split())?,
            in_split_unit.filter(|_| unit.is_split()).or_else(stated)?,
        ))
    }
}
