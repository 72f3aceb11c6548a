//! Records a fault with the instructions that lead to it, unless that path is probably never taken.

use opdwarf_dwarf::tables::frames::RegisterRule;
use opdwarf_machine::{Arrival, Control, Value};

use super::Judge;
use crate::rules::code::callees::NEVER_RETURNING;
use crate::rules::code::frames::fault::{Claim, Fault, Found, Kind};
use crate::rules::code::targets::resolve;

/// How many instructions a fault shows before its own.
const PATH_LENGTH: usize = 3;

impl Judge<'_, '_> {
    /// Whether an arrival's block directly follows a call of a function that never returns, and no
    /// branch leads to it. Its bytes may then be data.
    fn follows_final_call(&self, arrival: &Arrival<'_>) -> bool {
        let graph = self.execution.graph();
        let block = graph.block_of(arrival.from);
        let before = graph.blocks[block].steps.start.checked_sub(1);
        let Some(Control::Call(Some(address))) = before.map(|step| graph.steps[step].control)
        else {
            return false;
        };
        !graph.has_indirect_jump
            && !graph.is_jump_target(block)
            && resolve(self.code, address).has_name(self.code, &NEVER_RETURNING)
    }

    /// Whether execution falls into a block that other paths reach with another frame, the one that its
    /// row describes. Compilers leave such an edge where they know that it is not taken, as after
    /// `__builtin_unreachable`.
    fn falls_off_dead_end(&self, arrival: &Arrival<'_>, claim: Claim) -> bool {
        let graph = self.execution.graph();
        let starts_block = graph.block_of(arrival.from) != graph.block_of(arrival.to);
        if arrival.to != arrival.from + 1 || !starts_block {
            return false;
        }
        let merged = self.execution.state_before(arrival.to);
        merged.is_some_and(|merged| match claim {
            Claim::Cfa(base, offset) => {
                matches!(merged.register(base), Value::Cfa(distance) if -i64::from(distance) == offset)
            }
            Claim::InRegister(_, holder) => merged.register_or_double(holder) == Value::Unknown,
            Claim::InSlot(..) => false,
        })
    }

    /// Records a fault, if it is the first of its kind.
    #[cold]
    pub(super) fn add(
        &mut self,
        kind: Kind,
        arrival: &Arrival<'_>,
        claim: Claim,
        found: impl Into<Found>,
    ) {
        // Nothing unwinds past a row whose return address is undefined.
        let return_address = self.execution.row(arrival.to).rule(self.return_address);
        if self.faults.iter().any(|fault| fault.kind == kind)
            || return_address == Some(&RegisterRule::Undefined)
        {
            return;
        }
        let found = found.into();
        // Only a value that is known can be compared with that of other paths.
        let may_be_dead_end = matches!(found, Found::Value(_));
        if may_be_dead_end && self.falls_off_dead_end(arrival, claim)
            || self.follows_final_call(arrival)
        {
            return;
        }
        let graph = self.execution.graph();
        let block_start = graph.blocks[graph.block_of(arrival.from)].steps.start;
        let first = block_start.max((arrival.from + 1).saturating_sub(PATH_LENGTH));
        let saved_at = match claim {
            Claim::Cfa(..) => None,
            _ if matches!(found, Found::Clobbered) => None,
            Claim::InSlot(register, _) | Claim::InRegister(register, _) => {
                arrival.state.slot_of(register)
            }
        };
        self.faults.push(Fault {
            kind,
            address: graph.steps[arrival.to].address,
            path: graph.steps[first..=arrival.from]
                .iter()
                .map(|step| step.address)
                .collect(),
            claim,
            found,
            saved_at,
        });
    }
}
