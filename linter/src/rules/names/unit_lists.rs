//! Which units the lists of a name index name (DWARF 5 §6.1.1.4.2 to §6.1.1.4.4).

use gimli::SectionId;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::name_index::NameIndex;
use opdwarf_dwarf::{Field, address_mask};

use super::name_table::IndexEntry;
use crate::contributions::{names_supplementary, unit_at};

/// What an offset in a list of units leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListedUnit {
    /// The unit with this index.
    Unit(usize),
    /// No unit of the list's kind starts there.
    Nothing,
    /// The linker dropped the unit, or it may lie in the supplementary file.
    Unknown,
}

/// The unit that an entry's DIE lies in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryUnit {
    /// The file's unit with this index, or its split unit if it is a skeleton.
    Local(usize),
    /// A type unit, in the split file of a skeleton.
    Foreign { skeleton: usize, signature: u64 },
}

/// Each offset in an index's lists of compilation units and local type units, with its unit.
pub struct UnitLists {
    pub compile: Vec<(Field, ListedUnit)>,
    pub local: Vec<(Field, ListedUnit)>,
    /// Whether a compilation unit's offset may be one in the supplementary file.
    pub are_ambiguous: bool,
}

impl UnitLists {
    /// `debug_types_units` is each unit of `.debug_types` by its offset, sorted.
    pub fn new(
        index: &NameIndex<'_>,
        units: &Units<'_>,
        debug_types_units: &[(u64, usize)],
    ) -> Self {
        let tombstone = address_mask(index.format.word_size());
        let of_kind = |offset: u64, is_type: bool| {
            unit_at(units, offset)
                .filter(|&unit| units.is_type_unit(unit) == is_type || units.header(unit).is_err())
        };
        // gdb lists the supplementary file's units among the file's own, and does not mark them.
        let are_ambiguous = names_supplementary(units) && !index.has_standard_names();
        let compile = index
            .compile_units
            .iter()
            .map(|field| match of_kind(field.value, false) {
                _ if are_ambiguous => (field, ListedUnit::Unknown),
                found => (field, found.map_or(ListedUnit::Nothing, ListedUnit::Unit)),
            });
        let local = index.local_type_units.iter().map(|field| {
            let debug_types_units = || {
                let position =
                    debug_types_units.binary_search_by_key(&field.value, |&(offset, _)| offset);
                Some(debug_types_units[position.ok()?].1)
            };
            // A linker writes -1 or 0 for a type unit that an earlier object had too.
            if field.value == tombstone || (field.value == 0 && index.start > 0) {
                return (field, ListedUnit::Unknown);
            }
            let found = of_kind(field.value, true).or_else(debug_types_units);
            (field, found.map_or(ListedUnit::Nothing, ListedUnit::Unit))
        });
        Self {
            compile: compile.collect(),
            local: local.collect(),
            are_ambiguous,
        }
    }

    /// The units of `.debug_types`, which gdb lists too.
    pub fn debug_types_units(units: &Units<'_>) -> Vec<(u64, usize)> {
        let of_unit = |unit: usize| match units.start(unit) {
            (SectionId::DebugTypes, offset) => Some((offset as u64, unit)),
            _ => None,
        };
        (0..units.count()).filter_map(of_unit).collect()
    }

    /// The index of each listed unit that the file has.
    pub fn units(&self) -> impl Iterator<Item = usize> {
        self.compile.iter().chain(&self.local).filter_map(unit_of)
    }

    /// The unit that holds an entry's DIE. None if it is unknown, or the entry has a fault that another
    /// rule reports.
    pub fn unit_of_entry(
        &self,
        units: &Units<'_>,
        index: &NameIndex<'_>,
        entry: &IndexEntry,
    ) -> Option<EntryUnit> {
        let compile_unit = || {
            let position = entry
                .compile_unit
                .or((self.compile.len() == 1).then_some(0))?;
            unit_of(self.compile.get(usize::try_from(position).ok()?)?)
        };
        let Some(position) = entry.type_unit else {
            // gdb files the DIEs of a partial unit under a unit that imports it.
            let partial_unit = || {
                let offset = entry.die_offset_is_absolute.then_some(entry.die_offset)??;
                let containing_unit = units
                    .get(units.index_at(usize::try_from(offset).ok()?)?)
                    .ok()?;
                (containing_unit.root().entry()?.tag() == gimli::DW_TAG_partial_unit)
                    .then_some(containing_unit.index)
            };
            return compile_unit().map(|unit| EntryUnit::Local(partial_unit().unwrap_or(unit)));
        };
        let position = usize::try_from(position).ok()?;
        match position.checked_sub(self.local.len()) {
            None => unit_of(&self.local[position]).map(EntryUnit::Local),
            Some(position) => Some(EntryUnit::Foreign {
                skeleton: compile_unit()?,
                signature: index.foreign_type_units.get(position)?.value,
            }),
        }
    }
}

fn unit_of(listed: &(Field, ListedUnit)) -> Option<usize> {
    match listed.1 {
        ListedUnit::Unit(unit) => Some(unit),
        ListedUnit::Nothing | ListedUnit::Unknown => None,
    }
}
