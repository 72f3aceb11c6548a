//! Turns the decoding layer's addresses into offsets in ELF sections, and back.

use std::collections::{BTreeMap, HashMap};

use opdwarf_dwarf::container::DebugFile;
use opdwarf_dwarf::container::raw::ElfTables;

use crate::anchor::{Anchor, Word};

/// The sections with code. In an object, the decoding layer has given each an address of its own.
pub struct CodeSections {
    /// By ELF index: what turns the value of a symbol there into an address.
    shifts: HashMap<usize, u64>,
    /// By first address: the last address and the ELF index.
    by_address: BTreeMap<u64, (u64, usize)>,
    is_object: bool,
}

impl CodeSections {
    pub fn new(tables: &ElfTables<'_>, file: &DebugFile) -> Self {
        let (mut shifts, mut by_address) = (HashMap::new(), BTreeMap::new());
        for (index, stored) in tables.sections.iter().enumerate() {
            if let Some(section) = file.layout().section(index)
                && section.is_code
            {
                shifts.insert(index, section.address.wrapping_sub(stored.address));
                if section.size > 0 || file.is_object() {
                    by_address.insert(section.address, (section.end(), index));
                }
            }
        }
        Self {
            shifts,
            by_address,
            is_object: file.is_object(),
        }
    }

    /// The address of a symbol that has this value in the section of this ELF index.
    pub fn address(&self, section: usize, value: u64) -> u64 {
        value.wrapping_add(self.shifts.get(&section).copied().unwrap_or(0))
    }

    /// An address as a field holds it. None if an object has no code there, so that no relocation fits.
    pub fn word(&self, address: u64) -> Option<Word> {
        match self.by_address.range(..=address).next_back() {
            Some((start, &(end, index))) if address <= end => {
                Some(Word::from(Anchor::Code(index)).plus(address - start))
            }
            // A linker leaves a plain number for code that it dropped.
            _ => (!self.is_object).then(|| Word::constant(address)),
        }
    }
}
