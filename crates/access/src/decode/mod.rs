//! What an instruction does to memory and the general registers, in one form for all machines.

mod aarch64;
mod power;
mod x86;

use crate::answer::Direction;

/// A general register, by its DWARF number. All are below 32.
pub type Register = u8;

/// A bit for each register.
pub type Registers = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    X86,
    Aarch64,
    Power { is_big_endian: bool },
}

impl Machine {
    /// None if the bytes end before the instruction does.
    pub fn decode(self, bytes: &[u8], address: u64) -> Option<Instruction> {
        match self {
            Self::X86 => x86::decode(bytes, address),
            Self::Aarch64 => aarch64::decode(bytes, address),
            Self::Power { is_big_endian } => power::decode(bytes, address, is_big_endian),
        }
    }

    /// How many general registers there are. Their DWARF numbers come first.
    pub fn general_registers(self) -> u16 {
        if self == Self::X86 { 16 } else { 32 }
    }

    pub fn stack_pointer(self) -> Register {
        match self {
            Self::X86 => 7,
            Self::Aarch64 => 31,
            Self::Power { .. } => 1,
        }
    }

    /// Where a function returns a pointer.
    pub fn result(self) -> Register {
        match self {
            Self::X86 | Self::Aarch64 => 0,
            Self::Power { .. } => 3,
        }
    }

    /// What a call leaves alone, by the machine's ELF ABI.
    pub fn preserved(self) -> Registers {
        match self {
            Self::X86 => 1 << 3 | 1 << 6 | 1 << 7 | 0xf << 12,
            Self::Aarch64 => 0x7ff << 19 | 1 << 31,
            Self::Power { .. } => 1 << 1 | !0 << 13,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Zero,
    Register(Register),
    /// The offset is an address in the file, from the pc or a relocation.
    File,
    /// It depends on what is not followed, such as a relocation for thread-local storage.
    Unknown,
}

/// `base + index * scale + offset`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sum {
    pub base: Base,
    pub index: Option<(Register, u64)>,
    pub offset: i64,
    /// The address of the variable that a relocation names, where the offset is from one.
    pub symbol: Option<u64>,
}

impl Sum {
    pub const UNKNOWN: Self = Self::new(Base::Unknown, 0);

    pub const fn new(base: Base, offset: i64) -> Self {
        let index = None;
        Self {
            base,
            index,
            offset,
            symbol: None,
        }
    }

    pub fn register(register: Register, offset: i64) -> Self {
        Self::new(Base::Register(register), offset)
    }

    pub fn address(address: u64) -> Self {
        Self::new(Base::File, address as i64)
    }

    fn number(number: i64) -> Self {
        Self::new(Base::Zero, number)
    }

    fn scaled(register: Register, scale: u64) -> Self {
        Self::number(0).plus(register, scale)
    }

    fn plus(self, register: Register, scale: u64) -> Self {
        let index = Some((register, scale));
        Self { index, ..self }
    }
}

/// x86-64's two segments that have a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Fs,
    Gs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub address: Sum,
    pub segment: Option<Segment>,
    /// In bytes. None where a register holds it.
    pub size: Option<u32>,
    pub direction: Direction,
    /// The registers that get the first and the second 8 bytes, unchanged.
    pub loaded: [Option<Register>; 2],
    /// It reads the GOT entry that a linker will make for `address`.
    pub is_through_got: bool,
    /// A register gives the number of a bit, which may lie in a later word, as with `bts`.
    pub has_bit_number: bool,
}

impl Memory {
    fn new(address: Sum, size: u32, direction: Direction) -> Self {
        Self {
            address,
            segment: None,
            size: (size > 0).then_some(size),
            direction,
            loaded: [None; 2],
            is_through_got: false,
            has_bit_number: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Sum(Sum),
    /// Cut or extended, so it may be an index but is no pointer.
    Narrow(Sum),
    /// A number that has no bit set outside this mask.
    Masked(u64),
    /// AArch64's `sp_el0`.
    UserStackPointer,
    /// Any other system register.
    System,
}

/// A target is None where a register holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// It may go on to the next instruction too.
    Branch(Option<u64>),
    Jump(Option<u64>),
    Call(Option<u64>),
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub address: u64,
    pub length: u8,
    /// If not, it may touch any memory and write every register.
    pub is_known: bool,
    pub memory: Option<Memory>,
    /// From the registers as they were before.
    pub assigned: Option<(Register, Source)>,
    /// All that it may write, apart from what a callee does.
    pub written: Registers,
    pub flow: Flow,
}

impl Instruction {
    fn new(address: u64, length: u8) -> Self {
        Self {
            address,
            length,
            is_known: true,
            memory: None,
            assigned: None,
            written: 0,
            flow: Flow::Next,
        }
    }

    fn unknown(address: u64, length: u8) -> Self {
        Self {
            is_known: false,
            written: !0,
            ..Self::new(address, length)
        }
    }

    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.length.into())
    }

    /// Whether the register is the base of an address that it touches or makes.
    pub fn counts_from(&self, register: Register) -> bool {
        let made = match self.assigned {
            Some((_, Source::Sum(sum))) => Some(sum),
            _ => None,
        };
        let sum = self.memory.map(|memory| memory.address).or(made);
        sum.is_some_and(|sum| sum.base == Base::Register(register))
    }

    fn write(&mut self, register: Register) {
        self.written |= 1 << register;
    }

    fn assign(&mut self, register: Register, source: Source) {
        self.write(register);
        self.assigned = Some((register, source));
    }
}

pub(crate) use x86::is_displacement;
