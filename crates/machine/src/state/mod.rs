//! What the registers and the stack slots hold at one point of a function.

mod doubles;
mod effects;

use doubles::DoubleFacts;
use opdwarf_dwarf::tables::frames::{FrameRow, RegisterRule};

use crate::instruction::Register;
use crate::machine::Machine;
use crate::step::{FOLLOWED, RegisterSet, index_of};
use crate::value::{PackedValue, Value};

/// A function saves a few dozen registers at most. The limit keeps each step's time constant.
const MAX_SLOTS: usize = 96;

/// The values of the registers, and of the stack slots that hold saved registers or stack addresses.
#[derive(Debug)]
pub struct State {
    machine: Machine,
    registers: [PackedValue; FOLLOWED],
    /// The register from which the latest row counts the CFA.
    cfa_register: Register,
    /// Slots of 8 bytes, by their offset from the CFA.
    slots: Vec<(i32, PackedValue)>,
    /// Whether a slot that is not listed may hold a saved register.
    has_unseen_slots: bool,
    /// A bit for the DWARF number of each register whose entry value was stored at an unknown address.
    stored_elsewhere: u128,
    doubles: DoubleFacts,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self {
            slots: self.slots.clone(),
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        let mut slots = std::mem::take(&mut self.slots);
        slots.clone_from(&source.slots);
        *self = Self { slots, ..*source };
    }
}

/// The register and offset of a row's CFA, if they can be followed.
#[inline]
pub(crate) fn cfa_of(row: &FrameRow<'_>) -> Option<(Register, i32)> {
    let register = row.cfa.register.filter(|&register| register < 32)?;
    let offset = i32::try_from(row.cfa.offset).ok()?.checked_neg()?;
    row.cfa
        .expression
        .is_none()
        .then_some((register as Register, -offset))
}

impl State {
    pub(crate) fn unknown(machine: Machine) -> Self {
        Self {
            machine,
            registers: [PackedValue::UNKNOWN; FOLLOWED],
            cfa_register: machine.stack_pointer(),
            slots: Vec::new(),
            has_unseen_slots: true,
            stored_elsewhere: 0,
            doubles: DoubleFacts::default(),
        }
    }

    /// Becomes the state that a row describes. `is_entry` says that the function has done nothing yet.
    pub(crate) fn assume(&mut self, row: &FrameRow<'_>, is_entry: bool) {
        let machine = self.machine;
        self.registers = [PackedValue::UNKNOWN; FOLLOWED];
        self.slots.clear();
        (self.has_unseen_slots, self.stored_elsewhere) = (!is_entry, 0);
        if machine == Machine::Aarch64 {
            self.doubles = DoubleFacts::of(row);
        }
        let kept = if is_entry {
            RegisterSet((1 << FOLLOWED) - 1)
        } else {
            machine.restored()
        };
        for register in kept.iter() {
            self.set(register, PackedValue::entry(register));
        }
        self.set(machine.stack_pointer(), PackedValue::UNKNOWN);
        let rules = || {
            let rules = row.rules.iter();
            rules.filter_map(|(register, rule)| Some((Register::try_from(*register).ok()?, rule)))
        };
        for (register, rule) in rules() {
            if *rule != RegisterRule::SameValue {
                self.set(register, PackedValue::UNKNOWN);
            }
        }
        for (register, rule) in rules() {
            match *rule {
                RegisterRule::Offset(offset) if i32::try_from(offset).is_ok() => {
                    self.write_slot(offset as i32, 8, PackedValue::entry(register));
                }
                RegisterRule::Register(holder @ 0..32) => {
                    self.set(holder as Register, PackedValue::entry(register));
                }
                _ => {}
            }
        }
        if let Some(cfa) = cfa_of(row) {
            self.set(cfa.0, PackedValue::UNKNOWN);
            self.trust(cfa);
        }
    }

    /// Takes a row's word for the CFA where the instructions do not tell, as after `sub %rax,%rsp`.
    #[inline]
    pub(crate) fn trust(&mut self, (register, offset): (Register, i32)) {
        self.cfa_register = register;
        // With any other register, the row may describe another frame, as in `longjmp`.
        let is_usual =
            register == self.machine.stack_pointer() || register == self.machine.frame_pointer();
        if is_usual && self.get(register) == PackedValue::UNKNOWN {
            self.set(register, PackedValue::cfa(-offset));
        }
    }

    /// The value of the register with this DWARF number. Unknown unless a [`RegisterSet`] can hold it.
    #[inline]
    pub fn register(&self, register: Register) -> Value {
        self.get(register).unpacked()
    }

    /// Those of these registers that are known not to hold their entry values.
    #[inline]
    pub fn changed_among(&self, registers: RegisterSet) -> RegisterSet {
        let mut changed = RegisterSet::default();
        for register in registers.iter() {
            let value = self.get(register);
            if (value != PackedValue::UNKNOWN) & (value != PackedValue::entry(register)) {
                changed.insert(register);
            }
        }
        changed
    }

    #[inline]
    fn get(&self, register: Register) -> PackedValue {
        index_of(register).map_or(PackedValue::UNKNOWN, |index| self.registers[index])
    }

    /// The stack pointer's offset from the CFA, which is negative where stack is allocated.
    pub fn stack_pointer(&self) -> Option<i32> {
        self.get(self.machine.stack_pointer()).offset()
    }

    /// The value of the 8 bytes at this offset from the CFA. Only the entry values of the return address
    /// and of preserved registers, and addresses in the stack, are told from [`Value::Other`].
    #[inline]
    pub fn slot(&self, offset: i32) -> Value {
        self.get_slot(offset).unpacked()
    }

    #[inline]
    fn get_slot(&self, offset: i32) -> PackedValue {
        match self.slots.iter().find(|slot| slot.0 == offset) {
            Some(&(_, value)) => value,
            None if self.has_unseen_slots => PackedValue::UNKNOWN,
            None => PackedValue::OTHER,
        }
    }

    /// The offset from the CFA of a slot that holds a register's entry value.
    pub fn slot_of(&self, register: Register) -> Option<i32> {
        let slot = self
            .slots
            .iter()
            .find(|slot| slot.1 == PackedValue::entry(register));
        slot.map(|slot| slot.0)
    }

    /// Whether a register's entry value was stored at an unknown address, which may be any slot's.
    #[inline]
    pub fn is_stored_elsewhere(&self, register: Register) -> bool {
        self.stored_elsewhere
            .checked_shr(register.into())
            .is_some_and(|bits| bits & 1 == 1)
    }

    #[inline]
    fn set(&mut self, register: Register, value: PackedValue) {
        if let Some(index) = index_of(register) {
            self.registers[index] = value;
        }
    }

    /// Keeps what `other` agrees with, and says whether anything changed.
    pub(crate) fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        let mut meet = |own: &mut PackedValue, other: PackedValue| {
            let common = if *own == other {
                other
            } else {
                PackedValue::UNKNOWN
            };
            has_changed |= common != *own;
            *own = common;
        };
        for (own, &other) in self.registers.iter_mut().zip(&other.registers) {
            meet(own, other);
        }
        let mut has_unseen_slots = self.has_unseen_slots | other.has_unseen_slots;
        if self.slots != other.slots {
            for (offset, own) in &mut self.slots {
                meet(own, other.get_slot(*offset));
            }
            for &(offset, value) in &other.slots {
                if value != PackedValue::OTHER
                    && !has_unseen_slots
                    && !self.slots.iter().any(|slot| slot.0 == offset)
                {
                    has_unseen_slots = self.slots.len() >= MAX_SLOTS;
                    self.slots.push((offset, PackedValue::UNKNOWN));
                    has_changed = true;
                }
            }
        }
        has_changed |= has_unseen_slots != self.has_unseen_slots
            || other.stored_elsewhere & !self.stored_elsewhere != 0;
        let doubles = self.doubles.common(other.doubles);
        has_changed |= doubles != self.doubles;
        self.doubles = doubles;
        self.has_unseen_slots = has_unseen_slots;
        self.stored_elsewhere |= other.stored_elsewhere;
        has_changed
    }

    fn write_slot(&mut self, start: i32, size: i32, value: PackedValue) {
        let value = match value.entry_register() {
            Some(register) if !self.machine.is_saved(register) => PackedValue::OTHER,
            _ => value,
        };
        let spoiled = if value == PackedValue::UNKNOWN {
            value
        } else {
            PackedValue::OTHER
        };
        let mut is_listed = false;
        for (offset, old) in &mut self.slots {
            if *offset == start {
                (*old, is_listed) = (value, true);
            } else if *offset < start.saturating_add(size) && start < offset.saturating_add(8) {
                *old = spoiled;
            }
        }
        let is_implied =
            value == PackedValue::OTHER || (value == PackedValue::UNKNOWN && self.has_unseen_slots);
        if is_implied || is_listed && size <= 8 {
            return;
        }
        if size > 8 || self.slots.len() >= MAX_SLOTS {
            self.has_unseen_slots = true;
        } else {
            self.slots.push((start, value));
        }
    }
}
