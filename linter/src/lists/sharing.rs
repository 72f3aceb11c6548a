//! Bounds the work on a location list that many units share, each of which would read it anew.

use gimli::constants::*;
use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_vocabulary::Class;

use crate::file_context::{FileAnalysis, FileContext};

/// Each sharer reads a list's tail anew. GCC shares one among the scopes that nest at an address.
pub const MAX_SHARERS: usize = 64;

/// Where each unit's location lists start, by the address of the byte, which tells apart the
/// sections and the parts of a package. Sorted. Only a unit whose lists are far larger than itself
/// asks for these, since finding them takes a walk over every unit.
pub struct LocationListStarts(Vec<usize>);

fn section_address(unit: &Unit<'_>) -> usize {
    unit.section(ListKind::Locations.section(unit.version()))
        .as_ptr()
        .addr()
}

impl FileAnalysis for LocationListStarts {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut all = Vec::new();
        for unit in (0..file.units.count()).filter_map(|index| file.units.open(index).ok()) {
            let may_be_list = |name: DwAt| {
                file.vocabulary
                    .classes(name.0)
                    .is_some_and(|classes| classes.has(Class::Loclist))
            };
            let values = unit.entries().flatten().flat_map(|die| die.values());
            let lists = values.filter(|value| {
                value.is(Class::Loclist, unit.version()) && may_be_list(value.name)
            });
            let mut starts = Vec::from_iter(
                lists.filter_map(|value| unit.list_start(ListKind::Locations, value).ok()?),
            );
            starts.sort_unstable();
            starts.dedup();
            all.extend(
                starts
                    .into_iter()
                    .map(|start| start.saturating_add(section_address(&unit))),
            );
        }
        all.sort_unstable();
        Self(all)
    }
}

impl LocationListStarts {
    /// The offset at which a unit stops reading the list at `start`: that of the list which would be
    /// one too many to share its tail. No byte is then read more than `MAX_SHARERS` times.
    pub fn limit(&self, unit: &Unit<'_>, start: usize) -> usize {
        let base = section_address(unit);
        let first = self.0.partition_point(|&other| other < base + start);
        self.0
            .get(first + MAX_SHARERS + 1)
            .map_or(usize::MAX, |address| address - base)
    }
}
