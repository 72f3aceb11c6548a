//! The frames at an address, and what is in scope in each (DWARF 5 §3.3.8, §3.5).

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use opdwarf_dwarf::meaning::{Die, DieKey, ScopeId, ScopeKind, continues_caller};
use opdwarf_reader::Point;

use crate::blocks::ScopeCache;
use crate::cfi::Cfi;
use crate::context::Context;
use crate::raw::Raw;
use crate::types::Type;
use crate::variable::{Role, Variable};

#[derive(Clone)]
pub struct Frame<'u, 'a> {
    pub point: Point<'u, 'a>,
    /// The frame's subprogram or inlined copy.
    pub scope: ScopeId,
    pub function: Die<'u, 'a>,
    /// The real function around it, which has the frame base.
    pub subprogram: Die<'u, 'a>,
    /// The frame's blocks and outlined parts that lie around the point's scope. Sorted.
    path: Vec<ScopeId>,
    parameter_places: OnceLock<HashMap<DieKey, usize>>,
}

/// Innermost first, one for each frame of the chain.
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
    let outer = |&id: &ScopeId| scopes.list[id].parent().filter(|_| id != subprogram);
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
            parameter_places: OnceLock::new(),
        });
    }
    frames
}

impl<'u, 'a> Frame<'u, 'a> {
    pub fn return_type(&self) -> Type<'u, 'a> {
        Type::returned_by(self.point.units, self.function)
    }

    /// It is the same for every frame of a point.
    pub fn context(&self, cfi: &Cfi<'a>) -> Context {
        Context::new(self.point.units, self.subprogram, self.point.pc, cfi)
    }

    /// The innermost of each name, and among those the first.
    pub fn variables_by_name(&self) -> HashMap<String, Variable<'u, 'a>> {
        let mut named = HashMap::new();
        for variable in self.variables() {
            let Some(name) = variable.name() else {
                continue;
            };
            let kept = named.entry(name).or_insert(variable);
            if variable.depth > kept.depth {
                *kept = variable;
            }
        }
        named
    }

    /// The function's own parameters, as they are declared.
    pub fn parameters(&self) -> impl Iterator<Item = Variable<'u, 'a>> {
        (self.variables().into_iter()).filter(|it| it.role == Role::Parameter && it.depth == 0)
    }

    /// How many parameters come before this one. All of them come before what is no parameter.
    pub fn parameters_before(&self, die: Die<'_, '_>) -> usize {
        let read = || self.parameters().map(|it| it.die.key()).zip(0..).collect();
        let places = self.parameter_places.get_or_init(read);
        places.get(&die.key()).copied().unwrap_or(places.len())
    }

    /// The parameters as they are declared, then the variables from the outermost block inwards.
    pub fn variables(&self) -> Vec<Variable<'u, 'a>> {
        self.variables_with(&ScopeCache::default())
    }

    /// As `variables`, for a caller that asks about many addresses of a function.
    pub fn variables_with(&self, cache: &ScopeCache<'u, 'a>) -> Vec<Variable<'u, 'a>> {
        let units = self.point.units;
        // Each with its place in the abstract instance, since GCC lists a copy's in reverse.
        let mut places: HashMap<DieKey, usize> = HashMap::new();
        let (mut found, mut declared, mut origins) = (Vec::new(), Vec::new(), HashSet::new());
        for (block, depth) in self.blocks(cache) {
            let own = cache.declared_in(units, block);
            let origin = self.origin(block, &own);
            found.extend(
                own.iter()
                    .map(|&variable| (variable.key(), Variable { depth, ..variable })),
            );
            if let Some(origin) = origin.filter(|it| origins.insert(it.key())) {
                for &variable in cache.declared_in(units, origin).iter() {
                    let (key, place) = (variable.key(), places.len());
                    places.entry(key).or_insert(place);
                    declared.push((
                        key,
                        Variable {
                            depth,
                            is_omitted: true,
                            ..variable
                        },
                    ));
                }
            }
        }
        let mut present: HashSet<DieKey> = found.iter().map(|(key, _)| *key).collect();
        // Go and Clang can describe a copy's variable afresh, with no link to the abstract one.
        let unlinked = found
            .iter()
            .filter(|(key, _)| !declared.is_empty() && !places.contains_key(key));
        let names: HashSet<_> = unlinked
            .filter_map(|(_, it)| Some((it.name()?, it.depth)))
            .collect();
        declared.retain(|(key, it)| {
            present.insert(*key)
                && (names.is_empty()
                    || it
                        .name()
                        .is_none_or(|name| !names.contains(&(name, it.depth))))
        });
        self.find_misplaced(&mut declared, cache);
        found.append(&mut declared);
        found.retain(|(_, it)| it.role != Role::Variable || !it.is_declaration());
        found.sort_by_key(|(key, it)| {
            let depth = (it.role == Role::Variable).then_some(it.depth);
            (depth, places.get(key).copied().unwrap_or(usize::MAX))
        });
        found.into_iter().map(|(_, variable)| variable).collect()
    }

    /// The function and its blocks that hold the address, each with its depth.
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
    fn origin(&self, block: Die<'u, 'a>, own: &[Variable<'u, 'a>]) -> Option<Die<'u, 'a>> {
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
                .is_some_and(|it| it.tag() == gimli::DW_TAG_lexical_block)
        };
        last(block).or_else(|| {
            let variable = own.first().filter(|_| is_block(&block))?;
            last(variable.die)?.parent().filter(is_block)
        })
    }

    /// GCC can put a copy's parameter in a block that leaves the address out. Its list still counts.
    fn find_misplaced(
        &self,
        omitted: &mut [(DieKey, Variable<'u, 'a>)],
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
        let has_location = |variable: &&Variable<'u, 'a>| match &*cache.locations(variable) {
            Ok(index) => matches!(index.raw, Raw::List(_)) && index.expression_at(pc).is_some(),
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
