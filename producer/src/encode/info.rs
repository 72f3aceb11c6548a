//! `.debug_info`, with the abbreviations, strings and range lists that its values need (§7.5).

use std::collections::HashMap;

use gimli::write::{self, Error, Result, Writer};
use gimli::{DwAt, DwForm, DwTag, SectionId};

use super::{OFFSET_SIZE, Section, VERSION, ranges};
use crate::dwarf::{Die, Dwarf, Label, Value};

type Abbreviation = (DwTag, bool, Vec<(DwAt, DwForm)>);

/// A reference whose target may not be written yet.
struct Pending {
    place: usize,
    target: Label,
    /// The start of the unit, for a reference within it.
    relative_to: Option<usize>,
}

pub struct InfoWriter {
    address_size: u8,
    info: Section,
    /// One table that all units share.
    abbrev: Section,
    codes: HashMap<Abbreviation, u64>,
    rnglists: Section,
    strings: write::StringTable,
    labels: HashMap<Label, usize>,
    pending: Vec<Pending>,
}

/// The unit being written.
#[derive(Clone, Copy)]
struct Current {
    index: usize,
    offset: usize,
    line_offset: usize,
}

impl InfoWriter {
    pub fn new(dwarf: &Dwarf) -> Self {
        Self {
            address_size: dwarf.address_size,
            info: Section::new(dwarf.endian),
            abbrev: Section::new(dwarf.endian),
            codes: HashMap::new(),
            rnglists: Section::new(dwarf.endian),
            strings: write::StringTable::default(),
            labels: HashMap::new(),
            pending: Vec::new(),
        }
    }

    /// Writes a unit, and returns its offset (§7.5.1.1).
    pub fn unit(&mut self, index: usize, dies: &[Die], line_offset: usize) -> Result<usize> {
        let offset = self.info.begin_length()?;
        self.info.write_u16(VERSION)?;
        self.info.write_u8(gimli::DW_UT_compile.0)?;
        self.info.write_u8(self.address_size)?;
        self.info
            .write_offset(0, SectionId::DebugAbbrev, OFFSET_SIZE)?;

        let mut values = dies.iter().flat_map(|die| &die.attributes);
        let lists = values
            .any(|(_, value)| matches!(value, Value::RangeList(_)))
            .then(|| ranges::begin_rnglists(&mut self.rnglists, self.address_size))
            .transpose()?;
        let unit = Current {
            index,
            offset,
            line_offset,
        };
        for (i, die) in dies.iter().enumerate() {
            let next_depth = dies.get(i + 1).map_or(0, |next| next.depth);
            self.die(unit, die, next_depth > die.depth)?;
            for _ in next_depth..die.depth {
                self.info.write_u8(0)?;
            }
        }
        if let Some(place) = lists {
            self.rnglists.end_length(place)?;
        }
        self.info.end_length(offset)?;
        Ok(offset)
    }

    fn die(&mut self, unit: Current, die: &Die, has_children: bool) -> Result<()> {
        if let Some(label) = die.label {
            self.labels.insert(label, self.info.len());
        }
        let forms = die
            .attributes
            .iter()
            .map(|(name, value)| (*name, form(value, unit)));
        let code = self.code((die.tag, has_children, forms.collect()))?;
        self.info.write_uleb128(code)?;
        die.attributes
            .iter()
            .try_for_each(|(_, value)| self.value(unit, value))
    }

    /// §7.5.3
    fn code(&mut self, abbreviation: Abbreviation) -> Result<u64> {
        if let Some(&code) = self.codes.get(&abbreviation) {
            return Ok(code);
        }
        let code = self.codes.len() as u64 + 1;
        let (tag, has_children, attributes) = &abbreviation;
        self.abbrev.write_uleb128(code)?;
        self.abbrev.write_uleb128(tag.0.into())?;
        self.abbrev.write_u8((*has_children).into())?;
        for (name, form) in attributes {
            self.abbrev.write_uleb128(name.0.into())?;
            self.abbrev.write_uleb128(form.0.into())?;
        }
        self.abbrev.write(&[0, 0])?;
        self.codes.insert(abbreviation, code);
        Ok(code)
    }

    fn value(&mut self, unit: Current, value: &Value) -> Result<()> {
        let info = &mut self.info;
        match value {
            Value::Address(address) => info.write_address(*address, self.address_size),
            Value::Block(bytes) => {
                info.write_uleb128(bytes.len() as u64)?;
                info.write(bytes)
            }
            Value::Constant(value) => info.write_udata(*value, constant_form(*value).1),
            Value::Flag => Ok(()),
            Value::LinePtr => {
                info.write_offset(unit.line_offset, SectionId::DebugLine, OFFSET_SIZE)
            }
            Value::RangeList(entries) => {
                info.write_offset(self.rnglists.len(), SectionId::DebugRngLists, OFFSET_SIZE)?;
                ranges::write_list(&mut self.rnglists, entries, self.address_size)
            }
            Value::Reference(target) => {
                self.pending.push(Pending {
                    place: info.len(),
                    target: *target,
                    relative_to: (target.unit == unit.index).then_some(unit.offset),
                });
                info.write_u32(0)
            }
            Value::String(text) => {
                let id = self.strings.add(text.as_bytes());
                info.write_offset(self.strings.offset(id).0, SectionId::DebugStr, OFFSET_SIZE)
            }
        }
    }

    pub fn finish(mut self) -> Result<Vec<(SectionId, Section)>> {
        for Pending {
            place,
            target,
            relative_to,
        } in self.pending
        {
            let offset = *self.labels.get(&target).ok_or(Error::InvalidReference)?;
            match relative_to {
                Some(unit) => self.info.write_udata_at(place, (offset - unit) as u64, 4)?,
                None => {
                    self.info
                        .write_offset_at(place, offset, SectionId::DebugInfo, OFFSET_SIZE)?
                }
            }
        }
        self.abbrev.write_u8(0)?;
        let mut strings = write::DebugStr(Section::new(self.info.endian()));
        self.strings.write(&mut strings)?;
        Ok(vec![
            (SectionId::DebugInfo, self.info),
            (SectionId::DebugAbbrev, self.abbrev),
            (SectionId::DebugRngLists, self.rnglists),
            (SectionId::DebugStr, strings.0),
        ])
    }
}

fn form(value: &Value, unit: Current) -> DwForm {
    match value {
        Value::Address(_) => gimli::DW_FORM_addr,
        Value::Block(_) => gimli::DW_FORM_block,
        Value::Constant(value) => constant_form(*value).0,
        Value::Flag => gimli::DW_FORM_flag_present,
        Value::LinePtr | Value::RangeList(_) => gimli::DW_FORM_sec_offset,
        Value::Reference(target) if target.unit == unit.index => gimli::DW_FORM_ref4,
        Value::Reference(_) => gimli::DW_FORM_ref_addr,
        Value::String(_) => gimli::DW_FORM_strp,
    }
}

/// The smallest form that holds the value, and its size.
fn constant_form(value: u64) -> (DwForm, u8) {
    match value {
        0..=0xff => (gimli::DW_FORM_data1, 1),
        0x100..=0xffff => (gimli::DW_FORM_data2, 2),
        0x1_0000..=0xffff_ffff => (gimli::DW_FORM_data4, 4),
        _ => (gimli::DW_FORM_data8, 8),
    }
}
