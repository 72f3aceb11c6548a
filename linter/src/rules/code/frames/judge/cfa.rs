//! Compares a row's CFA with what its register holds.

use opdwarf_machine::{Arrival, Control, Register, StackChange, Step, Value};

use super::Judge;
use crate::rules::code::frames::fault::{Claim, Found, Kind};

impl Judge<'_, '_> {
    /// Checks that the CFA is `base` plus `offset` after the step `last`, which may end a `call`. The
    /// result says whether the row describes this frame, so that its other rules can be checked.
    #[inline(always)]
    pub(super) fn check_cfa(
        &mut self,
        arrival: &Arrival<'_>,
        (base, offset): (Register, i64),
        last: &Step,
        call: Option<&Step>,
    ) -> bool {
        let (machine, claim) = (self.machine, Claim::Cfa(base, offset));
        let found = arrival.state.register(base);
        let is_usual = base == machine.stack_pointer() || base == machine.frame_pointer();
        if !is_usual && matches!(found, Value::Cfa(_)) {
            self.unusual_base_at = Some(arrival.to);
        }
        let was_right = !is_usual
            && (self.unusual_base_at)
                .is_some_and(|step| self.execution.share_row(step, arrival.to));
        let is_right = match found {
            Value::Cfa(distance) => offset.checked_add(distance.into()) == Some(0),
            Value::Unknown if base == machine.stack_pointer() => {
                if let Some(found) = self.unfollowed_change(arrival, offset) {
                    self.add(Kind::Cfa, arrival, claim, found);
                    return false;
                }
                true
            }
            Value::Entry(_) if base == machine.frame_pointer() => false,
            // A caller passes no address in a preserved register.
            Value::Entry(held) if held == base && machine.restored().contains(base) => false,
            Value::Entry(_) | Value::Other if was_right && last.written.contains(base) => false,
            Value::Unknown
                if was_right && call.is_some_and(|call| self.is_clobbered(base, call)) =>
            {
                self.add(Kind::Cfa, arrival, claim, Found::Clobbered);
                return false;
            }
            // A frame pointer that is computed just before its row may be right.
            Value::Other if base == machine.frame_pointer() && self.is_cfa_base(base, arrival) => {
                false
            }
            Value::Unknown if base == machine.frame_pointer() => true,
            // `longjmp` and its like describe the frame that they go to, from a register of their choice.
            _ => return false,
        };
        if !is_right {
            self.add(Kind::Cfa, arrival, claim, found);
        }
        is_right
    }

    /// What contradicts a CFA at `offset` from the stack pointer, if the last instruction moved that by
    /// a register or aligned it.
    #[cold]
    fn unfollowed_change(&self, arrival: &Arrival<'_>, offset: i64) -> Option<Found> {
        let (graph, pointer) = (self.execution.graph(), self.machine.stack_pointer());
        let (last, before) = (
            &graph.steps[arrival.from],
            self.execution.row(arrival.from).cfa,
        );
        if !last.written.contains(pointer)
            || before.register != Some(pointer.into())
            || before.expression.is_some()
        {
            return None;
        }
        let previous = (arrival.from.checked_sub(1))
            .filter(|&step| graph.block_of(step) == graph.block_of(arrival.from))
            .map(|step| &graph.steps[step]);
        let is_unchanged = before.offset == offset;
        match StackChange::of(self.image, previous, last)? {
            StackChange::Constant(added) => {
                let distance = added.checked_sub(before.offset.try_into().ok()?)?;
                (-i64::from(distance) != offset).then_some(Value::Cfa(distance).into())
            }
            // A new offset may be right, since the register may hold a constant.
            StackChange::Variable => {
                // `__builtin_eh_return` ends so, and its row then describes the frame that it goes to.
                let mut next = graph.steps[arrival.to..].iter().take(2);
                let leaves =
                    next.any(|step| matches!(step.control, Control::Return | Control::Jump(None)));
                (is_unchanged && !leaves).then_some(Found::Moved)
            }
            // The psABIs align the CFA to 16 bytes, so rounding to no more than that has a fixed result.
            StackChange::Aligned(size @ ..=16) => {
                (is_unchanged && offset % size as i64 != 0).then_some(Found::Moved)
            }
            StackChange::Aligned(_) => Some(Found::Moved),
        }
    }

    /// Whether the CFA counted from this register before the last instruction too.
    fn is_cfa_base(&self, register: Register, arrival: &Arrival<'_>) -> bool {
        let before = self.execution.row(arrival.from).cfa;
        before.register == Some(register.into())
            && self.execution.graph().steps[arrival.from]
                .written
                .contains(register)
    }
}
