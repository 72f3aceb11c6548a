//! Collects positions and values while DWARF is encoded, and computes the checksums from them.
#![allow(non_upper_case_globals)]

use std::collections::{BTreeSet, HashMap};

use gimli::constants::*;

use super::aspect::Aspect;
use crate::assembly::{Label, Layout, Number, Object};
use crate::dwarf::{Die, Dwarf, Operand, RawContents, Value};

/// FNV-1a. Stored dumps hold its results, so neither it nor what is added to it may change.
#[derive(Clone, Copy)]
struct Checksum(u32);

impl Default for Checksum {
    fn default() -> Self {
        Self(0x811c_9dc5)
    }
}

impl Checksum {
    fn add_bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }

    fn add(&mut self, number: impl Into<i128>) {
        self.add_bytes(&(number.into() as u64).to_le_bytes());
    }
}

/// The places and values that checksums are made of. The encoder collects them if a model has an `assumes`.
#[derive(Default)]
pub struct Landmarks {
    dies: Vec<DieLandmark>,
    /// The start and end of each unit.
    pub units: Vec<Label>,
    /// The start and end of each line table.
    pub line_tables: Vec<Label>,
    /// By section, where its stated contents start.
    pub stated_contents: HashMap<usize, Label>,
    origins: Vec<Number>,
    unit_addresses: Vec<Number>,
    names: Checksum,
    abbreviations: BTreeSet<(i128, u32)>,
    strings: Checksum,
}

struct DieLandmark {
    label: Label,
    tag: DwTag,
    /// A checksum of its tag, attributes and forms.
    shape: u32,
}

impl Landmarks {
    pub fn new(dwarf: &Dwarf, object: &Object) -> Self {
        let mut landmarks = Self::default();
        let holds_strings = |raw: &&RawContents| {
            let name = &*object.sections[raw.section].name;
            matches!(name, ".debug_str" | ".debug_str.dwo" | ".debug_line_str")
        };
        let items = dwarf.raw.iter().filter(holds_strings);
        for item in items.flat_map(|raw| &raw.data) {
            if let [Operand::Bytes(bytes)] = &item.operands[..] {
                landmarks.strings.add(bytes.len() as u64);
            }
        }
        for unit in &dwarf.units {
            let count = unit.string_offsets.entries.len();
            if count > 0 {
                landmarks.strings.add(count as u64);
            }
        }
        landmarks
    }

    /// `specifications` are the DIE's attributes as its abbreviation has them.
    pub fn add_die(
        &mut self,
        label: Label,
        die: &Die,
        specifications: &[(DwAt, DwForm, Option<i64>)],
    ) {
        let mut shape = Checksum::default();
        shape.add(die.tag.0);
        shape.add(die.has_children);
        for (name, form, _) in specifications {
            shape.add(name.0);
            shape.add(form.0);
        }
        self.dies.push(DieLandmark {
            label,
            tag: die.tag,
            shape: shape.0,
        });
        if let Some(code) = die.code {
            // An implicit constant stands in the abbreviation too.
            let mut whole = shape;
            for constant in specifications.iter().filter_map(|(_, _, value)| *value) {
                whole.add(constant);
            }
            self.abbreviations.insert((code.addend(), whole.0));
        }

        self.names.add(shape.0);
        let is_unit = matches!(die.tag, DW_TAG_compile_unit | DW_TAG_skeleton_unit);
        let is_indexed = !is_unit && !matches!(die.tag, DW_TAG_formal_parameter | DW_TAG_member);
        for attribute in &die.attributes {
            match (attribute.name, &attribute.value) {
                (
                    DW_AT_name | DW_AT_linkage_name | DW_AT_MIPS_linkage_name,
                    Value::String(name),
                ) if is_indexed => {
                    self.names.add_bytes(name);
                }
                (DW_AT_external | DW_AT_declaration, Value::Flag(flag)) => {
                    self.names.add(flag.addend());
                }
                (DW_AT_abstract_origin | DW_AT_specification, Value::Reference(origin)) => {
                    self.origins.push(*origin);
                }
                (
                    DW_AT_low_pc | DW_AT_high_pc,
                    Value::Address(number) | Value::Constant(number),
                ) if is_unit => {
                    self.unit_addresses.push(*number);
                }
                _ => {}
            }
        }
    }

    /// `own` is the index of the section that has the `assumes`, for the aspects that depend on it.
    pub(super) fn checksum(
        &self,
        aspect: Aspect,
        own: Option<usize>,
        object: &Object,
        layout: &Layout,
    ) -> u32 {
        let mut sum = Checksum::default();
        let offset = |label: Label| layout.place(label).map_or(0, |(_, offset)| offset);
        let contents = |index: usize| &object.sections[index].contents.bytes;
        match aspect {
            Aspect::Dies => {
                self.units.iter().for_each(|&label| sum.add(offset(label)));
                for die in &self.dies {
                    sum.add(offset(die.label));
                    sum.add(die.tag.0);
                }
            }
            Aspect::Names => {
                sum = self.names;
                for origin in &self.origins {
                    sum.add(layout.value(origin));
                }
            }
            Aspect::Addresses => {
                for address in &self.unit_addresses {
                    sum.add(layout.value(address));
                }
                let names = [
                    ".debug_aranges",
                    ".debug_ranges",
                    ".debug_rnglists",
                    ".debug_addr",
                ];
                for index in names.iter().filter_map(|name| object.find_section(name)) {
                    sum.add_bytes(contents(index));
                }
            }
            Aspect::Abbreviations => {
                for &(code, shape) in &self.abbreviations {
                    sum.add(code);
                    sum.add(shape);
                }
            }
            Aspect::Strings => sum = self.strings,
            Aspect::Lines => {
                for &label in &self.line_tables {
                    sum.add(offset(label));
                }
            }
            Aspect::Package => {
                for section in object.sections.iter().filter(|section| section.is_split()) {
                    sum.add(section.contents.bytes.len() as u64);
                }
            }
            Aspect::Start => {
                let start = own.and_then(|own| self.stated_contents.get(&own));
                sum.add(start.map_or(0, |&label| offset(label)));
            }
            Aspect::Relocations => {
                if let Some(own) = own {
                    self.add_relocated_fields(&mut sum, own, object, layout);
                }
            }
        }
        sum.0
    }

    /// In a section of DIEs, a field is where it was if its own DIE has the same forms and size.
    /// In any other section, only if all of the contents are the same.
    fn add_relocated_fields(
        &self,
        sum: &mut Checksum,
        own: usize,
        object: &Object,
        layout: &Layout,
    ) {
        let section = &object.sections[own];
        let mut dies: Vec<(u64, u32)> = Vec::new();
        for die in &self.dies {
            if let Some((home, offset)) = layout.place(die.label)
                && home == own
            {
                dies.push((offset, die.shape));
            }
        }
        if dies.is_empty() {
            return sum.add_bytes(&section.contents.bytes);
        }
        let end = section.contents.bytes.len() as u64;
        for relocation in &section.relocations {
            let at = layout.value(&relocation.at) as u64;
            let next = dies.partition_point(|&(offset, _)| offset <= at);
            let (start, shape) = dies[..next].last().copied().unwrap_or_default();
            sum.add(shape);
            sum.add(at - start);
            sum.add(
                dies.get(next)
                    .map_or(end, |&(offset, _)| offset)
                    .saturating_sub(start),
            );
        }
    }
}
