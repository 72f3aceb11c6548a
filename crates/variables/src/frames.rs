//! The frames at an address, and what is in scope in each (DWARF 5 §3.3.8, §3.5).

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::meaning::{Die, DieKey, Entry, ScopeId, ScopeKind, continues_caller};
use opdwarf_reader::Point;

use crate::cache::DieId;
use crate::description::LocationDescription;
use crate::scope_cache::{BlockIds, Parameters, ScopeCache, Selection};
use crate::variable::{Role, VariableDie};

/// An out-of-line function or an inlined copy, at one address.
#[derive(Clone)]
pub struct Frame<'u, 'a> {
    /// The address, and the innermost scope there.
    pub point: Point<'u, 'a>,
    /// The frame's subprogram or inlined copy.
    pub scope: ScopeId,
    /// The DIE of `scope`.
    pub function: Die<'u, 'a>,
    /// The out-of-line function around the frame, which has the frame base.
    pub subprogram: Die<'u, 'a>,
    /// The frame's blocks and outlined parts that lie around the point's scope. Sorted.
    path: Vec<ScopeId>,
}

/// The frames at a point, one for each function of its chain, innermost first.
pub fn frames<'u, 'a>(point: Point<'u, 'a>) -> Vec<Frame<'u, 'a>> {
    let Point {
        units,
        unit,
        scopes,
        ..
    } = point;
    let die = |id: ScopeId| unit.die(scopes.list[id].offset);
    let Some(subprogram) = scopes.calls(point.scope).last() else {
        return Vec::new();
    };
    let (mut frames, mut path) = (Vec::new(), Vec::new());
    let outer = |&id: &ScopeId| {
        if id == subprogram {
            None
        } else {
            scopes.list[id].parent()
        }
    };
    for id in std::iter::successors(Some(point.scope), outer) {
        if scopes.list[id].kind == ScopeKind::Block || continues_caller(units, unit, scopes, id) {
            path.push(id);
            continue;
        }
        path.reverse();
        frames.push(Frame {
            point,
            scope: id,
            function: die(id),
            subprogram: die(subprogram),
            path: std::mem::take(&mut path),
        });
    }
    frames
}

impl<'u, 'a> Frame<'u, 'a> {
    /// The type that the frame's function returns.
    pub fn return_type(&self) -> Type<'u, 'a> {
        Type::returned_by(self.point.units, self.function)
    }

    /// The variable that a name means here: that of the innermost block, and there the first.
    pub fn variable_named(
        &self,
        name: &str,
        cache: &ScopeCache<'u, 'a>,
    ) -> Option<VariableDie<'u, 'a>> {
        let named = self.select(&self.blocks(cache), Selection::Named(name), cache);
        named
            .into_iter()
            .rev()
            .max_by_key(|variable| variable.depth)
    }

    /// The function's own parameters, without those that lexical blocks declare.
    pub fn parameters(&self, cache: &ScopeCache<'u, 'a>) -> Arc<Parameters<'u, 'a>> {
        // Only the blocks that have parameters tell one address of the function from another.
        let mut blocks = self.blocks(cache);
        blocks.retain(|&(block, depth)| {
            let declared = cache.declared_in(self.point.units, block);
            depth == 0 || !declared.select(Selection::Parameters).is_empty()
        });
        cache.parameters.get(ids(&blocks), || {
            let mut list = self.parameters_in_scope(cache);
            list.retain(|parameter| parameter.depth == 0);
            Parameters::new(list)
        })
    }

    /// The parameters among [`variables`](Self::variables), found without reading the others.
    pub fn parameters_in_scope(&self, cache: &ScopeCache<'u, 'a>) -> Vec<VariableDie<'u, 'a>> {
        let blocks = self.blocks(cache);
        let mut parameters = self.select(&blocks, Selection::Parameters, cache);
        // A `DW_TAG_variable` can stand for a parameter of the abstract instance, and then replaces it.
        let mut by_name = HashMap::new();
        parameters.retain(|parameter| {
            let Some(name) = parameter.name() else {
                return true;
            };
            let namesakes = by_name.entry(name).or_insert_with_key(|name| {
                let named = self.select(&blocks, Selection::Named(name), cache);
                HashSet::<DieKey>::from_iter(named.iter().map(|variable| variable.die.key()))
            });
            namesakes.contains(&parameter.die.key())
        });
        parameters
    }

    /// The parameters in the order of their declarations, then the variables from the outermost
    /// block inwards.
    pub fn variables(&self, cache: &ScopeCache<'u, 'a>) -> Vec<VariableDie<'u, 'a>> {
        self.select(&self.blocks(cache), Selection::All, cache)
    }

    /// The start of [`variables`](Self::variables), for a message that lists some names. Inner
    /// blocks are left out once the outer ones declare hundreds of variables.
    pub fn first_variables(&self, cache: &ScopeCache<'u, 'a>) -> Arc<Vec<VariableDie<'u, 'a>>> {
        const ENOUGH: usize = 256;
        let (mut blocks, mut count) = (self.blocks(cache), 0);
        blocks.retain(|&(block, _)| {
            let is_needed = count < ENOUGH;
            let own = cache.declared_in(self.point.units, block);
            let origin = self.origin(block, &own.all);
            let inherited = origin.map_or(0, |origin| {
                cache.declared_in(self.point.units, origin).all.len()
            });
            count += own.all.len().max(inherited);
            is_needed
        });
        cache
            .first_variables
            .get(ids(&blocks), || self.select(&blocks, Selection::All, cache))
    }

    /// Merges the selected variables of these blocks with those of their abstract instances.
    fn select(
        &self,
        blocks: &[(Die<'u, 'a>, usize)],
        selection: Selection<'_>,
        cache: &ScopeCache<'u, 'a>,
    ) -> Vec<VariableDie<'u, 'a>> {
        let units = self.point.units;
        // Each variable's position in the abstract instance, since GCC lists a copy's in reverse.
        let mut positions: HashMap<DieKey, usize> = HashMap::new();
        let (mut found, mut omitted, mut origins) = (Vec::new(), Vec::new(), HashSet::new());
        for &(block, depth) in blocks {
            let own = cache.declared_in(units, block);
            for &variable in own.select(selection) {
                found.push((variable.key(), VariableDie { depth, ..variable }));
            }
            if let Some(origin) = self.origin(block, &own.all)
                && origins.insert(origin.key())
            {
                for &variable in cache.declared_in(units, origin).select(selection) {
                    let (key, position) = (variable.key(), positions.len());
                    positions.entry(key).or_insert(position);
                    omitted.push((
                        key,
                        VariableDie {
                            depth,
                            is_omitted: true,
                            ..variable
                        },
                    ));
                }
            }
        }
        if !omitted.is_empty() {
            let mut present: HashSet<DieKey> = found.iter().map(|(key, _)| *key).collect();
            // Go and Clang can describe a copy's variable afresh, with no link to the abstract one.
            let name_and_depth =
                |variable: &VariableDie<'u, 'a>| Some((variable.name()?, variable.depth));
            let unlinked: HashSet<_> = (found.iter())
                .filter(|(key, _)| !positions.contains_key(key))
                .filter_map(|(_, variable)| name_and_depth(variable))
                .collect();
            omitted.retain(|(key, variable)| {
                let is_described_afresh =
                    || name_and_depth(variable).is_some_and(|name| unlinked.contains(&name));
                present.insert(*key) && (unlinked.is_empty() || !is_described_afresh())
            });
        }
        self.find_misplaced(&mut omitted, cache);
        found.append(&mut omitted);
        found.retain(|(_, variable)| {
            variable.role != Role::Variable
                || (!variable.is_declaration() && self.is_visible(variable, cache))
        });
        found.sort_by_key(|(key, variable)| {
            let depth = (variable.role == Role::Variable).then_some(variable.depth);
            (depth, positions.get(key).copied().unwrap_or(usize::MAX))
        });
        found.into_iter().map(|(_, variable)| variable).collect()
    }

    /// Whether a variable's name is in scope, by its `DW_AT_start_scope` (§3.9). With op masks a scope
    /// covers bundles that other scopes lead, and the attribute only keeps a location out of those.
    fn is_visible(&self, variable: &VariableDie<'u, 'a>, cache: &ScopeCache<'u, 'a>) -> bool {
        let is_limited = |entry: Entry<'_, '_>| entry.has(gimli::DW_AT_start_scope);
        if self.point.unit.has_op_masks() || !variable.die.entry().is_some_and(is_limited) {
            return true;
        }
        match &*cache.locations(variable) {
            Ok(index) => index.holds_at(self.point.pc),
            Err(_) => true,
        }
    }

    /// The function and those of its blocks that cover the address, each with its depth, outermost
    /// first.
    fn blocks(&self, cache: &ScopeCache<'u, 'a>) -> Vec<(Die<'u, 'a>, usize)> {
        let mut holding = vec![(self.function, 0)];
        let mut next = 0;
        while let Some(&(parent, depth)) = holding.get(next) {
            next += 1;
            let children = cache.children_in_scope(self.point, parent, &self.path);
            holding.extend(children.into_iter().map(|(die, step)| (die, depth + step)));
        }
        holding
    }

    /// The abstract instance of a function or block. Clang links only a block's variables to it.
    fn origin(&self, block: Die<'u, 'a>, own: &[VariableDie<'u, 'a>]) -> Option<Die<'u, 'a>> {
        let units = self.point.units;
        let step = |die: &Die<'u, 'a>| {
            die.follow(units, die.entry()?.value(gimli::DW_AT_abstract_origin)?)
        };
        let last = |die| {
            let origins = std::iter::successors(step(&die), step);
            origins.take(opdwarf_dwarf::meaning::MAX_LINKS).last()
        };
        let is_block = |die: &Die<'u, 'a>| {
            die.entry()
                .is_some_and(|entry| entry.tag() == gimli::DW_TAG_lexical_block)
        };
        last(block).or_else(|| {
            if !is_block(&block) {
                return None;
            }
            last(own.first()?.die)?.parent().filter(is_block)
        })
    }

    /// Replaces omitted variables with their DIEs from other blocks, if those have a location here. GCC
    /// can put a copy's parameter in a block that does not cover all the addresses of its location
    /// list.
    fn find_misplaced(
        &self,
        omitted: &mut [(DieKey, VariableDie<'u, 'a>)],
        cache: &ScopeCache<'u, 'a>,
    ) {
        if omitted.is_empty() {
            return;
        }
        let Point {
            units,
            unit,
            scopes,
            pc,
            ..
        } = self.point;
        let has_location = |variable: &&VariableDie<'u, 'a>| match &*cache.locations(variable) {
            Ok(index) => {
                matches!(index.description, LocationDescription::List(_))
                    && index.expression_at(pc).is_some()
            }
            Err(_) => false,
        };
        let outlined_parts = (self.path.iter().map(|&id| &scopes.list[id]))
            .filter(|scope| scope.kind == ScopeKind::Inlined)
            .map(|scope| unit.die(scope.offset));
        for parent in [self.function].into_iter().chain(outlined_parts) {
            let nested = cache.nested_in(units, parent);
            for (key, variable) in &mut *omitted {
                if let Some(copy) = nested.get(key).into_iter().flatten().find(has_location) {
                    (variable.die, variable.is_omitted) = (copy.die, false);
                }
            }
        }
    }
}

fn ids(blocks: &[(Die<'_, '_>, usize)]) -> BlockIds {
    Vec::from_iter(
        blocks
            .iter()
            .map(|&(block, depth)| (DieId::of(block), depth)),
    )
}
