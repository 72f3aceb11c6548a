//! Indexes what a function or block declares, so that a query does not read all of its children.

use std::collections::HashMap;
use std::sync::Arc;

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::{Die, DieKey, ScopeId, Units};
use opdwarf_reader::Point;

use crate::cache::{Cache, DieId};
use crate::raw::LocationIndex;
use crate::variable::Variable;

/// The blocks and inlined copies directly inside one scope.
struct Children<'u, 'a> {
    /// In the order of their offsets.
    dies: Vec<Die<'u, 'a>>,
    /// The indexes of the lexical blocks that state no addresses.
    without_ranges: Vec<usize>,
    /// The indexes of the other blocks.
    by_address: Intervals<usize>,
}

/// The variables of nested blocks, by the abstract variable that each is a copy of.
type ByOrigin<'u, 'a> = HashMap<DieKey, Vec<Variable<'u, 'a>>>;

/// What has been read of the scopes and variables of one file.
#[derive(Default)]
pub struct ScopeCache<'u, 'a> {
    children: Cache<DieId, Children<'u, 'a>>,
    declared: Cache<DieId, Vec<Variable<'u, 'a>>>,
    nested: Cache<DieId, ByOrigin<'u, 'a>>,
    locations: Cache<(DieId, bool), Result<LocationIndex<'u, 'a>, String>>,
}

impl<'u, 'a> ScopeCache<'u, 'a> {
    pub(crate) fn declared_in(
        &self,
        units: &'u Units<'a>,
        parent: Die<'u, 'a>,
    ) -> Arc<Vec<Variable<'u, 'a>>> {
        (self.declared).get(DieId::of(parent), || Variable::declared_in(units, parent))
    }

    /// The variable's locations, or why they cannot be read.
    pub(crate) fn locations(
        &self,
        variable: &Variable<'u, 'a>,
    ) -> Arc<Result<LocationIndex<'u, 'a>, String>> {
        let key = (DieId::of(variable.die), variable.is_omitted);
        self.locations.get(key, || match variable.raw() {
            Ok(raw) => Ok(LocationIndex::new(raw)),
            Err(damage) => Err(damage.to_string()),
        })
    }

    /// The children of `parent` whose variables are in scope at the point, each with how much
    /// deeper those variables are. `path` is the sorted scopes that the lookup went through.
    pub(crate) fn children_in_scope(
        &self,
        point: Point<'u, 'a>,
        parent: Die<'u, 'a>,
        path: &[ScopeId],
    ) -> Vec<(Die<'u, 'a>, usize)> {
        let children = (self.children).get(DieId::of(parent), || Children::read(point, parent));
        let offset_of = |id: &ScopeId| point.scopes.list[*id].offset;
        let next_on_path = path.get(path.partition_point(|id| offset_of(id) <= parent.offset));
        let on_path = next_on_path.and_then(|id| {
            let dies = &children.dies;
            dies.binary_search_by_key(&offset_of(id), |die| die.offset)
                .ok()
        });
        let with_ranges = children.by_address.at(point.pc).into_iter().chain(on_path);
        // A block that states no addresses is looked through, as gdb does.
        let mut found: Vec<(usize, usize)> = (children.without_ranges.iter())
            .map(|&index| (index, 0))
            .chain(with_ranges.map(|index| (index, 1)))
            .collect();
        found.sort_unstable();
        found.dedup_by_key(|(index, _)| *index);
        let with_die = |(index, step): (usize, usize)| (children.dies[index], step);
        found.into_iter().map(with_die).collect()
    }

    /// The variables of all lexical blocks inside `parent`, at any depth.
    pub(crate) fn nested_in(
        &self,
        units: &'u Units<'a>,
        parent: Die<'u, 'a>,
    ) -> Arc<ByOrigin<'u, 'a>> {
        self.nested.get(DieId::of(parent), || {
            let blocks_in = |die: Die<'u, 'a>| {
                let children = die.children();
                children.filter_map(|(tag, die)| is_block(tag).then_some(die))
            };
            let mut by_origin = ByOrigin::new();
            let mut blocks: Vec<_> = blocks_in(parent).collect();
            while let Some(block) = blocks.pop() {
                for variable in Variable::declared_in(units, block) {
                    by_origin.entry(variable.key()).or_default().push(variable);
                }
                blocks.extend(blocks_in(block));
            }
            by_origin
        })
    }
}

/// Whether it is a scope within a function's own code (DWARF 5 §3.5, §3.8).
pub fn is_block(tag: gimli::DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_lexical_block | gimli::DW_TAG_try_block | gimli::DW_TAG_catch_block
    )
}

impl<'u, 'a> Children<'u, 'a> {
    fn read(point: Point<'u, 'a>, parent: Die<'u, 'a>) -> Self {
        let Point { scopes, unit, .. } = point;
        let (mut dies, mut without_ranges, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for (tag, die) in parent.children() {
            let index = dies.len();
            let scope = (scopes.list).binary_search_by_key(&die.offset, |scope| scope.offset);
            match (tag, scope) {
                // An outlined part continues its caller's frame, if the lookup went through it.
                (gimli::DW_TAG_inlined_subroutine, Ok(_)) => {}
                (gimli::DW_TAG_lexical_block, Ok(id)) if scopes.entries(id).is_empty() => {
                    without_ranges.push(index);
                }
                // Where blocks own slots, the lookup has already chosen among them.
                (gimli::DW_TAG_lexical_block, Ok(_)) if unit.has_op_masks() => {}
                (gimli::DW_TAG_lexical_block, Ok(id)) => {
                    ranges.extend(scopes.code(id).map(|range| (range, index)));
                }
                (gimli::DW_TAG_try_block | gimli::DW_TAG_catch_block, _) => {
                    let entries = die.range_entries().unwrap_or_default();
                    ranges.extend(
                        entries
                            .iter()
                            .filter_map(|entry| Some((entry.code()?, index))),
                    );
                }
                _ => continue,
            }
            dies.push(die);
        }
        Self {
            dies,
            without_ranges,
            by_address: Intervals::new(ranges),
        }
    }
}
