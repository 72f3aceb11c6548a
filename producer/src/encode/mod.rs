//! Encodes DIEs, lists and rows as section contents, in which offsets are still labels.
//!
//! gimli's writer is no use here: it cannot choose forms or opcodes, nor write a fault.
#![allow(non_upper_case_globals)]

mod abbreviations;
mod declared;
mod frame;
mod header;
mod info;
mod instructions;
mod line;
mod links;
mod lists;
mod name_index;
mod paths;
mod rows;
mod standalone;
mod tables;
mod values;

use std::collections::HashMap;

use gimli::{Encoding, SectionId};
use opdwarf_vocabulary::{Kind, Vocabulary};
use opdwarf_yaml::Mistakes;

use crate::assembly::{Fragment, Label, Number, Object, Shape};
use crate::assumptions::Landmarks;
use crate::dwarf::{Dwarf, InfoEntry, RawContents, Text, Unit};
pub use abbreviations::Abbreviation;
use links::Owners;
pub use name_index::{IndexedName, IndexedParent, NameEntry, NameIndex, name_index};
pub use paths::usual_form;
pub use rows::{Parameters, Rows};
pub use standalone::Standalone;

/// The most common debug sections, in the order that they take in the file.
pub const SECTIONS: [SectionId; 7] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugAranges,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
];

struct Encoder<'e> {
    object: &'e mut Object,
    vocabulary: &'e Vocabulary,
    mistakes: &'e mut Mistakes,
    units: &'e [Unit],
    /// The unit that holds each labelled DIE.
    unit_of_label: HashMap<Label, usize>,
    /// The label of each string written so far, by section name and text.
    strings: HashMap<(&'static str, Text), Label>,
    abbreviations: abbreviations::Tables,
    /// What each unit's tables hold so far.
    tables: Vec<UnitTables>,
    /// Collected only for a model that has an `assumes` key.
    landmarks: Option<Landmarks>,
}

struct UnitTables {
    files: paths::Files,
    addresses: tables::Indexed<(Option<Label>, Option<Label>, i128), Number>,
    strings: tables::Indexed<Text, Text>,
    ranges: lists::Lists,
    locations: lists::Lists,
}

/// Where a value is being written.
#[derive(Clone, Copy)]
struct Context {
    encoding: Encoding,
    is_split: bool,
    /// None outside the units, as in a line table.
    unit: Option<(usize, Owners)>,
}

impl Context {
    fn outside_units(encoding: Encoding) -> Self {
        Self {
            encoding,
            is_split: false,
            unit: None,
        }
    }

    fn address(&self) -> Shape {
        Shape::Data(self.encoding.address_size)
    }

    fn offset(&self) -> Shape {
        Shape::Unsigned(self.encoding.format.word_size())
    }

    /// How an operand of this kind stores its number, or its length.
    fn shape_of(&self, kind: Kind) -> Shape {
        match kind {
            Kind::Unsigned(size) | Kind::Reference(size) => Shape::Unsigned(size),
            Kind::Signed(size) => Shape::Signed(size),
            Kind::Branch => Shape::Signed(2),
            Kind::Sleb128 => Shape::Sleb128,
            Kind::Address => self.address(),
            Kind::Offset | Kind::StringOffset | Kind::List => self.offset(),
            Kind::ReferenceInSection => self.reference_in_section(),
            Kind::Block1 => Shape::Unsigned(1),
            _ => Shape::Uleb128,
        }
    }

    fn section(&self, id: SectionId) -> &'static str {
        section_name(id, self.is_split)
    }
}

/// A section's name, with `.dwo` if it is for a split unit and has such a variant (§7.3.2).
fn section_name(id: SectionId, is_split: bool) -> &'static str {
    match id.dwo_name() {
        Some(name) if is_split => name,
        _ => id.name(),
    }
}

/// Appends the DWARF to the object's sections. Returns the landmarks, if they are needed.
pub fn encode(
    mut dwarf: Dwarf,
    object: &mut Object,
    vocabulary: &Vocabulary,
    needs_landmarks: bool,
    mistakes: &mut Mistakes,
) -> Option<Landmarks> {
    let landmarks = needs_landmarks.then(|| Landmarks::new(&dwarf, object));
    let owners = links::link(&mut dwarf.units, vocabulary);
    let mut unit_of_label = HashMap::new();
    for (index, unit) in dwarf.units.iter().enumerate() {
        unit_of_label.extend(
            unit.entries
                .iter()
                .flatten()
                .filter_map(|entry| match entry {
                    InfoEntry::Label(label) => Some((*label, index)),
                    _ => None,
                }),
        );
    }
    let tables = dwarf.units.iter().map(|unit| UnitTables {
        files: paths::Files::new(unit),
        addresses: tables::Indexed::new(&unit.addresses.entries, Number::key),
        strings: tables::Indexed::new(&unit.string_offsets.entries, Text::clone),
        ranges: lists::Lists::new(&unit.range_lists, object.fragment()),
        locations: lists::Lists::new(&unit.location_lists, object.fragment()),
    });
    let mut encoder = Encoder {
        tables: tables.collect(),
        abbreviations: abbreviations::Tables::new(&dwarf.units, object),
        object,
        vocabulary,
        mistakes,
        units: &dwarf.units,
        unit_of_label,
        strings: HashMap::new(),
        landmarks,
    };
    let contexts = (dwarf.units.iter().zip(owners).enumerate()).map(|(index, (unit, owners))| {
        (
            index,
            Context {
                encoding: unit.encoding,
                is_split: unit.is_split(),
                unit: Some((index, owners)),
            },
        )
    });
    let contexts: Vec<_> = contexts.collect();

    encoder.raw_contents(&dwarf.raw, false);
    // Any unit's DIEs may add to any unit's tables, so the tables are written last.
    contexts
        .iter()
        .for_each(|(index, context)| encoder.stated_lists(*index, context));
    contexts
        .iter()
        .for_each(|(index, context)| encoder.unit(*index, context));
    // Indexed paths add to the string offsets, so their line tables must be written before those.
    let has_indexed_paths = (dwarf.units.iter()).any(|unit| paths::are_indexed(&unit.lines));
    if has_indexed_paths {
        for (index, context) in &contexts {
            encoder.line_table(*index, context);
        }
    }
    for (index, context) in &contexts {
        encoder.list_tables(*index, context);
        encoder.address_table(*index, context);
        encoder.string_offsets_table(*index, context);
        encoder.aranges(*index, context);
        if !has_indexed_paths {
            encoder.line_table(*index, context);
        }
    }
    encoder.abbreviation_tables();
    dwarf
        .frames
        .iter()
        .for_each(|entry| encoder.frame_entry(entry));
    dwarf
        .raw
        .iter()
        .for_each(|contents| encoder.declared_tables(contents));
    encoder.raw_contents(&dwarf.raw, true);
    encoder.landmarks
}

impl Encoder<'_> {
    fn add_to(&mut self, section: &str, contents: Fragment) {
        self.object.section(section).contents.append(contents);
    }

    fn raw_contents(&mut self, all: &[RawContents], is_last: bool) {
        let address_size = self.object.machine.address_size;
        let context = Context::outside_units(Encoding {
            address_size,
            format: gimli::Format::Dwarf32,
            version: 5,
        });
        for raw in all.iter().filter(|raw| raw.is_last == is_last) {
            let mut out = self.object.fragment();
            if let Some(landmarks) = &mut self.landmarks {
                let start = self.object.label("stated");
                out.label(start);
                landmarks.stated_contents.insert(raw.section, start);
            }
            self.instructions(&mut out, &raw.data, &context);
            self.object.sections[raw.section].contents.append(out);
        }
    }
}
