//! What the rules on name indexes know of the index that they check.

use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_dwarf::tables::name_index::NameIndex;

use super::budget::WorkBudget;
use super::name_table::{IndexEntry, NameTable};
use super::unit_lists::UnitLists;
use crate::file_context::FileContext;
use crate::tree::Tree;

/// One name index, with its lists of units, its names and their entries.
pub struct IndexContext<'w, 'a> {
    pub file: &'w FileContext<'w, 'a>,
    pub index: &'w NameIndex<'a>,
    pub lists: &'w UnitLists,
    pub table: &'w NameTable<'a>,
    pub budget: &'w WorkBudget,
}

/// A unit's DIEs, with the entries that name them.
pub struct IndexedUnit<'u, 'a> {
    /// The index among the file's own units of this unit, or of its skeleton if it is a split unit.
    pub listed: usize,
    pub units: &'u Units<'a>,
    pub unit: &'u Unit<'a>,
    pub tree: &'u Tree<'u, 'a>,
    pub entries: Vec<&'u IndexEntry>,
}

impl IndexedUnit<'_, '_> {
    /// The offset in the unit that an entry names.
    pub fn die_offset(&self, entry: &IndexEntry) -> Option<u64> {
        let start = if entry.die_offset_is_absolute {
            self.unit.header.start
        } else {
            0
        };
        Some(entry.die_offset?.wrapping_sub(start as u64))
    }
}
