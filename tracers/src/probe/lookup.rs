//! Which variable a name means at a point, and which one perf finds for it.

use gimli::constants::*;
use opdwarf_reader::internal::{Die, Point, ScopeId};
use opdwarf_variables::internal::{Frame, Variable, frames};

use super::spots::{Code, Spot};
use crate::judge::perf;

impl<'u, 'a> Code<'u, 'a> {
    pub fn frames<'c>(&'c self, scope: ScopeId, pc: u64) -> Vec<Frame<'c, 'a>> {
        frames(Point {
            units: self.units,
            unit: self.unit,
            scopes: &self.scopes,
            scope,
            pc,
        })
    }

    /// The spot's own frame, then those of the calls that are inlined into it at its address.
    pub fn visible<'c>(&'c self, spot: &Spot) -> Vec<Frame<'c, 'a>> {
        let mut inner = self.frames(spot.innermost, spot.pc);
        let own = inner.iter().position(|it| it.scope == spot.scope);
        inner.truncate(own.map_or(0, |own| own + 1));
        inner.reverse();
        if inner.is_empty() {
            // An outlined part is no frame of its own, but tracers do not know that.
            inner.extend(self.frames(spot.scope, spot.pc).into_iter().next());
            if let Some(frame) = inner.first_mut() {
                (frame.scope, frame.function) = (spot.scope, self.die(spot.scope));
            }
        }
        inner
    }

    /// The unit's variable of this name: its definition, if the unit has one.
    pub fn global(&self, name: &str) -> Option<Variable<'u, 'a>> {
        let all = Variable::declared_in(self.units, self.unit.root()).into_iter();
        let named = all.filter(|it| it.name().as_deref() == Some(name));
        named.min_by_key(Variable::is_declaration)
    }

    /// perf takes the first DIE of the name that has a location, from the outside in, and else the
    /// unit's. So an outer variable hides an inner one.
    pub fn found_by_perf(&self, scope: ScopeId, pc: u64, name: &str) -> Option<Die<'u, 'a>> {
        let is_it = |tag: DwTag, die: Die<'u, 'a>| {
            let own = |(die, _)| crate::judge::string(die, DW_AT_name);
            matches!(tag, DW_TAG_formal_parameter | DW_TAG_variable)
                && die.with_origins(self.units).find_map(own) == Some(name.as_bytes())
                && perf::is_found_by_name(die)
        };
        let mut open = vec![self.die(scope).children()];
        while let Some(children) = open.last_mut() {
            match children.next() {
                None => _ = open.pop(),
                Some((tag, die)) if is_it(tag, die) => return Some(die),
                Some((_, die)) => {
                    let id = (self.scopes.list).binary_search_by_key(&die.offset, |it| it.offset);
                    if id.is_ok_and(|id| self.covers(id, pc)) {
                        open.push(die.children());
                    }
                }
            }
        }
        let mut globals = self.unit.root().children();
        globals.find(|&(tag, die)| is_it(tag, die)).map(|it| it.1)
    }
}
