//! Finds the units, DIEs and values of a file, each with the place of its bytes.
//!
//! gimli's readers are no use here: they hide sizes and forms, and stop at the first fault.

mod abbreviations;
mod entries;
mod units;

use std::collections::HashMap;
use std::ops::Range;

use gimli::{Encoding, Format, SectionId};
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::container::raw::{Base, RawFile};
use opdwarf_dwarf::tables::operands::{Instructions, Operand};
use opdwarf_vocabulary::Kind;

pub use entries::{Entries, Entry, Value};
pub use units::Unit;

/// A debug section's index, and an offset in it.
pub type Place = (usize, usize);

/// An address: an offset from what a relocation names, or else the number itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub Option<Base>, pub u64);

impl Address {
    /// Whether a symbol with this value names code that starts there. ARM marks Thumb code in the lowest bit.
    pub fn names(&self, start: &Self) -> bool {
        self.0 == start.0 && [self.1, self.1 & !1].contains(&start.1)
    }

    pub fn plus(&self, bytes: u64) -> Self {
        Self(self.0.clone(), self.1.wrapping_add(bytes))
    }
}

pub struct Input<'f> {
    pub file: &'f RawFile<'f>,
    /// In the order of their sections and offsets.
    pub units: Vec<Unit>,
    /// Where the units stop, in each section that has them.
    pub ends_of_units: Vec<Place>,
    by_name: HashMap<&'f str, usize>,
    /// The first type unit with each signature.
    by_signature: HashMap<u64, usize>,
    abbreviations: abbreviations::Cache,
}

/// What starts with an initial length (§7.4).
pub struct Contribution<'f> {
    pub start: usize,
    pub end: usize,
    pub format: Format,
    /// After the length.
    pub cursor: Instructions<'f>,
}

impl<'f> Input<'f> {
    pub fn new(file: &'f RawFile<'f>) -> Self {
        let mut by_name: HashMap<&str, usize> = file
            .debug
            .iter()
            .map(|section| &*section.name)
            .zip(0..)
            .collect();
        // In a package, only its index says whose each part of a section is (§7.3.5).
        if by_name.contains_key(".debug_cu_index") || by_name.contains_key(".debug_tu_index") {
            by_name.retain(|name, _| !name.ends_with(".dwo"));
        }
        let mut input = Self {
            file,
            units: Vec::new(),
            ends_of_units: Vec::new(),
            by_name,
            by_signature: HashMap::new(),
            abbreviations: Default::default(),
        };
        input.list_units();
        input
    }

    pub fn section(&self, id: SectionId, is_split: bool) -> Option<usize> {
        self.by_name
            .get(if is_split { id.dwo_name()? } else { id.name() })
            .copied()
    }

    pub fn bytes(&self, section: usize) -> &'f [u8] {
        &self.file.debug[section].bytes
    }

    pub fn cursor(
        &self,
        section: usize,
        place: Range<usize>,
        encoding: Encoding,
    ) -> Instructions<'f> {
        Instructions::new(
            Slice::new(self.bytes(section), self.file.endian),
            place,
            encoding,
        )
    }

    /// For a table that no unit claims.
    pub fn default_encoding(&self) -> Encoding {
        Encoding {
            version: 5,
            format: Format::Dwarf32,
            address_size: self.file.address_size,
        }
    }

    /// The length and the format at `start`, and where they end.
    fn initial_length(&self, section: usize, start: usize) -> Option<(usize, Format, usize)> {
        let mut cursor = self.cursor(section, start..usize::MAX, self.default_encoding());
        let (length, format) = match cursor.operand(Kind::Unsigned(4))?.value {
            0xffff_ffff => (cursor.operand(Kind::Unsigned(8))?.value, Format::Dwarf64),
            length => (length, Format::Dwarf32),
        };
        Some((usize::try_from(length).ok()?, format, cursor.offset()))
    }

    /// None if it runs past the section's end.
    pub fn contribution(
        &self,
        section: usize,
        start: usize,
        address_size: u8,
    ) -> Option<Contribution<'f>> {
        let (length, format, body) = self.initial_length(section, start)?;
        let end = body
            .checked_add(length)
            .filter(|&end| end <= self.bytes(section).len())?;
        Some(Contribution {
            start,
            end,
            format,
            cursor: self.cursor(
                section,
                body..end,
                Encoding {
                    version: 5,
                    format,
                    address_size,
                },
            ),
        })
    }

    pub fn address(&self, section: usize, operand: &Operand) -> Address {
        let relocation = self.file.debug[section]
            .relocations
            .get(&operand.place.start);
        let base = relocation.filter(|(size, _)| usize::from(*size) == operand.place.len());
        Address(base.map(|(_, base)| base.clone()), operand.value as u64)
    }

    pub fn string(&self, section: usize, offset: i128) -> Option<&'f [u8]> {
        let rest = self.bytes(section).get(usize::try_from(offset).ok()?..)?;
        Some(std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_bytes())
    }

    /// Entry `index` of the table that starts at `base`.
    pub fn indexed(
        &self,
        (section, base): Place,
        index: i128,
        kind: Kind,
        encoding: Encoding,
    ) -> Option<Operand> {
        let size = if kind == Kind::Address {
            encoding.address_size
        } else {
            encoding.format.word_size()
        };
        let start = base.checked_add(usize::try_from(index * i128::from(size)).ok()?)?;
        self.cursor(section, start..usize::MAX, encoding)
            .operand(kind)
    }
}

/// An unsigned number of this many bytes.
pub fn unsigned(cursor: &mut Instructions<'_>, size: u8) -> Option<u64> {
    Some(cursor.operand(Kind::Unsigned(size))?.value as u64)
}
