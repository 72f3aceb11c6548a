//! Which variable a name means at a point, and which one perf finds for it.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, ScopeId};
use opdwarf_reader::Point;
use opdwarf_variables::frames::{Frame, frames};
use opdwarf_variables::variable::VariableDie;

use super::unit_code::{ProbeSite, UnitCode};
use crate::judge::perf;

pub type PerfNames<'u, 'a> = HashMap<&'a [u8], Die<'u, 'a>>;

/// One frame whose variables a point can name.
pub struct VisibleFrame<'u, 'a> {
    pub frame: Frame<'u, 'a>,
    /// For a self-inlined copy, the frame of the function around it.
    pub around: OnceCell<Option<Box<Self>>>,
}

impl<'u, 'a> VisibleFrame<'u, 'a> {
    pub fn new(frame: Frame<'u, 'a>) -> Self {
        Self {
            frame,
            around: OnceCell::new(),
        }
    }
}

impl<'u, 'a> UnitCode<'u, 'a> {
    pub fn frames<'c>(&'c self, scope: ScopeId, pc: u64) -> Vec<Frame<'c, 'a>> {
        frames(Point {
            units: self.units,
            unit: self.unit,
            scopes: &self.scopes,
            scope,
            pc,
        })
    }

    /// The site's own frame, then those of the calls that are inlined into it at its address.
    pub fn visible<'c>(&'c self, site: &ProbeSite) -> Vec<Frame<'c, 'a>> {
        let mut inner = self.frames(site.innermost, site.pc);
        let own = inner.iter().position(|frame| frame.scope == site.scope);
        inner.truncate(own.map_or(0, |own| own + 1));
        inner.reverse();
        if inner.is_empty() {
            // An outlined part is no frame of its own, but tracers do not know that.
            inner.extend(self.frames(site.scope, site.pc).into_iter().next());
            if let Some(frame) = inner.first_mut() {
                (frame.scope, frame.function) = (site.scope, self.die(site.scope));
            }
        }
        inner
    }

    /// The unit's variables by name. A definition takes the place of a declaration.
    pub fn globals(&self) -> HashMap<String, VariableDie<'u, 'a>> {
        let mut named = HashMap::new();
        for variable in VariableDie::declared_in(self.units, self.unit.root()) {
            let Some(name) = variable.name() else {
                continue;
            };
            let kept = named.entry(name).or_insert(variable);
            if kept.is_declaration() && !variable.is_declaration() {
                *kept = variable;
            }
        }
        named
    }

    /// The scopes whose children perf searches for a name: `scope`, and those in it that cover `pc`.
    pub fn perf_scopes(&self, scope: ScopeId, pc: u64) -> Vec<Die<'u, 'a>> {
        let mut scopes = vec![self.die(scope)];
        let mut entered = HashSet::from([self.die(scope).key()]);
        for die in self.scopes_at(pc).into_iter().map(|id| self.die(id)) {
            if (die.parent()).is_some_and(|parent| entered.contains(&parent.key())) {
                entered.insert(die.key());
                scopes.push(die);
            }
        }
        scopes
    }

    /// The first child of `parent` that perf's search accepts for each name.
    pub fn perf_names(&self, parent: Die<'u, 'a>) -> PerfNames<'u, 'a> {
        let mut named = HashMap::new();
        for die in variables_in(parent).filter(|&die| perf::is_found_by_name(die)) {
            let own = |(die, _)| crate::attributes::string(die, DW_AT_name);
            if let Some(name) = die.with_origins(self.units).find_map(own) {
                named.entry(name).or_insert(die);
            }
        }
        named
    }
}

fn variables_in<'u, 'a>(parent: Die<'u, 'a>) -> impl Iterator<Item = Die<'u, 'a>> {
    let children = parent.children();
    children.filter_map(|(tag, die)| {
        matches!(tag, DW_TAG_formal_parameter | DW_TAG_variable).then_some(die)
    })
}
