//! Compares a row's rules for the return address and the preserved registers with where their values are.

use opdwarf_dwarf::tables::frames::{FrameRow, RegisterRule};
use opdwarf_machine::{Arrival, Machine, Register, State, Step, Value};

use super::Judge;
use crate::rules::code::frames::fault::{Claim, Found, Kind};

impl Judge<'_, '_> {
    /// Checks the rules that name a register, and with `checks_slots` those that name a slot.
    pub(super) fn check_rules(&mut self, arrival: &Arrival<'_>, checks_slots: bool) {
        let (machine, state) = (self.machine, arrival.state);
        for (register, rule) in self.execution.row(arrival.to).rules {
            let Ok(register) = Register::try_from(*register) else {
                continue;
            };
            if (checks_slots || matches!(rule, RegisterRule::Register(_)))
                && machine.is_saved(register)
                && let Some((claim, found)) = contradiction(machine, register, rule, state)
            {
                let is_return_address = u64::from(register) == self.return_address;
                let kind = if is_return_address {
                    Kind::ReturnAddress
                } else {
                    Kind::SavedRegister
                };
                self.add(kind, arrival, claim, found);
            }
        }
    }

    /// Checks the registers that the row says are unchanged.
    pub(super) fn check_unruled(&mut self, arrival: &Arrival<'_>) {
        let (machine, state) = (self.machine, arrival.state);
        for register in state.changed_among(self.row.unruled).iter() {
            let found = state.register(register);
            let claim = Claim::InRegister(register, register);
            if u64::from(register) == self.return_address {
                self.add(Kind::ReturnAddress, arrival, claim, found);
            } else if state.slot_of(register).is_some() && register != machine.return_address() {
                self.add(Kind::MissingRule, arrival, claim, found);
            }
        }
        let doubles = state.overwritten_doubles().without(self.row.ruled_doubles);
        if !doubles.is_empty()
            && let Some(register) = doubles
                .iter()
                .find(|&double| state.slot_of(double).is_some())
        {
            let claim = Claim::InRegister(register, register);
            self.add(Kind::MissingRule, arrival, claim, Value::Other);
        }
    }

    /// Finds a rule that names a register or a slot which the callee was free to overwrite.
    pub(super) fn check_call(&mut self, row: &FrameRow<'_>, arrival: &Arrival<'_>, call: &Step) {
        let pointer = arrival.state.stack_pointer().map_or(i64::MIN, i64::from);
        for (register, rule) in row.rules {
            let register = *register;
            let claim = match *rule {
                RegisterRule::Offset(offset) if offset < pointer => {
                    let is_pushed_over = self.machine.pushed_by_call() > 0 && offset == pointer - 8;
                    if !is_pushed_over && !self.is_foreign(call) {
                        continue;
                    }
                    Claim::InSlot(register as Register, offset as i32)
                }
                RegisterRule::Register(holder @ 0..32)
                    if self.is_clobbered(holder as Register, call) =>
                {
                    Claim::InRegister(register as Register, holder as Register)
                }
                _ => continue,
            };
            if Register::try_from(register).is_ok_and(|register| self.machine.is_saved(register)) {
                let kind = if register == self.return_address {
                    Kind::ReturnAddress
                } else {
                    Kind::SavedRegister
                };
                self.add(kind, arrival, claim, Found::Clobbered);
            }
        }
    }
}

/// Whether a value is known not to be a register's entry value.
fn is_other_than(value: Value, register: Register) -> bool {
    value != Value::Unknown && value != Value::Entry(register)
}

/// A rule's claim and what is really there, if they differ.
fn contradiction(
    machine: Machine,
    register: Register,
    rule: &RegisterRule,
    state: &State,
) -> Option<(Claim, Value)> {
    let (claim, found) = match *rule {
        RegisterRule::Offset(offset) if !state.is_stored_elsewhere(register) => {
            let offset = offset.try_into().ok()?;
            (Claim::InSlot(register, offset), state.slot(offset))
        }
        RegisterRule::Register(holder) if holder < machine.general_registers().into() => {
            let holder = holder as Register;
            (Claim::InRegister(register, holder), state.register(holder))
        }
        _ => return None,
    };
    is_other_than(found, register).then_some((claim, found))
}
