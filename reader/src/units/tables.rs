//! What lookups keep of one unit. Each table but the scopes is built when it is first needed.

use std::sync::OnceLock;

use opdwarf_dwarf::meaning::{LineIndex, LineTable, RangeEntry, Scopes, Unit, Units};

use super::definitions::{Definitions, SourceStarts};
use super::entry_index::{EntryIndex, Selection};
use super::owners::Covering;
use super::view_index::ViewIndex;

/// Its methods take the unit that it was built for, which is the skeleton if the unit is split.
pub(super) struct UnitTables<'a> {
    pub scopes: Scopes<'a>,
    entries: EntryIndex,
    line_index: OnceLock<LineIndex>,
    /// Only views and listings need all rows.
    line_table: OnceLock<Box<LineTable>>,
    scope_bounds: OnceLock<Vec<u64>>,
    views: OnceLock<Box<ViewIndex>>,
    definitions: OnceLock<Box<Definitions>>,
    source_starts: OnceLock<SourceStarts>,
    /// For a skeleton: the index of its file in `Units::split_files`, and its split unit.
    split: Option<Box<(usize, Unit<'a>)>>,
    /// For a skeleton without a split unit: why there is none.
    pub unread_split_unit: Option<String>,
}

impl<'a> UnitTables<'a> {
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let (mut split, mut unread_split_unit, mut scopes) = (None, None, None);
        if let Some((file_index, skeleton)) = units.split_file_of(unit) {
            let file = &units.split_files()[file_index];
            match file.pair(skeleton) {
                Ok((units, unit)) => {
                    scopes = Some(Scopes::parse_for_lookups(units, &unit));
                    split = Some(Box::new((file_index, unit)));
                }
                Err(why) => {
                    unread_split_unit = Some(format!(
                        "inlined calls are in the split file `{}`, which is not read: {why}",
                        file.name()
                    ));
                }
            }
        }
        // With `-fsplit-dwarf-inlining`, a skeleton has scopes of its own to fall back on.
        let scopes = scopes.unwrap_or_else(|| Scopes::parse_for_lookups(units, unit));
        Self {
            entries: EntryIndex::new(&scopes, Selection::default()),
            scopes,
            line_index: OnceLock::new(),
            line_table: OnceLock::new(),
            scope_bounds: OnceLock::new(),
            views: OnceLock::new(),
            definitions: OnceLock::new(),
            source_starts: OnceLock::new(),
            split,
            unread_split_unit,
        }
    }

    /// The unit that has the DIEs, after all the units of its file.
    pub fn unit_with_dies<'s>(
        &'s self,
        units: &'s Units<'a>,
        unit: &'s Unit<'a>,
    ) -> (&'s Units<'a>, &'s Unit<'a>) {
        if let Some((file_index, split_unit)) = self.split.as_deref()
            && let Ok(split_units) = units.split_files()[*file_index].units()
        {
            return (split_units, split_unit);
        }
        (units, unit)
    }

    /// The scopes whose ranges hold an address.
    pub fn covering(&self, address: u64) -> Covering {
        Covering::at(&self.scopes, &self.entries, address)
    }

    pub fn line_index(&self, unit: &Unit<'a>) -> &LineIndex {
        self.line_index
            .get_or_init(|| LineIndex::new(unit, &self.scopes))
    }

    pub fn line_table(&self, unit: &Unit<'a>) -> &LineTable {
        self.line_table
            .get_or_init(|| Box::new(LineTable::parse(unit, &self.scopes)))
    }

    /// Each address at which a range of a scope starts or ends. Sorted.
    pub fn scope_bounds(&self) -> &[u64] {
        self.scope_bounds.get_or_init(|| {
            let ranges = self.scopes.entries.iter().filter_map(RangeEntry::code);
            let mut bounds = Vec::from_iter(ranges.flat_map(|range| [range.start, range.end]));
            bounds.sort_unstable();
            bounds.dedup();
            bounds
        })
    }

    pub fn view_index(&self, units: &Units<'a>, unit: &Unit<'a>) -> &ViewIndex {
        let (_, unit) = self.unit_with_dies(units, unit);
        self.views
            .get_or_init(|| Box::new(ViewIndex::new(unit, &self.scopes)))
    }

    pub fn source_starts(&self, units: &Units<'a>, unit: &Unit<'a>) -> &SourceStarts {
        let (units, unit) = self.unit_with_dies(units, unit);
        self.source_starts
            .get_or_init(|| SourceStarts::new(units, unit))
    }

    pub fn definitions(&self, units: &Units<'a>, unit: &Unit<'a>) -> &Definitions {
        let (units, unit) = self.unit_with_dies(units, unit);
        self.definitions
            .get_or_init(|| Box::new(Definitions::new(units, unit)))
    }
}
