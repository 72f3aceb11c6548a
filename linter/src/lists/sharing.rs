//! Bounds the work on a location list that many units share, each of which would read it anew.

use gimli::constants::*;
use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_vocabulary::Class;

use crate::file_context::{FileAnalysis, FileContext};

/// The most lists that may share one tail, since each of them reads it again. GCC shares a tail among
/// the scopes that nest at an address.
pub const MAX_SHARERS: usize = 64;

/// The start of every unit's location lists, sorted. Each is the memory address of the list's first
/// byte, which keeps different sections and the contributions of a package apart. Finding them takes a
/// walk over every unit, so only a unit whose lists are far larger than itself asks for them.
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
    /// The offset at which to stop reading the list at `start`: the start of the first later list that
    /// would exceed `MAX_SHARERS`. No byte is then read more than `MAX_SHARERS` times.
    pub fn limit(&self, unit: &Unit<'_>, start: usize) -> usize {
        let base = section_address(unit);
        let first = self.0.partition_point(|&other| other < base + start);
        self.0
            .get(first + MAX_SHARERS + 1)
            .map_or(usize::MAX, |address| address - base)
    }
}
