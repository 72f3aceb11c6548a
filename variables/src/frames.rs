//! The frames at an address, and what is in scope in each (DWARF 5 §3.3.8, §3.5).

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use opdwarf_reader::internal::{Die, DieKey, Point, ScopeId, ScopeKind, continues_caller};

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
        let units = self.point.units;
        let (blocks, elsewhere) = self.blocks();
        // Each with its place in the abstract instance, since GCC lists a copy's in reverse.
        let mut places: HashMap<DieKey, usize> = HashMap::new();
        let (mut found, mut declared, mut origins) = (Vec::new(), Vec::new(), HashSet::new());
        for (block, depth) in blocks {
            let own = Variable::declared_in(units, block);
            let origin = self.origin(block, &own);
            found.extend(
                own.into_iter()
                    .map(|it| (it.key(), Variable { depth, ..it })),
            );
            if let Some(origin) = origin.filter(|it| origins.insert(it.key())) {
                for variable in Variable::declared_in(units, origin) {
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
        self.find_misplaced(&mut declared, elsewhere);
        found.append(&mut declared);
        found.retain(|(_, it)| it.role != Role::Variable || !it.is_declaration());
        found.sort_by_key(|(key, it)| {
            let depth = (it.role == Role::Variable).then_some(it.depth);
            (depth, places.get(key).copied().unwrap_or(usize::MAX))
        });
        found.into_iter().map(|(_, variable)| variable).collect()
    }

    /// The function and its blocks that hold the address, each with its depth. Then the other blocks.
    fn blocks(&self) -> (Vec<(Die<'u, 'a>, usize)>, Vec<Die<'u, 'a>>) {
        let Point {
            scopes, pc, unit, ..
        } = self.point;
        let (mut holding, mut others) = (vec![(self.function, 0)], Vec::new());
        let mut next = 0;
        while let Some(&(parent, depth)) = holding.get(next) {
            next += 1;
            for (tag, die) in parent.children() {
                let scope = scopes
                    .list
                    .binary_search_by_key(&die.offset, |it| it.offset)
                    .ok();
                let is_on_path = |id: ScopeId| self.path.binary_search(&id).is_ok();
                // How much deeper its variables are, if they are in scope.
                let step = match (tag, scope) {
                    (gimli::DW_TAG_inlined_subroutine, Some(id)) if is_on_path(id) => Some(1),
                    // One that states no addresses is looked through, as gdb does.
                    (gimli::DW_TAG_lexical_block, Some(id)) if scopes.entries(id).is_empty() => {
                        Some(0)
                    }
                    (gimli::DW_TAG_lexical_block, Some(id)) => {
                        // Where blocks own slots, the lookup has already chosen among them.
                        let by_address =
                            !unit.has_op_masks() && scopes.code(id).any(|it| it.contains(&pc));
                        (by_address || is_on_path(id)).then_some(1)
                    }
                    (gimli::DW_TAG_try_block | gimli::DW_TAG_catch_block, _) => {
                        let ranges = die.range_entries().unwrap_or_default();
                        let mut code = ranges.iter().filter_map(|it| it.code());
                        code.any(|it| it.contains(&pc)).then_some(1)
                    }
                    _ => continue,
                };
                match step {
                    Some(step) => holding.push((die, depth + step)),
                    None => others.push(die),
                }
            }
        }
        (holding, others)
    }

    /// The abstract instance of a function or block. Clang links only a block's variables to it.
    fn origin(&self, block: Die<'u, 'a>, own: &[Variable<'u, 'a>]) -> Option<Die<'u, 'a>> {
        let units = self.point.units;
        let step = |die: &Die<'u, 'a>| {
            die.follow(
                units,
                die.entry().ok()?.attr_value(gimli::DW_AT_abstract_origin)?,
            )
        };
        let last = |die| {
            let origins = std::iter::successors(step(&die), step);
            origins.take(opdwarf_reader::internal::MAX_LINKS).last()
        };
        let is_block = |die: &Die<'u, 'a>| {
            die.entry()
                .is_ok_and(|it| it.tag() == gimli::DW_TAG_lexical_block)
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
        mut blocks: Vec<Die<'u, 'a>>,
    ) {
        let mut wanted: HashMap<_, _> = omitted.iter_mut().map(|(key, it)| (*key, it)).collect();
        while let Some(block) = blocks.pop().filter(|_| !wanted.is_empty()) {
            for variable in Variable::declared_in(self.point.units, block) {
                if let Some(slot) = wanted.get_mut(&variable.key())
                    && let Ok(raw @ Raw::List(_)) = variable.raw()
                    && raw.expression_at(self.point.pc).is_some()
                {
                    (slot.die, slot.is_omitted) = (variable.die, false);
                }
            }
            let inner = block
                .children()
                .filter(|(tag, _)| *tag == gimli::DW_TAG_lexical_block);
            blocks.extend(inner.map(|(_, die)| die));
        }
    }
}
