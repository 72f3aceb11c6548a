//! Follows AArch64's d8 to d15 just far enough to tell that one is saved and then overwritten.

use opdwarf_dwarf::tables::frames::{FrameRow, RegisterRule};

use super::State;
use crate::instruction::Register;
use crate::step::{DoubleUse, Doubles, Step};
use crate::value::{PackedValue, Value};

/// What is true of the registers on every path, with a bit for each as in [`Doubles`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct DoubleFacts {
    /// The registers that hold their entry values.
    intact: u8,
    /// The registers that hold values other than their entry values.
    changed: u8,
    /// The registers that were stored while they held their entry values.
    saved: u8,
}

impl DoubleFacts {
    /// What a row of AArch64 code says.
    pub fn of(row: &FrameRow<'_>) -> Self {
        let mut facts = Self {
            intact: Doubles::ALL.0,
            ..Self::default()
        };
        for (register, rule) in row.rules {
            let bit = Register::try_from(*register).map_or(0, |register| Doubles::of(register).0);
            if *rule != RegisterRule::SameValue {
                facts.intact &= !bit;
            }
            if matches!(rule, RegisterRule::Offset(_)) {
                facts.saved |= bit;
            }
        }
        facts
    }

    /// What is true on the paths of both.
    #[inline]
    pub fn common(self, other: Self) -> Self {
        Self {
            intact: self.intact & other.intact,
            changed: self.changed & other.changed,
            saved: self.saved & other.saved,
        }
    }
}

impl State {
    /// Those of d8 to d15 that the function has stored with their entry values, and that now hold others.
    #[inline]
    pub fn overwritten_doubles(&self) -> Doubles {
        Doubles(self.doubles.saved & self.doubles.changed)
    }

    /// Like [`register`](Self::register), but it knows of d8 to d15 too.
    pub fn register_or_double(&self, register: Register) -> Value {
        match Doubles::of(register).0 {
            bit if self.doubles.intact & bit != 0 => Value::Entry(register),
            bit if self.doubles.changed & bit != 0 => Value::Other,
            _ => self.register(register),
        }
    }

    /// Runs what an instruction does with d8 to d15. It must come before the other effects, which may
    /// move the base of a load.
    #[cold]
    pub(super) fn apply_to_doubles(&mut self, step: &Step) {
        let used = step.doubles.0;
        let changed = match (step.double_use, &step.transfer) {
            (DoubleUse::Computed, _) => used,
            // A copy into a register that was already overwritten may restore it.
            (DoubleUse::Copied, _) => used & self.doubles.intact,
            (DoubleUse::Transferred, Some(store)) if store.is_store => {
                self.doubles.saved |= used & self.doubles.intact;
                return;
            }
            (DoubleUse::Transferred, Some(load)) => {
                let is_new =
                    |half, register| self.loaded_value(load, half, register) == PackedValue::OTHER;
                (0..2)
                    .filter_map(|half| {
                        load.registers[half].filter(|&register| is_new(half, register))
                    })
                    .fold(0, |bits, register| bits | Doubles::of(register).0)
            }
            _ => 0,
        };
        self.doubles.intact &= !used;
        self.doubles.changed = self.doubles.changed & !used | changed;
    }
}
