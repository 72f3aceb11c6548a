//! The machines that are decoded, and the conventions of their psABIs.

use opdwarf_dwarf::container::{Architecture, FileHeader};

use crate::instruction::{Instruction, Register, Registers};
use crate::step::{LINK_REGISTER, RegisterSet, Step};
use crate::{aarch64, power, x86};

/// An instruction set that is decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// x86-64.
    X86,
    /// 64-bit Arm.
    Aarch64,
    /// 64-bit PowerPC.
    Power {
        /// Whether instructions are stored with their most significant byte first.
        is_big_endian: bool,
    },
}

impl Machine {
    /// The machine of a file, if it is one that is decoded.
    pub fn of(header: &FileHeader) -> Option<Self> {
        match (header.architecture, header.address_size) {
            (Architecture::X86_64, 8) => Some(Self::X86),
            (Architecture::Aarch64, 8) => Some(Self::Aarch64),
            (Architecture::Ppc64, _) => Some(Self::Power {
                is_big_endian: header.is_big_endian,
            }),
            _ => None,
        }
    }

    /// Decodes the instruction at the start of `bytes`, which lie at `address`. None if the bytes end
    /// before the instruction does.
    pub fn decode(self, bytes: &[u8], address: u64) -> Option<Instruction> {
        match self {
            Self::X86 => x86::instruction::decode(bytes, address),
            Self::Aarch64 => aarch64::instruction::decode(bytes, address),
            Self::Power { is_big_endian } => {
                power::instruction::decode(bytes, address, is_big_endian)
            }
        }
    }

    /// How many general registers there are. Their DWARF numbers come first.
    pub fn general_registers(self) -> u16 {
        if self == Self::X86 { 16 } else { 32 }
    }

    /// The stack pointer's DWARF number.
    #[inline]
    pub fn stack_pointer(self) -> Register {
        match self {
            Self::X86 => 7,
            Self::Aarch64 => 31,
            Self::Power { .. } => 1,
        }
    }

    /// The register in which a function returns a pointer.
    pub fn result(self) -> Register {
        match self {
            Self::X86 | Self::Aarch64 => 0,
            Self::Power { .. } => 3,
        }
    }

    /// The registers that a call leaves unchanged, by the machine's psABI.
    #[inline]
    pub fn preserved(self) -> Registers {
        match self {
            Self::X86 => 1 << 3 | 1 << 6 | 1 << 7 | 0xf << 12,
            Self::Aarch64 => 0x7ff << 19 | 1 << 31,
            Self::Power { .. } => 1 << 1 | !0 << 13,
        }
    }

    /// The register that compilers use as a frame pointer.
    #[inline]
    pub fn frame_pointer(self) -> Register {
        match self {
            Self::X86 => 6,
            Self::Aarch64 => 29,
            Self::Power { .. } => 31,
        }
    }

    /// The register in which a call puts the return address. None where it pushes it.
    #[inline]
    pub fn link_register(self) -> Option<Register> {
        match self {
            Self::X86 => None,
            Self::Aarch64 => Some(30),
            Self::Power { .. } => Some(LINK_REGISTER),
        }
    }

    /// How many bytes a call pushes, which is the CFA's distance from the stack pointer at an entry.
    #[inline]
    pub fn pushed_by_call(self) -> i32 {
        if self == Self::X86 { 8 } else { 0 }
    }

    /// The usual column of the return address in call frame information.
    #[inline]
    pub fn return_address(self) -> Register {
        self.link_register().unwrap_or(16)
    }

    /// The registers that a function must have restored when it returns: the link register, and the
    /// preserved ones other than the stack pointer.
    #[inline]
    pub fn restored(self) -> RegisterSet {
        let mut set = RegisterSet::general(self.preserved() & !(1 << self.stack_pointer()));
        if let Some(link) = self.link_register() {
            set.insert(link);
        }
        set
    }

    /// Whether saves of this register are followed. They are for the return address, and for the
    /// preserved general and floating-point registers.
    #[inline]
    pub fn is_saved(self, register: Register) -> bool {
        match (self, register) {
            (Self::X86, 16) | (Self::Aarch64, 72..80) | (Self::Power { .. }, 46..64) => true,
            (Self::Aarch64, LINK_REGISTER) => false,
            _ => self.restored().contains(register),
        }
    }

    /// The name of the register with this DWARF number.
    pub fn register_name(self, register: Register) -> String {
        const X86: [&str; 8] = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"];
        match (self, register) {
            (Self::X86, 0..8) => X86[usize::from(register)].to_owned(),
            (Self::X86, 16) => "rip".to_owned(),
            (Self::X86, 17..33) => format!("xmm{}", register - 17),
            (Self::Aarch64, 0..31) => format!("x{register}"),
            (Self::Aarch64, 31) => "sp".to_owned(),
            (Self::Aarch64, 64..96) => format!("d{}", register - 64),
            (Self::Power { .. }, 32..=63) => format!("f{}", register - 32),
            (Self::Power { .. }, LINK_REGISTER) => "lr".to_owned(),
            _ => format!("r{register}"),
        }
    }

    /// Appends the steps of all the whole instructions in `bytes`, which lie at `address`.
    pub fn steps(self, bytes: &[u8], address: u64, steps: &mut Vec<Step>) {
        match self {
            Self::X86 => x86::step::decode(bytes, address, steps),
            Self::Aarch64 => aarch64::step::decode(bytes, address, steps),
            Self::Power { is_big_endian } => {
                power::step::decode(bytes, address, is_big_endian, steps)
            }
        }
    }

    /// The instruction at the start of `bytes` as assembly. `name` gives the text for a branch's target.
    pub fn text(self, bytes: &[u8], address: u64, name: &dyn Fn(u64) -> String) -> String {
        match self {
            Self::X86 => x86::text(bytes, address, name),
            Self::Aarch64 => aarch64::text(bytes, address, name),
            Self::Power { is_big_endian } => power::text::text(bytes, address, is_big_endian, name),
        }
    }
}
