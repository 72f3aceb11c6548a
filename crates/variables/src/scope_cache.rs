//! Indexes what a function or block declares, so that a query does not read all of its children.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::{Die, DieKey, RangeEntry, ScopeId, ScopeIndex, Units};
use opdwarf_reader::Point;

use crate::cache::{Cache, DieId, ListKey};
use crate::description::LocationIndex;
use crate::frame_base::FrameBase;
use crate::variable::{Role, VariableDie};

/// The blocks and inlined copies directly inside one scope.
struct ChildScopes<'u, 'a> {
    /// In the order of their offsets.
    dies: Vec<Die<'u, 'a>>,
    /// The indexes of the lexical blocks that state no addresses.
    without_ranges: Vec<usize>,
    /// The other lexical blocks.
    with_ranges: ScopeIndex,
    /// The indexes of the try and catch blocks, which are not among a unit's scopes. Those that share
    /// a range list form one group.
    handler_groups: Vec<Vec<usize>>,
    /// The indexes of those groups.
    handlers: Intervals<usize>,
}

/// The variables of nested blocks, by the abstract variable that each is a copy of.
type ByOrigin<'u, 'a> = HashMap<DieKey, Vec<VariableDie<'u, 'a>>>;

/// Identifies some blocks of one frame, each with its depth.
pub(crate) type BlockIds = Vec<(DieId, usize)>;

/// A function's own parameters, in the order of their declarations.
pub struct Parameters<'u, 'a> {
    /// Every parameter, including those that only the abstract instance lists.
    pub list: Vec<VariableDie<'u, 'a>>,
    /// Indexes in `list`, by each parameter's own DIE and by its abstract origin.
    indexes: HashMap<DieKey, usize>,
}

impl<'u, 'a> Parameters<'u, 'a> {
    pub(crate) fn new(list: Vec<VariableDie<'u, 'a>>) -> Self {
        let origins = list.iter().map(VariableDie::key).zip(0..);
        let own = list.iter().map(|parameter| parameter.die.key()).zip(0..);
        Self {
            indexes: origins.chain(own).collect(),
            list,
        }
    }

    /// How many parameters come before this variable. All do, if it is not one of them.
    pub fn count_before(&self, variable: &VariableDie<'_, '_>) -> usize {
        let index = self
            .indexes
            .get(&variable.die.key())
            .or_else(|| self.indexes.get(&variable.key()));
        match index {
            Some(&index) if variable.role == Role::Parameter && variable.depth == 0 => index,
            _ => self.list.len(),
        }
    }
}

/// Which of a scope's variables a query is about.
#[derive(Clone, Copy)]
pub(crate) enum Selection<'n> {
    All,
    Parameters,
    Named(&'n str),
}

/// The parameters and variables among one DIE's children.
pub(crate) struct DeclaredVariables<'u, 'a> {
    pub all: Vec<VariableDie<'u, 'a>>,
    parameters: OnceLock<Vec<VariableDie<'u, 'a>>>,
    by_name: OnceLock<HashMap<String, Vec<VariableDie<'u, 'a>>>>,
}

impl<'u, 'a> DeclaredVariables<'u, 'a> {
    /// After the first call, the time does not grow with the number of other variables.
    pub fn select(&self, selection: Selection<'_>) -> &[VariableDie<'u, 'a>] {
        match selection {
            Selection::All => &self.all,
            Selection::Parameters => self.parameters.get_or_init(|| {
                Vec::from_iter(
                    self.all
                        .iter()
                        .copied()
                        .filter(|variable| variable.role == Role::Parameter),
                )
            }),
            Selection::Named(name) => {
                let by_name = self.by_name.get_or_init(|| {
                    let mut by_name = HashMap::<_, Vec<_>>::new();
                    for variable in &self.all {
                        if let Some(name) = variable.name() {
                            by_name.entry(name).or_default().push(*variable);
                        }
                    }
                    by_name
                });
                by_name.get(name).map_or(&[], Vec::as_slice)
            }
        }
    }
}

/// What has been read of the scopes and variables of one file. Threads can share it.
#[derive(Default)]
pub struct ScopeCache<'u, 'a> {
    children: Cache<DieId, ChildScopes<'u, 'a>>,
    declared: Cache<DieId, DeclaredVariables<'u, 'a>>,
    frame_bases: Cache<DieId, FrameBase<'u, 'a>>,
    /// See `Frame::parameters`.
    pub(crate) parameters: Cache<BlockIds, Parameters<'u, 'a>>,
    /// See `Frame::first_variables`.
    pub(crate) first_variables: Cache<BlockIds, Vec<VariableDie<'u, 'a>>>,
    nested: Cache<DieId, ByOrigin<'u, 'a>>,
    locations: Cache<(DieId, bool), Result<LocationIndex<'u, 'a>, String>>,
    lists: Cache<ListKey, Result<LocationIndex<'u, 'a>, String>>,
}

impl<'u, 'a> ScopeCache<'u, 'a> {
    pub(crate) fn declared_in(
        &self,
        units: &'u Units<'a>,
        parent: Die<'u, 'a>,
    ) -> Arc<DeclaredVariables<'u, 'a>> {
        self.declared.get(DieId::of(parent), || DeclaredVariables {
            all: VariableDie::declared_in(units, parent),
            parameters: OnceLock::new(),
            by_name: OnceLock::new(),
        })
    }

    /// The entry address and frame base of an out-of-line function.
    pub fn frame_base(
        &self,
        units: &'u Units<'a>,
        subprogram: Die<'u, 'a>,
    ) -> Arc<FrameBase<'u, 'a>> {
        self.frame_bases
            .get(DieId::of(subprogram), || FrameBase::new(units, subprogram))
    }

    /// The variable's locations, or why they cannot be read.
    pub fn locations(
        &self,
        variable: &VariableDie<'u, 'a>,
    ) -> Arc<Result<LocationIndex<'u, 'a>, String>> {
        if let Some(key) = variable.list_key() {
            return self.lists.get(key, || variable.location_index());
        }
        let key = (DieId::of(variable.die), variable.is_omitted);
        self.locations.get(key, || variable.location_index())
    }

    /// The children of `parent` whose variables are in scope at the point, each with how much
    /// deeper those variables are. `path` is the sorted scopes that the lookup went through.
    pub(crate) fn children_in_scope(
        &self,
        point: Point<'u, 'a>,
        parent: Die<'u, 'a>,
        path: &[ScopeId],
    ) -> Vec<(Die<'u, 'a>, usize)> {
        let children = (self.children).get(DieId::of(parent), || ChildScopes::read(point, parent));
        let offset_of = |id: &ScopeId| point.scopes.list[*id].offset;
        let next_on_path = path.get(path.partition_point(|id| offset_of(id) <= parent.offset));
        let index_of = |id: &ScopeId| {
            let dies = &children.dies;
            dies.binary_search_by_key(&offset_of(id), |die| die.offset)
                .ok()
        };
        let blocks = children.with_ranges.scopes_at(point.pc);
        let with_ranges = blocks.iter().chain(next_on_path).filter_map(index_of);
        let groups = children.handlers.at(point.pc).into_iter();
        let handlers = groups.flat_map(|group| &children.handler_groups[group]);
        let with_ranges = with_ranges.chain(handlers.copied());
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
                for variable in VariableDie::declared_in(units, block) {
                    by_origin.entry(variable.key()).or_default().push(variable);
                }
                blocks.extend(blocks_in(block));
            }
            by_origin
        })
    }
}

/// Whether a DIE with this tag is a lexical, try or catch block (DWARF 5 §3.5, §3.8).
pub fn is_block(tag: gimli::DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_lexical_block | gimli::DW_TAG_try_block | gimli::DW_TAG_catch_block
    )
}

impl<'u, 'a> ChildScopes<'u, 'a> {
    fn read(point: Point<'u, 'a>, parent: Die<'u, 'a>) -> Self {
        let Point { scopes, unit, .. } = point;
        let (mut dies, mut without_ranges) = (Vec::new(), Vec::new());
        let (mut with_ranges, mut handlers) = (Vec::new(), Vec::new());
        let (mut handler_groups, mut by_range_list) = (Vec::new(), HashMap::new());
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
                (gimli::DW_TAG_lexical_block, Ok(id)) => with_ranges.push(id),
                (gimli::DW_TAG_try_block | gimli::DW_TAG_catch_block, _) => {
                    let new_group = handler_groups.len();
                    let group = ListKey::of(die, gimli::DW_AT_ranges).map_or(new_group, |key| {
                        *by_range_list.entry(key).or_insert(new_group)
                    });
                    if group == new_group {
                        let entries = die.range_entries().unwrap_or_default();
                        let code = entries.iter().filter_map(RangeEntry::code);
                        handlers.extend(code.map(|range| (range, group)));
                        handler_groups.push(Vec::new());
                    }
                    handler_groups[group].push(index);
                }
                _ => continue,
            }
            dies.push(die);
        }
        Self {
            dies,
            without_ranges,
            with_ranges: ScopeIndex::new(scopes, with_ranges, RangeEntry::code),
            handler_groups,
            handlers: Intervals::new(handlers),
        }
    }
}
