//! A file's debug sections and the list of its units.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{Encoding, Format, SectionId};
use opdwarf_dwarf::container::raw::RawFile;
use opdwarf_dwarf::tables::abbreviations::Abbreviations;
use opdwarf_dwarf::tables::operands::{Instructions, Operand};
use opdwarf_dwarf::tables::unit_header::UnitHeader;
use opdwarf_dwarf::{Cursor, Slice};
use opdwarf_vocabulary::{Extensions, Vocabulary};

use super::address::{Address, SectionOffset};
use super::unit::Unit;

/// The DWARF of the file that is dumped. A `section` is an index in `file.debug`.
pub struct Input<'f> {
    pub file: &'f RawFile<'f>,
    /// The encodings that proposals declare.
    pub extensions: Arc<Extensions>,
    /// The units, in the order of their sections and offsets.
    pub units: Vec<Unit>,
    /// The offset past the last unit, for each section that can have units.
    pub ends_of_units: Vec<SectionOffset>,
    sections_by_name: HashMap<&'f str, usize>,
    /// The index of the first type unit with each signature.
    pub(super) units_by_signature: HashMap<u64, usize>,
    /// The abbreviation tables that have been read, since units may share one.
    pub(super) abbreviations: RefCell<HashMap<(SectionOffset, Encoding), Rc<Abbreviations>>>,
}

impl<'f> Input<'f> {
    /// Reads the units' headers. Their DIEs are read when they are needed.
    pub fn new(file: &'f RawFile<'f>, vocabulary: &Vocabulary) -> Self {
        let names = file.debug.iter().map(|section| section.name.as_str());
        let mut sections_by_name: HashMap<&str, usize> = names.zip(0..).collect();
        // In a package, only its index says which unit owns each part of a section (§7.3.5).
        let indexes = [".debug_cu_index", ".debug_tu_index"];
        if indexes
            .iter()
            .any(|index| sections_by_name.contains_key(index))
        {
            sections_by_name.retain(|name, _| !name.ends_with(".dwo"));
        }
        let mut input = Self {
            file,
            extensions: Arc::clone(vocabulary.extensions()),
            units: Vec::new(),
            ends_of_units: Vec::new(),
            sections_by_name,
            units_by_signature: HashMap::new(),
            abbreviations: RefCell::default(),
        };
        for is_split in [false, true] {
            input.add_units(SectionId::DebugInfo, is_split);
            input.add_units(SectionId::DebugTypes, is_split);
        }
        input
    }

    fn add_units(&mut self, id: SectionId, is_split: bool) {
        let Some(section) = self.section(id, is_split) else {
            return;
        };
        let mut start = 0;
        while let Ok(header) =
            UnitHeader::read(self.slice(section), id, start, Some(&self.extensions))
        {
            let unit = Unit::new(
                header,
                self.units.len(),
                section,
                is_split,
                self.file.address_size,
            );
            // The producer puts a unit in the section that its type and version imply.
            let is_misplaced = id == SectionId::DebugTypes && unit.encoding.version >= 5;
            if is_misplaced || unit.is_split() != is_split {
                break;
            }
            if header.is_type_unit()
                && let Some(signature) = header.id
            {
                self.units_by_signature
                    .entry(signature)
                    .or_insert(unit.index);
            }
            start = unit.end;
            self.units.push(unit);
        }
        self.ends_of_units.push((section, start));
    }

    /// The unit that contains this offset.
    pub fn unit_at(&self, (section, offset): SectionOffset) -> Option<&Unit> {
        let order = |section: usize| {
            let mut sections = self.ends_of_units.iter();
            sections.position(|(known, _)| *known == section)
        };
        let after = self
            .units
            .partition_point(|unit| (order(unit.section), unit.start) <= (order(section), offset));
        let unit = self.units[..after].last()?;
        (unit.section == section && offset < unit.end).then_some(unit)
    }

    /// The section of this kind, or with `is_split` the one whose name ends in `.dwo`.
    pub fn section(&self, id: SectionId, is_split: bool) -> Option<usize> {
        self.section_named(if is_split { id.dwo_name()? } else { id.name() })
    }

    /// The debug section of this name.
    pub fn section_named(&self, name: &str) -> Option<usize> {
        self.sections_by_name.get(name).copied()
    }

    /// The sections of this kind, split or not.
    pub fn sections(&self, id: SectionId) -> impl Iterator<Item = usize> {
        [false, true]
            .into_iter()
            .filter_map(move |is_split| self.section(id, is_split))
    }

    /// Whether the section is of this kind, split or not.
    pub fn is_section(&self, section: usize, id: SectionId) -> bool {
        self.sections(id).any(|known| known == section)
    }

    /// Whether the section's name ends in `.dwo`.
    pub fn is_dwo(&self, section: usize) -> bool {
        self.file.debug[section].name.ends_with(".dwo")
    }

    /// A section's contents.
    pub fn bytes(&self, section: usize) -> &'f [u8] {
        &self.file.debug[section].bytes
    }

    /// A section's contents with the file's byte order.
    pub fn slice(&self, section: usize) -> Slice<'f> {
        Slice::new(self.bytes(section), self.file.endian)
    }

    /// A reader of the opcodes and operands in this part of a section.
    pub fn cursor(
        &self,
        section: usize,
        place: Range<usize>,
        encoding: Encoding,
    ) -> Instructions<'f> {
        Instructions::new(self.slice(section), place, encoding)
    }

    /// The encoding for a table that belongs to no unit.
    pub fn default_encoding(&self) -> Encoding {
        Encoding {
            version: 5,
            format: Format::Dwarf32,
            address_size: self.file.address_size,
        }
    }

    /// What the relocation of exactly these bytes counts from, with the value that they hold.
    pub fn relocated(&self, section: usize, place: &Range<usize>, value: u64) -> Address {
        let relocation = self.file.debug[section].relocations.get(&place.start);
        let relocation = relocation.filter(|(size, _)| usize::from(*size) == place.len());
        Address(relocation.map(|(_, base)| base.clone()), value)
    }

    /// An operand as an address, with the base of its relocation.
    pub fn address(&self, section: usize, operand: &Operand) -> Address {
        self.relocated(section, &operand.place, operand.value as u64)
    }

    /// The string at this offset, without its NUL.
    pub fn string(&self, (section, offset): SectionOffset) -> Option<&'f [u8]> {
        Cursor::at(self.slice(section), offset).read_string().ok()
    }
}
