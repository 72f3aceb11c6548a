//! What the registers and the stack slots hold at one point of a function.

use opdwarf_dwarf::tables::frames::{FrameRow, RegisterRule};

use crate::instruction::Register;
use crate::machine::Machine;
use crate::step::{Control, FOLLOWED, LINK_REGISTER, RegisterSet, Step, Transfer, index_of};

/// A function saves a few dozen registers at most. The limit keeps each step's time constant.
const MAX_SLOTS: usize = 96;

/// What a register or a stack slot holds on every path to a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// It may be anything, or differs between paths.
    Unknown,
    /// The CFA plus this many bytes.
    Cfa(i32),
    /// What the register with this DWARF number held when the function was entered.
    Entry(Register),
    /// Something else that the function computed or loaded. For a slot, also what was there before.
    Other,
}

impl Value {
    #[inline]
    fn plus(self, offset: i32) -> Self {
        match self {
            Self::Cfa(old) => old.checked_add(offset).map_or(Self::Unknown, Self::Cfa),
            Self::Entry(_) if offset != 0 => Self::Other,
            _ => self,
        }
    }
}

/// The values of the registers, and of the stack slots that hold saved registers or stack addresses.
#[derive(Debug)]
pub struct State {
    machine: Machine,
    registers: [Value; FOLLOWED],
    /// The register from which the latest row counts the CFA.
    cfa_register: Register,
    /// Slots of 8 bytes, by their offset from the CFA.
    slots: Vec<(i32, Value)>,
    /// Whether a slot that is not listed may hold a saved register.
    has_unseen_slots: bool,
    /// A bit for the DWARF number of each register whose entry value was stored at an unknown address.
    stored_elsewhere: u128,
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
            registers: [Value::Unknown; FOLLOWED],
            cfa_register: machine.stack_pointer(),
            slots: Vec::new(),
            has_unseen_slots: true,
            stored_elsewhere: 0,
        }
    }

    /// Becomes the state that a row describes. `is_entry` says that the function has done nothing yet.
    pub(crate) fn assume(&mut self, row: &FrameRow<'_>, is_entry: bool) {
        let machine = self.machine;
        self.registers = [Value::Unknown; FOLLOWED];
        self.slots.clear();
        (self.has_unseen_slots, self.stored_elsewhere) = (!is_entry, 0);
        let kept = if is_entry {
            RegisterSet((1 << FOLLOWED) - 1)
        } else {
            machine.restored()
        };
        for register in kept.iter() {
            self.set(register, Value::Entry(register));
        }
        self.set(machine.stack_pointer(), Value::Unknown);
        let rules = || {
            let rules = row.rules.iter();
            rules.filter_map(|(register, rule)| Some((Register::try_from(*register).ok()?, rule)))
        };
        for (register, rule) in rules() {
            if *rule != RegisterRule::SameValue {
                self.set(register, Value::Unknown);
            }
        }
        for (register, rule) in rules() {
            match *rule {
                RegisterRule::Offset(offset) if i32::try_from(offset).is_ok() => {
                    self.write_slot(offset as i32, 8, Value::Entry(register));
                }
                RegisterRule::Register(holder @ 0..32) => {
                    self.set(holder as Register, Value::Entry(register));
                }
                _ => {}
            }
        }
        if let Some(cfa) = cfa_of(row) {
            self.set(cfa.0, Value::Unknown);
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
        if is_usual && self.register(register) == Value::Unknown {
            self.set(register, Value::Cfa(-offset));
        }
    }

    /// The value of the register with this DWARF number. Unknown unless a [`RegisterSet`] can hold it.
    #[inline]
    pub fn register(&self, register: Register) -> Value {
        index_of(register).map_or(Value::Unknown, |index| self.registers[index])
    }

    /// The stack pointer's offset from the CFA, which is negative where stack is allocated.
    pub fn stack_pointer(&self) -> Option<i32> {
        match self.register(self.machine.stack_pointer()) {
            Value::Cfa(offset) => Some(offset),
            _ => None,
        }
    }

    /// The value of the 8 bytes at this offset from the CFA. Only the entry values of the return address
    /// and of preserved registers, and addresses in the stack, are told from [`Value::Other`].
    #[inline]
    pub fn slot(&self, offset: i32) -> Value {
        match self.slots.iter().find(|slot| slot.0 == offset) {
            Some(&(_, value)) => value,
            None if self.has_unseen_slots => Value::Unknown,
            None => Value::Other,
        }
    }

    /// The offset from the CFA of a slot that holds a register's entry value.
    pub fn slot_of(&self, register: Register) -> Option<i32> {
        let slot = self
            .slots
            .iter()
            .find(|slot| slot.1 == Value::Entry(register));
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
    fn set(&mut self, register: Register, value: Value) {
        if let Some(index) = index_of(register) {
            self.registers[index] = value;
        }
    }

    /// Keeps what `other` agrees with, and says whether anything changed.
    pub(crate) fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        let mut meet = |own: &mut Value, other: Value| {
            if *own != other && *own != Value::Unknown {
                (*own, has_changed) = (Value::Unknown, true);
            }
        };
        if self.registers != other.registers {
            for (own, &other) in self.registers.iter_mut().zip(&other.registers) {
                meet(own, other);
            }
        }
        let mut has_unseen_slots = self.has_unseen_slots | other.has_unseen_slots;
        if self.slots != other.slots {
            for (offset, own) in &mut self.slots {
                meet(own, other.slot(*offset));
            }
            for &(offset, value) in &other.slots {
                if value != Value::Other
                    && !has_unseen_slots
                    && !self.slots.iter().any(|slot| slot.0 == offset)
                {
                    has_unseen_slots = self.slots.len() >= MAX_SLOTS;
                    self.slots.push((offset, Value::Unknown));
                    has_changed = true;
                }
            }
        }
        has_changed |= has_unseen_slots != self.has_unseen_slots
            || other.stored_elsewhere & !self.stored_elsewhere != 0;
        self.has_unseen_slots = has_unseen_slots;
        self.stored_elsewhere |= other.stored_elsewhere;
        has_changed
    }

    /// Runs an instruction. For a call, that includes the callee.
    #[inline]
    pub fn apply(&mut self, step: &Step) {
        if let Control::Call(target) = step.control {
            return self.call(step, target);
        }
        let assigned = (step.assigned)
            .map(|(target, source, offset)| (target, self.register(source).plus(offset)))
            // `longjmp` moves its destination to PowerPC's link register, and so changes its caller.
            .map(|assigned| match assigned {
                (LINK_REGISTER, Value::Other) => (LINK_REGISTER, Value::Unknown),
                _ => assigned,
            });
        let result = if step.is_opaque {
            Value::Unknown
        } else {
            Value::Other
        };
        let mut loaded = [None; 2];
        match &step.transfer {
            Some(transfer) if transfer.is_store => self.store(transfer, result),
            Some(transfer) => loaded = self.load(transfer),
            None => {}
        }
        for register in step.written.iter() {
            self.set(register, result);
        }
        for (register, value) in loaded.into_iter().chain([assigned]).flatten() {
            self.set(register, value);
        }
        // Whatever is computed for the stack pointer is an address in some stack.
        let stack_pointer = &mut self.registers[usize::from(self.machine.stack_pointer())];
        if !matches!(stack_pointer, Value::Cfa(_)) {
            *stack_pointer = Value::Unknown;
        }
    }

    fn call(&mut self, step: &Step, target: Option<u64>) {
        let (machine, link) = (self.machine, self.machine.link_register());
        // A call of the next instruction only reads the program counter.
        if target == Some(step.end()) {
            let pointer = machine.stack_pointer();
            return match link {
                Some(link) => self.set(link, Value::Other),
                None => self.set(pointer, self.register(pointer).plus(-8)),
            };
        }
        // PowerPC's ABI needs a frame for a call. Without one the callee is `_mcount`, which restores the
        // link register, or a routine such as `_savegpr0_14`, which fills the caller's slots.
        let is_helper = matches!(machine, Machine::Power { .. })
            && (self.stack_pointer() == Some(0) || matches!(self.register(12), Value::Cfa(_)));
        self.has_unseen_slots |= is_helper;
        // The compiler may know that a callee leaves some of these alone.
        for register in RegisterSet::general(!machine.preserved()).iter() {
            self.set(register, Value::Unknown);
        }
        if let Some(link) = link {
            self.set(
                link,
                if is_helper {
                    Value::Unknown
                } else {
                    Value::Other
                },
            );
        }
    }

    /// A transfer's address as an offset from the CFA.
    #[inline]
    fn offset_of(&self, transfer: &Transfer) -> Option<i32> {
        let (base, offset) = transfer.place?;
        match self.register(base).plus(offset) {
            // The margin lets a slot's end be computed.
            Value::Cfa(offset) if offset < i32::MAX - 0x1_0000 => Some(offset),
            _ => None,
        }
    }

    fn load(&self, transfer: &Transfer) -> [Option<(Register, Value)>; 2] {
        let start = self.offset_of(transfer);
        let base = transfer.place.map(|(base, _)| self.register(base));
        [0, 1].map(|half| {
            let register = transfer.registers[half].filter(|&register| register < 32)?;
            let value = match start {
                // An address that is not followed may be that of a slot, or of a copy elsewhere.
                _ if self.stored_elsewhere != 0 && start.is_none() => Value::Unknown,
                Some(start) => match self.slot(start + 8 * half as i32) {
                    Value::Other if self.is_stored_elsewhere(register) => Value::Unknown,
                    value => value,
                },
                None if matches!(base, Some(Value::Entry(_) | Value::Other)) => Value::Other,
                None => Value::Unknown,
            };
            Some((register, value))
        })
    }

    /// `rest` is the value of the bytes that are no whole register.
    fn store(&mut self, transfer: &Transfer, rest: Value) {
        let values = transfer.registers.map(|register| match register {
            Some(register @ 0..32) => self.register(register),
            // Floating-point registers are not followed, so each store of one may be its save.
            Some(register) => Value::Entry(register),
            None => rest,
        });
        let Some(start) = self.offset_of(transfer) else {
            for value in values {
                if let Value::Entry(register) = value
                    && self.machine.is_saved(register)
                {
                    self.stored_elsewhere |= 1 << register;
                }
            }
            return;
        };
        // A store through a pointer to a local array may be on a path that cannot be taken, with an
        // index that is out of bounds. It can fill a slot, but is not trusted to spoil one.
        let is_direct = transfer.place.is_some_and(|(base, _)| {
            base == self.machine.stack_pointer() || base == self.cfa_register
        });
        if transfer.size == 0 {
            self.has_unseen_slots = true;
        } else if transfer.registers == [None; 2] {
            if is_direct {
                // So may a store of less than a slot, where the compiler has folded such an index.
                let is_in_save = transfer.size < 8 && self.slot(start & !7) != Value::Other;
                let value = if is_in_save { Value::Unknown } else { rest };
                self.write_slot(start, transfer.size.into(), value);
            }
        } else {
            for (offset, value) in [start, start + 8]
                .into_iter()
                .zip(values)
                .take(usize::from(transfer.size / 8))
            {
                let old = self.slot(offset);
                // `__builtin_eh_return` and retpolines replace the return address, and return there.
                let is_redirected =
                    old == Value::Entry(self.machine.return_address()) && value != old;
                let value = if is_redirected { Value::Unknown } else { value };
                if is_direct || !matches!(old, Value::Entry(_)) {
                    self.write_slot(offset, 8, value);
                }
            }
        }
    }

    fn write_slot(&mut self, start: i32, size: i32, value: Value) {
        let value = match value {
            Value::Entry(register) if !self.machine.is_saved(register) => Value::Other,
            _ => value,
        };
        let spoiled = if value == Value::Unknown {
            value
        } else {
            Value::Other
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
            value == Value::Other || (value == Value::Unknown && self.has_unseen_slots);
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
