//! What an instruction does to the registers and the stack slots.

use super::State;
use crate::instruction::Register;
use crate::machine::Machine;
use crate::step::{Control, LINK_REGISTER, Step, Transfer};
use crate::value::PackedValue;

impl State {
    /// Runs an instruction. For a call, that includes the callee.
    #[inline(always)]
    pub fn apply(&mut self, step: &Step) {
        if let Control::Call(target) = step.control {
            return self.call(step, target);
        }
        if !step.doubles.is_empty() {
            self.apply_to_doubles(step);
        }
        let assigned = (step.assigned)
            .map(|(target, source, offset)| (target, self.get(source).plus(offset)))
            // `longjmp` moves its destination to PowerPC's link register, and so changes its caller.
            .map(|assigned| match assigned {
                (LINK_REGISTER, PackedValue::OTHER) => (LINK_REGISTER, PackedValue::UNKNOWN),
                _ => assigned,
            });
        let result = if step.is_opaque {
            PackedValue::UNKNOWN
        } else {
            PackedValue::OTHER
        };
        let mut loaded = [None; 2];
        match &step.transfer {
            Some(transfer) if transfer.is_store => self.store(transfer, result),
            Some(transfer) => loaded = [self.load(transfer, 0), self.load(transfer, 1)],
            None => {}
        }
        for register in step.written.iter() {
            self.set(register, result);
        }
        let mut set = |assignment: Option<(Register, PackedValue)>| {
            if let Some((register, value)) = assignment {
                self.set(register, value);
            }
        };
        set(loaded[0]);
        set(loaded[1]);
        set(assigned);
        // Whatever is computed for the stack pointer is an address in some stack.
        let stack_pointer = &mut self.registers[usize::from(self.machine.stack_pointer())];
        if stack_pointer.offset().is_none() {
            *stack_pointer = PackedValue::UNKNOWN;
        }
    }

    fn call(&mut self, step: &Step, target: Option<u64>) {
        let (machine, link) = (self.machine, self.machine.link_register());
        // A call of the next instruction only reads the program counter.
        if target == Some(step.end()) {
            let pointer = machine.stack_pointer();
            return match link {
                Some(link) => self.set(link, PackedValue::OTHER),
                None => self.set(pointer, self.get(pointer).plus(-8)),
            };
        }
        // PowerPC's ABI needs a frame for a call. Without one the callee is `_mcount`, which restores the
        // link register, or a routine such as `_savegpr0_14`, which fills the caller's slots.
        let is_helper = matches!(machine, Machine::Power { .. })
            && (self.stack_pointer() == Some(0) || self.get(12).offset().is_some());
        self.has_unseen_slots |= is_helper;
        // The compiler may know that a callee leaves some of these alone.
        let preserved = machine.preserved();
        for (index, value) in self.registers[..32].iter_mut().enumerate() {
            *value = if preserved & 1 << index == 0 {
                PackedValue::UNKNOWN
            } else {
                *value
            };
        }
        if let Some(link) = link {
            self.set(
                link,
                if is_helper {
                    PackedValue::UNKNOWN
                } else {
                    PackedValue::OTHER
                },
            );
        }
    }

    /// A transfer's address as an offset from the CFA.
    #[inline]
    fn offset_of(&self, transfer: &Transfer) -> Option<i32> {
        let (base, offset) = transfer.place?;
        let offset = self.get(base).plus(offset).offset()?;
        // The margin lets a slot's end be computed.
        (offset < i32::MAX - 0x1_0000).then_some(offset)
    }

    /// The register that takes the first or the second 8 bytes of a load, with its new value.
    #[inline(always)]
    fn load(&self, transfer: &Transfer, half: usize) -> Option<(Register, PackedValue)> {
        let register = transfer.registers[half].filter(|&register| register < 32)?;
        Some((register, self.loaded_value(transfer, half, register)))
    }

    /// The first or the second 8 bytes of a load, which go to `register`.
    #[inline(always)]
    pub(super) fn loaded_value(
        &self,
        transfer: &Transfer,
        half: usize,
        register: Register,
    ) -> PackedValue {
        let is_outside_stack = |(base, _)| {
            let base = self.get(base);
            base != PackedValue::UNKNOWN && base.offset().is_none()
        };
        match self.offset_of(transfer) {
            Some(start) => match self.get_slot(start + 8 * half as i32) {
                PackedValue::OTHER if self.is_stored_elsewhere(register) => PackedValue::UNKNOWN,
                value => value,
            },
            // An address that is not followed may be that of a slot, or of a copy elsewhere.
            None if self.stored_elsewhere != 0 => PackedValue::UNKNOWN,
            None if transfer.place.is_some_and(is_outside_stack) => PackedValue::OTHER,
            None => PackedValue::UNKNOWN,
        }
    }

    /// `rest` is the value of the bytes that are no whole register.
    fn store(&mut self, transfer: &Transfer, rest: PackedValue) {
        let value_of = |register| match register {
            Some(register @ 0..32) => self.get(register),
            // The values of floating-point registers are not followed, so each store of one may be its save.
            Some(register) => PackedValue::entry(register),
            None => rest,
        };
        let values = [
            value_of(transfer.registers[0]),
            value_of(transfer.registers[1]),
        ];
        let Some(start) = self.offset_of(transfer) else {
            for value in values {
                if let Some(register) = value.entry_register()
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
                let is_in_save =
                    transfer.size < 8 && self.get_slot(start & !7) != PackedValue::OTHER;
                let value = if is_in_save {
                    PackedValue::UNKNOWN
                } else {
                    rest
                };
                self.write_slot(start, transfer.size.into(), value);
            }
        } else {
            for (offset, value) in [start, start + 8]
                .into_iter()
                .zip(values)
                .take(usize::from(transfer.size / 8))
            {
                let old = self.get_slot(offset);
                // `__builtin_eh_return` and retpolines replace the return address, and return there.
                let is_redirected =
                    old == PackedValue::entry(self.machine.return_address()) && value != old;
                let value = if is_redirected {
                    PackedValue::UNKNOWN
                } else {
                    value
                };
                if is_direct || old.entry_register().is_none() {
                    self.write_slot(offset, 8, value);
                }
            }
        }
    }
}
