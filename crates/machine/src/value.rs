//! What a register or a stack slot holds.

use crate::instruction::Register;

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

/// A [`Value`] as one number, so that states are quick to copy and to compare. It is the offset from the
/// CFA, except that the lowest numbers stand for the other values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PackedValue(i32);

const FIRST_ENTRY: i32 = i32::MIN + 2;
const LOWEST_OFFSET: i32 = FIRST_ENTRY + Register::MAX as i32 + 1;

impl PackedValue {
    pub const UNKNOWN: Self = Self(i32::MIN);
    pub const OTHER: Self = Self(i32::MIN + 1);

    #[inline]
    pub fn entry(register: Register) -> Self {
        Self(FIRST_ENTRY + i32::from(register))
    }

    /// An address in the stack. One that is 2 GiB below the CFA is unknown.
    #[inline]
    pub fn cfa(offset: i32) -> Self {
        if offset < LOWEST_OFFSET {
            Self::UNKNOWN
        } else {
            Self(offset)
        }
    }

    /// The offset from the CFA, if this is an address in the stack.
    #[inline]
    pub fn offset(self) -> Option<i32> {
        (self.0 >= LOWEST_OFFSET).then_some(self.0)
    }

    /// The register whose entry value this is.
    #[inline]
    pub fn entry_register(self) -> Option<Register> {
        Register::try_from(self.0.wrapping_sub(FIRST_ENTRY)).ok()
    }

    #[inline]
    pub fn plus(self, offset: i32) -> Self {
        match self.offset() {
            Some(old) => old.checked_add(offset).map_or(Self::UNKNOWN, Self::cfa),
            None if (offset != 0) & (self != Self::UNKNOWN) => Self::OTHER,
            None => self,
        }
    }

    #[inline]
    pub fn unpacked(self) -> Value {
        match self {
            Self(offset @ LOWEST_OFFSET..) => Value::Cfa(offset),
            Self::UNKNOWN => Value::Unknown,
            Self::OTHER => Value::Other,
            Self(code) => Value::Entry((code - FIRST_ENTRY) as Register),
        }
    }
}
