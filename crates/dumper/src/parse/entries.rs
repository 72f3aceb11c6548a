//! A unit's DIEs (§7.5.2), and their values (§7.5.5).

use std::rc::Rc;

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::operands::{Instructions, Operand};
use opdwarf_vocabulary::{Class, Classes, Kind};

use super::abbreviations::{Abbreviation, Table};
use super::{Address, Input, Place, Unit};

/// Each takes a level of YAML, whose nesting has a limit.
const MAX_INDIRECTIONS: usize = 255;

pub struct Entry {
    pub offset: usize,
    /// None for a null entry.
    pub abbreviation: Option<Rc<Abbreviation>>,
    pub parent: Option<usize>,
    /// The index past its children and their terminator.
    pub next: usize,
}

pub struct Entries {
    pub list: Vec<Entry>,
    /// Where decoding stopped.
    pub end: usize,
    /// All of it decodes, by a sound table of abbreviations.
    pub is_sound: bool,
}

impl Entries {
    /// The indexes of a DIE's children.
    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(index + 1), |&child| Some(self.list.get(child)?.next));
        all.take_while(move |&child| {
            child < self.list[index].next && self.list[child].abbreviation.is_some()
        })
    }
}

#[derive(Clone)]
pub struct Value {
    pub name: DwAt,
    pub form: DwForm,
    /// The form that follows each `DW_FORM_indirect`.
    pub indirections: Vec<Operand>,
    pub operand: Operand,
}

impl Value {
    pub fn classes(&self, version: u16) -> Classes {
        Classes::of_form(self.form, version)
    }

    pub fn is_offset(&self, version: u16) -> bool {
        self.classes(version).has(Class::Offset)
    }

    /// None for a form that is not known, or bytes that run out.
    pub fn read(
        name: DwAt,
        mut form: DwForm,
        constant: i128,
        cursor: &mut Instructions<'_>,
    ) -> Option<Self> {
        let mut indirections = Vec::new();
        while form == DW_FORM_indirect {
            if indirections.len() == MAX_INDIRECTIONS {
                return None;
            }
            let code = cursor.operand(Kind::Uleb128)?;
            form = DwForm(u16::try_from(code.value).ok()?);
            indirections.push(code);
        }
        let start = cursor.offset();
        let kind = match form {
            DW_FORM_addr => Kind::Address,
            DW_FORM_data1 | DW_FORM_flag | DW_FORM_ref1 | DW_FORM_strx1 | DW_FORM_addrx1 => {
                Kind::Unsigned(1)
            }
            DW_FORM_data2 | DW_FORM_ref2 | DW_FORM_strx2 | DW_FORM_addrx2 => Kind::Unsigned(2),
            DW_FORM_strx3 | DW_FORM_addrx3 => Kind::Unsigned(3),
            DW_FORM_data4 | DW_FORM_ref4 | DW_FORM_ref_sup4 | DW_FORM_strx4 | DW_FORM_addrx4 => {
                Kind::Unsigned(4)
            }
            DW_FORM_data8 | DW_FORM_ref8 | DW_FORM_ref_sup8 | DW_FORM_ref_sig8 => Kind::Unsigned(8),
            DW_FORM_ref_addr => Kind::ReferenceInSection,
            DW_FORM_sec_offset | DW_FORM_strp | DW_FORM_line_strp | DW_FORM_strp_sup
            | DW_FORM_GNU_ref_alt | DW_FORM_GNU_strp_alt => Kind::Offset,
            DW_FORM_udata
            | DW_FORM_ref_udata
            | DW_FORM_strx
            | DW_FORM_addrx
            | DW_FORM_loclistx
            | DW_FORM_rnglistx
            | DW_FORM_GNU_addr_index
            | DW_FORM_GNU_str_index => Kind::Uleb128,
            DW_FORM_sdata => Kind::Sleb128,
            DW_FORM_implicit_const if !indirections.is_empty() => Kind::Sleb128,
            DW_FORM_string => Kind::String,
            DW_FORM_block | DW_FORM_exprloc => Kind::Block,
            _ => Kind::Bytes,
        };
        let operand = match form {
            DW_FORM_block1 => cursor.counted(kind, Kind::Unsigned(1))?,
            DW_FORM_block2 => cursor.counted(kind, Kind::Unsigned(2))?,
            DW_FORM_block4 => cursor.counted(kind, Kind::Unsigned(4))?,
            DW_FORM_data16 => {
                cursor
                    .operand(Kind::Unsigned(8))
                    .and(cursor.operand(Kind::Unsigned(8)))?;
                Operand {
                    kind,
                    place: start..start + 16,
                    value: 0,
                }
            }
            DW_FORM_flag_present => Operand {
                kind,
                place: start..start,
                value: 1,
            },
            DW_FORM_implicit_const if indirections.is_empty() => Operand {
                kind,
                place: start..start,
                value: constant,
            },
            _ => cursor.operand(kind)?,
        };
        Some(Self {
            name,
            form,
            indirections,
            operand,
        })
    }
}

impl<'f> Input<'f> {
    fn table_of(&self, unit: &Unit) -> Rc<Table> {
        let section = self.section(SectionId::DebugAbbrev, unit.is_split());
        section
            .map(|section| self.abbreviation_table((section, unit.abbrev_offset)))
            .unwrap_or_default()
    }

    /// Reads them once.
    pub fn entries<'u>(&self, unit: &'u Unit) -> &'u Entries {
        unit.entries.get_or_init(|| self.read_entries(unit))
    }

    pub fn read_entries(&self, unit: &Unit) -> Entries {
        let table = self.table_of(unit);
        let mut cursor = self.cursor(unit.section, unit.body..unit.end, unit.encoding);
        let (mut list, mut open): (Vec<Entry>, Vec<usize>) = (Vec::new(), Vec::new());
        let mut end = unit.body;
        while let Some(code) = cursor
            .operand(Kind::Uleb128)
            .filter(|code| code.value != 0 || code.place.len() == 1)
        {
            let abbreviation = table.by_code.get(&(code.value as u64));
            let mut attributes = abbreviation
                .iter()
                .flat_map(|abbreviation| &abbreviation.attributes);
            let is_whole = attributes.all(|&(name, form, constant)| {
                Value::read(name, form, constant, &mut cursor).is_some()
            });
            if !is_whole || (abbreviation.is_none() && code.value != 0) {
                break;
            }
            let index = list.len();
            list.push(Entry {
                offset: end,
                abbreviation: abbreviation.cloned(),
                parent: open.last().copied(),
                next: index + 1,
            });
            end = cursor.offset();
            match abbreviation {
                Some(abbreviation) => open.extend(abbreviation.has_children.then_some(index)),
                None => open
                    .pop()
                    .into_iter()
                    .for_each(|parent| list[parent].next = index + 1),
            }
        }
        let count = list.len();
        open.into_iter()
            .for_each(|unclosed| list[unclosed].next = count);
        Entries {
            list,
            end,
            is_sound: end == unit.end && table.is_sound,
        }
    }

    pub fn values(&self, unit: &Unit, entry: &Entry) -> Vec<Value> {
        let mut cursor = self.cursor(unit.section, entry.offset..unit.end, unit.encoding);
        cursor.operand(Kind::Uleb128);
        let attributes = entry
            .abbreviation
            .iter()
            .flat_map(|abbreviation| &abbreviation.attributes);
        attributes
            .map_while(|&(name, form, constant)| Value::read(name, form, constant, &mut cursor))
            .collect()
    }

    /// Those of the DIE at this offset, if all of it decodes. The unit's other DIEs are not read.
    pub(super) fn values_at(&self, unit: &Unit, offset: usize) -> Vec<Value> {
        let code = self
            .cursor(unit.section, offset..unit.end, unit.encoding)
            .operand(Kind::Uleb128);
        let abbreviation = code.and_then(|code| {
            self.table_of(unit)
                .by_code
                .get(&(code.value as u64))
                .cloned()
        });
        let count = abbreviation
            .as_ref()
            .map_or(0, |abbreviation| abbreviation.attributes.len());
        let values = self.values(
            unit,
            &Entry {
                offset,
                abbreviation,
                parent: None,
                next: 0,
            },
        );
        if values.len() == count {
            values
        } else {
            Vec::new()
        }
    }

    /// The DIE that starts here, as its unit and its index there.
    pub fn die_at(&self, place: Place) -> Option<(&Unit, usize)> {
        let unit = self.unit_at(place)?;
        let list = &self.entries(unit).list;
        let index = list
            .binary_search_by_key(&place.1, |entry| entry.offset)
            .ok()?;
        list[index].abbreviation.is_some().then_some((unit, index))
    }

    /// Where a reference by offset points, if it stays where its kind may point.
    pub fn referred(&self, unit: &Unit, offset: i128, is_in_unit: bool) -> Option<Place> {
        let offset = usize::try_from(offset).ok()?;
        match is_in_unit {
            true => Some((
                unit.section,
                unit.start
                    .checked_add(offset)
                    .filter(|&offset| offset < unit.end)?,
            )),
            false => Some((self.section(SectionId::DebugInfo, unit.is_split())?, offset)),
        }
    }

    pub fn target(&self, unit: &Unit, value: &Value) -> Option<Place> {
        match value.form {
            DW_FORM_ref1 | DW_FORM_ref2 | DW_FORM_ref4 | DW_FORM_ref8 | DW_FORM_ref_udata => {
                self.referred(unit, value.operand.value, true)
            }
            DW_FORM_ref_addr => self.referred(unit, value.operand.value, false),
            DW_FORM_ref_sig8 => {
                let owner = &self.units[*self.by_signature.get(&(value.operand.value as u64))?];
                self.referred(owner, owner.type_offset? as i128, true)
            }
            _ => None,
        }
    }

    /// Where a string value's text lies.
    pub fn string_place(&self, unit: &Unit, section: usize, value: &Value) -> Option<Place> {
        let offset = value.operand.value;
        let (section, offset) = match value.form {
            DW_FORM_string => return Some((section, value.operand.place.start)),
            DW_FORM_strp => (self.section(SectionId::DebugStr, unit.is_split())?, offset),
            DW_FORM_line_strp => (self.section(SectionId::DebugLineStr, false)?, offset),
            DW_FORM_strx
            | DW_FORM_strx1
            | DW_FORM_strx2
            | DW_FORM_strx3
            | DW_FORM_strx4
            | DW_FORM_GNU_str_index => {
                let entry = self.indexed(
                    self.base(unit, SectionId::DebugStrOffsets)?,
                    offset,
                    Kind::Offset,
                    unit.encoding,
                )?;
                (
                    self.section(SectionId::DebugStr, unit.is_split())?,
                    entry.value,
                )
            }
            _ => return None,
        };
        Some((section, usize::try_from(offset).ok()?))
    }

    pub fn text(&self, unit: &Unit, value: &Value) -> Option<&'f [u8]> {
        let (section, offset) = self.string_place(unit, unit.section, value)?;
        self.string(section, offset as i128)
    }

    pub fn address_at_index(&self, unit: &Unit, index: i128) -> Option<Address> {
        let base = self.base(unit, SectionId::DebugAddr)?;
        Some(self.address(
            base.0,
            &self.indexed(base, index, Kind::Address, unit.encoding)?,
        ))
    }

    pub fn address_of(&self, unit: &Unit, value: &Value) -> Option<Address> {
        match value.form {
            DW_FORM_addr => Some(self.address(unit.section, &value.operand)),
            _ if value.classes(5).has(Class::Address) => {
                self.address_at_index(unit, value.operand.value)
            }
            _ => None,
        }
    }

    /// A DIE's name and linkage name, which may be those of its origin or specification.
    pub fn names(&self, unit: &Unit, values: Vec<Value>) -> [Option<&'f [u8]>; 2] {
        /// Real chains have three or four links. A longer one is a loop.
        const MAX_LINKS: usize = 16;
        let mut names = [None; 2];
        let (mut unit, mut values) = (unit, values);
        for _ in 0..MAX_LINKS {
            let find = |wanted: &[DwAt]| values.iter().find(|value| wanted.contains(&value.name));
            for (name, wanted) in names.iter_mut().zip([
                &[DW_AT_name][..],
                &[DW_AT_linkage_name, DW_AT_MIPS_linkage_name],
            ]) {
                *name = name.or_else(|| self.text(unit, find(wanted)?));
            }
            let origin = find(&[DW_AT_abstract_origin, DW_AT_specification])
                .and_then(|origin| self.target(unit, origin));
            let Some((next, (_, offset))) =
                origin.and_then(|origin| Some((self.unit_at(origin)?, origin)))
            else {
                break;
            };
            (unit, values) = (next, self.values_at(next, offset));
        }
        names
    }
}
