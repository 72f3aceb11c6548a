//! Which units the lists of a name index name (DWARF 5 §6.1.1.4.2 to §6.1.1.4.4).

use gimli::SectionId;
use opdwarf_dwarf::address_mask;
use opdwarf_dwarf::meaning::Units;

use super::index::{Index, Item};
use super::pool::IndexEntry;
use crate::contributions::{names_supplementary, unit_at};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    Unit(usize),
    /// No unit of the list's kind starts there.
    Nothing,
    /// The linker dropped it, or it may lie in the supplementary file.
    Unknown,
}

/// The unit that an entry's DIE lies in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    /// One of this file's, or its split unit if it is a skeleton.
    Local(usize),
    /// A type unit, in the split file of a skeleton.
    Foreign { skeleton: usize, signature: u64 },
}

pub struct UnitLists {
    pub compile: Vec<(Item, Listed)>,
    pub local: Vec<(Item, Listed)>,
    /// An offset may be one in the supplementary file.
    pub are_ambiguous: bool,
}

impl UnitLists {
    /// `in_types` is each unit of `.debug_types` by its offset, sorted.
    pub fn new(index: &Index<'_>, units: &Units<'_>, in_types: &[(u64, usize)]) -> Self {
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
            .map(|item| match of_kind(item.value, false) {
                _ if are_ambiguous => (item, Listed::Unknown),
                found => (item, found.map_or(Listed::Nothing, Listed::Unit)),
            });
        let local = index.local_type_units.iter().map(|item| {
            let in_types = || {
                let place = in_types.binary_search_by_key(&item.value, |unit| unit.0);
                Some(in_types[place.ok()?].1)
            };
            // A linker writes -1 or 0 for a type unit that an earlier object had too.
            if item.value == tombstone || (item.value == 0 && index.start > 0) {
                return (item, Listed::Unknown);
            }
            let found = of_kind(item.value, true).or_else(in_types);
            (item, found.map_or(Listed::Nothing, Listed::Unit))
        });
        Self {
            compile: compile.collect(),
            local: local.collect(),
            are_ambiguous,
        }
    }

    /// The units of `.debug_types`, which gdb lists too.
    pub fn in_types(units: &Units<'_>) -> Vec<(u64, usize)> {
        let of_unit = |unit: usize| match units.start(unit) {
            (SectionId::DebugTypes, offset) => Some((offset as u64, unit)),
            _ => None,
        };
        (0..units.count()).filter_map(of_unit).collect()
    }

    /// The units that were found.
    pub fn units(&self) -> impl Iterator<Item = usize> {
        self.compile.iter().chain(&self.local).filter_map(unit_of)
    }

    /// None where another rule has something to say, or the unit is unknown.
    pub fn home(&self, units: &Units<'_>, index: &Index<'_>, entry: &IndexEntry) -> Option<Home> {
        let compile_unit = || {
            let place = entry
                .compile_unit
                .or((self.compile.len() == 1).then_some(0))?;
            unit_of(self.compile.get(usize::try_from(place).ok()?)?)
        };
        let Some(place) = entry.type_unit else {
            // gdb files the DIEs of a partial unit under a unit that imports it.
            let partial_unit = || {
                let offset = entry.die_offset.filter(|_| entry.die_offset_is_absolute)?;
                let holder = units
                    .get(units.index_at(usize::try_from(offset).ok()?)?)
                    .ok()?;
                (holder.root().entry()?.tag() == gimli::DW_TAG_partial_unit).then_some(holder.index)
            };
            return compile_unit().map(|unit| Home::Local(partial_unit().unwrap_or(unit)));
        };
        let place = usize::try_from(place).ok()?;
        match place.checked_sub(self.local.len()) {
            None => unit_of(&self.local[place]).map(Home::Local),
            Some(place) => Some(Home::Foreign {
                skeleton: compile_unit()?,
                signature: index.foreign_type_units.get(place)?.value,
            }),
        }
    }
}

fn unit_of(listed: &(Item, Listed)) -> Option<usize> {
    match listed.1 {
        Listed::Unit(unit) => Some(unit),
        Listed::Nothing | Listed::Unknown => None,
    }
}
