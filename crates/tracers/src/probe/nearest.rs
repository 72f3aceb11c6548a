//! The search for the nearest instruction at which a tracer reads a variable rightly.

use std::ops::Range;
use std::rc::Rc;

use gimli::DwOp;
use opdwarf_dwarf::meaning::ScopeId;
use opdwarf_variables::cache::DieId;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::expression::Expression;

use super::answer::Nearest;
use super::candidates::{Candidates, MAX_TRIED};
use super::lookup::VisibleFrame;
use super::place;
use super::point::{PointState, Prober};
use crate::Tracer;
use crate::attributes::producer_has;
use crate::judge::{ProbedVariable, perf, systemtap};
use crate::kernel::ObstacleKind;
use crate::verdict::Outcome;

impl<'p, 'a> Prober<'p, 'a> {
    pub(super) fn nearest(
        &self,
        shared: &PointState<'_, 'p, 'a>,
        tracer: Tracer,
        probed: &ProbedVariable<'_, 'p, 'a>,
        locals: &VisibleFrame<'p, 'a>,
    ) -> Option<Nearest> {
        let (code, pc) = (self.code, shared.site.pc);
        if (probed.access.fault(tracer)).is_some_and(|fault| fault.outcome.is_failure()) {
            return None;
        }
        let addresses = match tracer {
            Tracer::Perf | Tracer::Systemtap => {
                let block = self.block_of(probed);
                let key = (tracer, DieId::of(probed.variable.die), block);
                self.candidates
                    .get(key, || self.find_candidates(tracer, probed, block))
                    .around(pc)
            }
            Tracer::Bpftrace | Tracer::Btf => Vec::from_iter(code.entry(probed.frame.scope)),
        };
        self.nearest_of(shared, tracer, probed, addresses)
            .or_else(|| {
                // The middle of a function is no call, so what is meant is the entry of the one around it.
                let around = locals.around.get_or_init(|| {
                    let scope = locals.frame.scope;
                    let outer = self.same_function_around(scope)?;
                    if !code.is_called_at_declaration(scope) {
                        return None;
                    }
                    let frame = code.frames(outer, pc).into_iter().next()?;
                    Some(Box::new(VisibleFrame::new(frame)))
                });
                let around = around.as_ref()?;
                let (frame, variable) = (
                    &around.frame,
                    around
                        .frame
                        .variable_named(&probed.access.path.variable, &self.cache)?,
                );
                let outer = ProbedVariable::new(
                    probed.target,
                    &self.cache,
                    frame,
                    variable,
                    probed.access.clone(),
                );
                self.nearest_of(shared, tracer, &outer, vec![code.entry(frame.scope)?])
            })
    }

    fn nearest_of(
        &self,
        shared: &PointState<'_, 'p, 'a>,
        tracer: Tracer,
        probed: &ProbedVariable<'_, 'p, 'a>,
        mut addresses: Vec<u64>,
    ) -> Option<Nearest> {
        let (pc, target) = (shared.site.pc, self.events.target);
        addresses.sort_unstable_by_key(|&address| (address.abs_diff(pc), address < pc));
        addresses.dedup();
        let (found, obstacles) = addresses.into_iter().take(MAX_TRIED).find_map(|address| {
            let at_pc = probed.at(address);
            if self.verdict(tracer, &at_pc).outcome != Outcome::Usable {
                return None;
            }
            if tracer == Tracer::Systemtap && !self.systemtap_sees(probed, address) {
                return None;
            }
            let obstacles = place::obstacles(self.events, address, address);
            if (obstacles.iter()).any(|obstacle| obstacle.kind == ObstacleKind::Patched) {
                return None;
            }
            let outcome = place::by_kernel(target, tracer, &obstacles).outcome;
            matches!(outcome, Outcome::Usable | Outcome::Unknown).then_some((at_pc, obstacles))
        })?;
        let there = found.context.pc;
        let definition = || {
            place::refusal(&obstacles).ok()?;
            let argument = (
                Some(probed.access.path.label().to_owned()),
                found.correct_fetch()?,
            );
            let probe_pc = target.local_entry(there);
            self.events
                .definition(&shared.function, probe_pc, &[argument])
                .ok()
        };
        Some(Nearest {
            place: self.events.code_address(there),
            distance: (self.code.unit.layout().are_comparable(pc, there))
                .then_some(there.wrapping_sub(pc) as i64),
            location: found.describe(),
            definition: definition(),
        })
    }

    /// Past a function's entry, SystemTap needs a row, and sees only the innermost function's variables.
    fn systemtap_sees(&self, probed: &ProbedVariable<'_, 'p, 'a>, pc: u64) -> bool {
        let (code, scope) = (self.code, probed.frame.scope);
        code.entry(scope) == Some(pc)
            || (code.starts_row(pc) && code.innermost_function(pc) == Some(scope))
    }

    /// The instructions of `block` at which the variable has a location that the tracer may take.
    fn find_candidates(
        &self,
        tracer: Tracer,
        probed: &ProbedVariable<'_, 'p, 'a>,
        block: ScopeId,
    ) -> Candidates {
        let may_take = |expression: &Expression<'_, '_>| {
            let first = expression.bytes.first().map(|&code| DwOp(code));
            first.is_some_and(if tracer == Tracer::Perf {
                perf::takes
            } else {
                systemtap::evaluates
            })
        };
        let everywhere = 0..u64::MAX;
        let ranges: Vec<Range<u64>> = match probed.description() {
            Ok(LocationDescription::Single(expression)) if may_take(expression) => vec![everywhere],
            Ok(LocationDescription::List(entries)) => (entries.iter())
                .filter(|entry| may_take(&entry.expression))
                .map(|entry| entry.range.clone().unwrap_or(everywhere.clone()))
                .collect(),
            _ => Vec::new(),
        };
        // GCC starts an entry one byte before a call returns, in the middle of the instruction.
        // SystemTap takes only an address at which a row starts.
        let trusts_entries = tracer == Tracer::Perf && !producer_has(probed.variable.die, "GNU");
        Candidates::new(self.instruction_starts(block), ranges, |start| {
            trusts_entries && self.code.covers(block, start)
        })
    }

    /// The innermost scope with addresses that declares the variable.
    fn block_of(&self, probed: &ProbedVariable<'_, 'p, 'a>) -> ScopeId {
        let scopes = &self.code.scopes;
        let parent =
            (probed.variable.die.parent()).filter(|die| die.unit.index == self.code.unit.index);
        let block = parent.and_then(|die| {
            scopes
                .list
                .binary_search_by_key(&die.offset, |scope| scope.offset)
                .ok()
        });
        (block.filter(|&id| scopes.code(id).next().is_some())).unwrap_or(probed.frame.scope)
    }

    /// The addresses in a scope that the DWARF shows to start an instruction, sorted.
    fn instruction_starts(&self, scope: ScopeId) -> Rc<[u64]> {
        let code = self.code;
        let find = || {
            let mut found = Vec::from_iter(code.entry(scope));
            for range in code.scopes.code(scope) {
                found.push(range.start);
                for rows in code.lines.sequences_at(range.start) {
                    found.extend(rows.rows_in(range.clone()).iter().map(|row| row.address));
                }
            }
            found.sort_unstable();
            found.dedup();
            Rc::from(found)
        };
        Rc::clone(
            self.instruction_starts
                .borrow_mut()
                .entry(scope)
                .or_insert_with(find),
        )
    }
}
