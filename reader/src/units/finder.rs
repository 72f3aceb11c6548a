//! Finds the units that describe an address.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use opdwarf_dwarf::container::DebugFile;
use opdwarf_dwarf::meaning::{Unit, Units};
use opdwarf_dwarf::{Damage, Intervals};

use super::definitions::Definitions;
use super::lookup::UnitLookup;
use super::names::NameCache;
use super::tables::UnitTables;
use crate::coverage::{self, Coverage};

/// A file's units, with three indexes by address. Each index is built only if the cheaper ones fail.
pub(crate) struct UnitFinder<'a> {
    pub units: Units<'a>,
    pub names: NameCache<'a>,
    by_aranges: Coverage,
    /// The units that `.debug_aranges` leaves out.
    unlisted: Vec<usize>,
    /// The ranges that the first DIEs of those units state.
    by_roots: OnceLock<Coverage>,
    /// The code of every unit, and the first damage that may hide some.
    by_units: OnceLock<(Intervals<usize>, Option<Damage>)>,
    /// By the unit's index.
    tables: Vec<OnceLock<Box<UnitTables<'a>>>>,
}

impl<'a> UnitFinder<'a> {
    pub fn new(file: &'a DebugFile) -> Self {
        let units = Units::new(file);
        let (by_aranges, unlisted) = coverage::from_aranges(&units);
        Self {
            names: NameCache::default(),
            by_aranges,
            unlisted,
            by_roots: OnceLock::new(),
            by_units: OnceLock::new(),
            tables: (0..units.count()).map(|_| OnceLock::new()).collect(),
            units,
        }
    }

    /// Looks `pc` up in the first unit that describes it. Functions that were folded into that code may
    /// be in other units.
    pub fn lookup(&self, pc: u64) -> Result<Option<UnitLookup<'_, 'a>>, Damage> {
        let mut damage = self.units.unapplied_relocation().cloned();
        if let Some(lookup) = self.best_lookup(&self.by_aranges.kept, pc, &mut damage) {
            return Ok(Some(lookup));
        }
        // A unit with only rows here must give way to one that has scopes but states no ranges.
        let lookup = self.best_lookup(&self.by_roots().kept, pc, &mut None);
        if let Some(lookup) = lookup.filter(UnitLookup::has_scopes) {
            return Ok(Some(lookup));
        }
        let (index, unread) = self
            .by_units
            .get_or_init(|| coverage::from_units(&self.units));
        if let Some(lookup) = self.best_lookup(index, pc, &mut damage) {
            return Ok(Some(lookup));
        }
        // What could not be read may have covered the address.
        damage.or(unread.clone()).map_or(Ok(None), Err)
    }

    /// Looks `pc` up in the unit with this index.
    pub fn lookup_in(&self, index: usize, pc: u64) -> Result<UnitLookup<'_, 'a>, Damage> {
        let (unit, tables) = self.tables(index)?;
        Ok(UnitLookup::new(&self.units, unit, tables, &self.names, pc))
    }

    /// The units that say that they have code at `pc`.
    pub fn units_at(&self, pc: u64) -> Vec<usize> {
        let mut units = self.by_aranges.kept.at(pc);
        units.extend(self.by_roots().kept.at(pc));
        units
    }

    /// The units from which the linker dropped a range that may have had one of these sizes.
    pub fn units_with_dropped_code(&self, sizes: &[u64]) -> BTreeSet<usize> {
        let mut units = BTreeSet::new();
        for coverage in [&self.by_aranges, self.by_roots()] {
            for &size in sizes.iter().chain(&[0]) {
                units.extend(coverage.dropped_of_size(size));
            }
        }
        units
    }

    /// Whether the linker dropped a range of any unit.
    pub fn has_dropped_code(&self) -> bool {
        !(self.by_aranges.dropped.is_empty() && self.by_roots().dropped.is_empty())
    }

    /// The functions that a unit defines. None for a skeleton, and for a unit that does not decode.
    pub fn definitions_in(&self, index: usize) -> Option<&Definitions> {
        let (unit, tables) = self.tables(index).ok()?;
        (unit.dwo_name.is_none()).then(|| tables.definitions(&self.units, unit))
    }

    fn by_roots(&self) -> &Coverage {
        let read = || coverage::from_roots(&self.units, &self.unlisted);
        self.by_roots.get_or_init(read)
    }

    fn tables(&self, index: usize) -> Result<(&Unit<'a>, &UnitTables<'a>), Damage> {
        let unit = self.units.get(index)?;
        let parse = || Box::new(UnitTables::parse(&self.units, unit));
        Ok((unit, self.tables[index].get_or_init(parse)))
    }

    /// Of the units that `index` has at `pc`, the first with scopes there, or else the first with rows.
    /// `damage` gets the first damage that may have hidden either.
    fn best_lookup(
        &self,
        index: &Intervals<usize>,
        pc: u64,
        damage: &mut Option<Damage>,
    ) -> Option<UnitLookup<'_, 'a>> {
        let mut rows_only = None;
        for unit in index.at(pc) {
            match self.lookup_in(unit, pc) {
                Ok(lookup) if lookup.has_scopes() => return Some(lookup),
                Ok(lookup) if lookup.has_rows() => rows_only = rows_only.or(Some(lookup)),
                Ok(lookup) => *damage = damage.take().or(lookup.damage().cloned()),
                Err(error) => *damage = damage.take().or(Some(error)),
            }
        }
        rows_only
    }
}
