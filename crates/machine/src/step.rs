//! What an instruction does to control flow, registers and the stack, in one form for all machines.

use crate::instruction::{Register, Registers};

/// The DWARF number of PowerPC's link register, the only register of a [`RegisterSet`] that is not a
/// general one.
pub(crate) const LINK_REGISTER: Register = 65;
/// How many registers a [`RegisterSet`] can hold.
pub(crate) const FOLLOWED: usize = 33;

/// A register's bit in a [`RegisterSet`], if it has one.
#[inline]
pub(crate) fn index_of(register: Register) -> Option<usize> {
    match register {
        0..32 => Some(register.into()),
        LINK_REGISTER => Some(32),
        _ => None,
    }
}

/// A set of the registers whose values are followed: the general ones, and PowerPC's link register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub(crate) u64);

impl RegisterSet {
    /// The set of these registers.
    pub fn of(registers: &[Register]) -> Self {
        let mut set = Self::default();
        registers.iter().for_each(|&register| set.insert(register));
        set
    }

    /// The set of these general registers.
    #[inline]
    pub fn general(registers: Registers) -> Self {
        Self(registers.into())
    }

    /// Its general registers.
    #[inline]
    pub fn to_general(self) -> Registers {
        self.0 as Registers
    }

    /// Adds a register, if it is one that is followed.
    #[inline]
    pub fn insert(&mut self, register: Register) {
        self.0 |= index_of(register).map_or(0, |index| 1 << index);
    }

    /// Removes a register.
    #[inline]
    pub fn remove(&mut self, register: Register) {
        self.0 &= !index_of(register).map_or(0, |index| 1 << index);
    }

    /// Whether it has this register.
    #[inline]
    pub fn contains(self, register: Register) -> bool {
        index_of(register).is_some_and(|index| self.0 >> index & 1 == 1)
    }

    /// Whether it has a register in common with `other`.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Its registers, in order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let index = (rest != 0).then(|| rest.trailing_zeros() as Register)?;
            rest &= rest - 1;
            Some(if index == 32 { LINK_REGISTER } else { index })
        })
    }
}

/// Where execution goes after a [`Step`]. A target is None where a register or memory holds it. For an
/// undefined symbol it is an address that [`Image::undefined`](crate::Image::undefined) names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// To the next instruction. PowerPC's conditional returns count as this.
    Next,
    /// To the target or to the next instruction.
    Branch(Option<u64>),
    /// Always to the target.
    Jump(Option<u64>),
    /// To the target, which may come back to the next instruction.
    Call(Option<u64>),
    /// To the kernel or a hypervisor, which may come back to the next instruction.
    SystemCall,
    /// Back to the caller.
    Return,
    /// To a handler, as with `ud2`, `int3`, `brk` and `trap`.
    Trap,
    /// The bytes are no instruction, so they are probably data.
    Invalid,
}

/// A load or store that may touch the stack. Loads of less than a register may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// Whether memory is written.
    pub is_store: bool,
    /// The address, if it is a register plus a constant.
    pub place: Option<(Register, i32)>,
    /// The size in bytes, or 0 if it is not known.
    pub size: u16,
    /// The DWARF numbers of the registers whose whole values are the first and the second 8 bytes.
    /// They may be floating-point registers.
    pub registers: [Option<Register>; 2],
}

impl Transfer {
    #[inline]
    pub(crate) fn load(
        place: Option<(Register, i32)>,
        size: u16,
        registers: [Option<Register>; 2],
    ) -> Self {
        Self {
            is_store: false,
            place,
            size,
            registers,
        }
    }

    #[inline]
    pub(crate) fn store(
        place: Option<(Register, i32)>,
        size: u16,
        registers: [Option<Register>; 2],
    ) -> Self {
        Self {
            is_store: true,
            place,
            size,
            registers,
        }
    }
}

/// A set of AArch64's d8 to d15, the halves of vector registers that a function must preserve (AAPCS64,
/// "SIMD and Floating-Point registers"). They are kept apart from a [`RegisterSet`], so that code which
/// does not use them pays nothing for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doubles(pub(crate) u8);

impl Doubles {
    /// All eight registers.
    pub const ALL: Self = Self(u8::MAX);
    /// The DWARF number of d8.
    const FIRST: Register = 72;

    /// The set of the register with this DWARF number, which is empty if that is none of the eight.
    #[inline]
    pub fn of(register: Register) -> Self {
        Self(
            1u8.checked_shl(register.wrapping_sub(Self::FIRST).into())
                .unwrap_or(0),
        )
    }

    /// Whether it has no register.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its registers that are not in `other`.
    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The DWARF numbers of its registers, in order.
    pub fn iter(self) -> impl Iterator<Item = Register> {
        (0..8)
            .filter(move |bit| self.0 >> bit & 1 == 1)
            .map(|bit| Self::FIRST + bit)
    }
}

/// What an instruction does with its [`Doubles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DoubleUse {
    /// They get new results.
    Computed,
    /// They get the values of other registers, which may be copies of their own entry values.
    Copied,
    /// The step's [`Transfer`] loads or stores them.
    Transferred,
    /// They may get any value, or keep theirs.
    Unknown,
}

/// One instruction. Its effects are in terms of the registers as they were before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The instruction's address.
    pub address: u64,
    /// Its length in bytes.
    pub length: u8,
    /// Where execution goes next.
    pub control: Control,
    /// Every register that it may write. A call has none: see [`Machine::preserved`](crate::Machine::preserved).
    pub written: RegisterSet,
    /// Its load or store.
    pub transfer: Option<Transfer>,
    /// A register that it sets to another plus a constant.
    pub assigned: Option<(Register, Register, i32)>,
    /// Whether what else it writes may be an old value, or is not written at all. If not, it is a new
    /// result.
    pub is_opaque: bool,
    /// Whether it is a `nop`, or what a linker puts in place of the `nop` after a call.
    pub is_padding: bool,
    /// Those of d8 to d15 that it stores or may write.
    pub doubles: Doubles,
    pub(crate) double_use: DoubleUse,
}

impl Step {
    #[inline]
    pub(crate) fn new(address: u64, length: u8) -> Self {
        Self {
            address,
            length,
            control: Control::Next,
            written: RegisterSet::default(),
            transfer: None,
            assigned: None,
            is_opaque: false,
            is_padding: false,
            doubles: Doubles(0),
            double_use: DoubleUse::Unknown,
        }
    }

    /// The address after the instruction.
    #[inline]
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.length.into())
    }

    /// Where it branches, jumps or calls to, if the instruction or its relocation says.
    pub fn target(&self) -> Option<u64> {
        match self.control {
            Control::Branch(target) | Control::Jump(target) | Control::Call(target) => target,
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn assign(&mut self, target: Register, source: Register, offset: i32) {
        self.written.insert(target);
        self.assigned = Some((target, source, offset));
    }

    pub(crate) fn may_write(&mut self, registers: RegisterSet) {
        (self.written, self.is_opaque) = (registers, true);
    }
}
