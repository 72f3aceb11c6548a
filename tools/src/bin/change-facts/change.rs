//! One changed fact, and the collection of all that a file allows.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::value::Value;

use crate::build::Build;

/// A number that is stored in a section of a little-endian file.
#[derive(Clone)]
pub struct Stored {
    pub section: &'static str,
    pub place: Range<usize>,
    pub is_leb128: bool,
}

impl Stored {
    pub fn fixed(section: &'static str, place: Range<usize>) -> Self {
        Self {
            section,
            place,
            is_leb128: false,
        }
    }

    /// Where an attribute's number is stored. For an indexed address that is in `.debug_addr`.
    pub fn of(unit: &Unit<'_>, value: Value<'_>) -> Self {
        if value.form == gimli::DW_FORM_addrx {
            return Self::indexed_address(unit, value.number);
        }
        Self {
            section: ".debug_info",
            place: value.offset..value.offset + value.bytes.len(),
            is_leb128: value.form == gimli::DW_FORM_udata,
        }
    }

    pub fn indexed_address(unit: &Unit<'_>, index: u64) -> Self {
        let start = unit.indexed_address_offset(index);
        Self::fixed(
            ".debug_addr",
            start..start + usize::from(unit.address_size()),
        )
    }

    /// The bytes of another number in the same room. None if it does not fit.
    fn encode(&self, number: u64) -> Option<Vec<u8>> {
        let (size, bits) = (self.place.len(), if self.is_leb128 { 7 } else { 8 });
        if !(1..=8).contains(&size) || u128::from(number) >> (size * bits) != 0 {
            return None;
        }
        let byte = |index: usize| match (number >> (index * bits)) as u8 {
            byte if !self.is_leb128 => byte,
            byte if index + 1 < size => byte | 0x80,
            byte => byte,
        };
        Some((0..size).map(byte).collect())
    }
}

pub struct Change {
    file_offset: usize,
    bytes: Vec<u8>,
    /// Whether something else in the file then says otherwise. This is decided from the unchanged
    /// file and from llvm-objdump, and never by dwlint.
    pub contradicts: bool,
    pub description: String,
}

impl Change {
    pub fn applied_to(&self, file: &[u8]) -> Vec<u8> {
        let mut copy = file.to_vec();
        copy[self.file_offset..][..self.bytes.len()].copy_from_slice(&self.bytes);
        copy
    }
}

pub struct Changes<'b> {
    pub build: &'b Build,
    seed: u64,
    draws: u64,
    by_kind: BTreeMap<&'static str, Vec<Change>>,
}

/// A hash with fixed keys draws the same changes on every run.
fn hash(seed: u64, number: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, number))
}

impl<'b> Changes<'b> {
    pub fn new(build: &'b Build, seed: u64) -> Self {
        Self {
            build,
            seed,
            draws: 0,
            by_kind: BTreeMap::new(),
        }
    }

    /// One of these at random.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.draws += 1;
        let index = (hash(self.seed, self.draws) as usize).checked_rem(choices.len())?;
        Some(choices[index].clone())
    }

    /// A number that is 1, 2, 4 or 8 steps above or below this one.
    pub fn near(&mut self, number: u64, step: u64) -> u64 {
        let steps = self.pick(&[-8, -4, -2, -1, 1, 2, 4, 8]).unwrap_or(1);
        number.wrapping_add_signed(steps * step as i64)
    }

    /// Adds the change of a stored number, unless the new one does not fit or is the same.
    pub fn add(
        &mut self,
        kind: &'static str,
        stored: &Stored,
        number: u64,
        contradicts: bool,
    ) -> Option<()> {
        let (start, _, section) = self.build.section(stored.section)?;
        let (old, bytes) = (section.get(stored.place.clone())?, stored.encode(number)?);
        if old != bytes {
            let description = format!(
                "{}+{:#x}: {old:x?} to {bytes:x?}",
                stored.section, stored.place.start
            );
            let file_offset = start + stored.place.start;
            self.by_kind.entry(kind).or_default().push(Change {
                file_offset,
                bytes,
                contradicts,
                description,
            });
        }
        Some(())
    }

    /// The changes of each kind, in a random order.
    pub fn shuffled(mut self) -> BTreeMap<&'static str, Vec<Change>> {
        for changes in self.by_kind.values_mut() {
            changes.sort_by_key(|change| hash(self.seed, change.file_offset as u64));
        }
        self.by_kind
    }
}
