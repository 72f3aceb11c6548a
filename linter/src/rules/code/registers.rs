//! Sets of DWARF registers: those that an expression reads, and those that a call may overwrite.

use std::ops::{BitAnd, BitOr};

use gimli::Encoding;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_machine::{Machine, Registers};

/// A set of the DWARF registers below 128, which include all general and floating-point ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DwarfRegisters(u128);

/// The registers from `first` to `last`.
const fn span(first: u32, last: u32) -> u128 {
    (2 << last) - (1 << first)
}

impl DwarfRegisters {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);

    pub fn general(registers: Registers) -> Self {
        Self(registers.into())
    }

    /// The set of one register. It is empty for a number of 128 or more.
    pub fn only(register: u64) -> Self {
        Self(if register < 128 { 1 << register } else { 0 })
    }

    /// The registers that a callee may overwrite: the System V x86-64 psABI's §3.2.1, AAPCS64's §6.1,
    /// and ELFv2's §2.2.2. AArch64's x18 is left out, since a platform may reserve it.
    pub fn volatile(machine: Machine) -> Self {
        Self(match machine {
            Machine::X86 => span(0, 2) | span(4, 5) | span(8, 11) | span(17, 32) | span(67, 82),
            Machine::Aarch64 => span(0, 17) | 1 << 30 | span(64, 71) | span(80, 95),
            Machine::Power { .. } => 1 | span(3, 12) | span(32, 45) | span(77, 96),
        })
    }

    /// The first registers for an integer result and for a floating-point or vector result.
    pub fn results(machine: Machine) -> Self {
        Self(match machine {
            Machine::X86 => 1 | 1 << 17,
            Machine::Aarch64 => 1 | 1 << 64,
            Machine::Power { .. } => 1 << 3 | 1 << 33 | 1 << 79,
        })
    }

    /// The registers that an expression reads outside `DW_OP_entry_value`. None are if it does not
    /// decode.
    #[inline]
    pub fn read_by(expression: Slice<'_>, encoding: Encoding) -> Self {
        // Most locations are one of `DW_OP_reg0` to `DW_OP_reg31`.
        if let &[opcode @ 0x50..=0x6f] = expression.slice() {
            return Self::only((opcode - gimli::DW_OP_reg0.0).into());
        }
        let mut read = Self::NONE;
        for operation in OperationIter::of(expression, encoding) {
            let Ok(operation) = operation else {
                return Self::NONE;
            };
            read = read | operation.named_register().map_or(Self::NONE, Self::only);
        }
        read
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The register with the lowest number.
    pub fn first(self) -> Option<u16> {
        (self.0 != 0).then(|| self.0.trailing_zeros() as u16)
    }
}

impl BitAnd for DwarfRegisters {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for DwarfRegisters {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Whether a register is the stack pointer or the frame pointer.
pub fn is_stack_base(machine: Machine, register: u8) -> bool {
    register == machine.stack_pointer() || register == machine.frame_pointer()
}
