//! What an instruction does to memory and to the general registers, in one form for all machines.

/// A register, by its DWARF number. The general ones are below 32.
pub type Register = u8;

/// A set of general registers, with a bit for each DWARF number.
pub type Registers = u32;

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// It reads.
    Load,
    /// It writes.
    Store,
    /// It reads, then writes.
    Modify,
}

impl Direction {
    /// `load`, `store` or `modify`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Modify => "modify",
        }
    }
}

/// What the offset of a [`Sum`] counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Nothing: the offset is a plain number.
    Zero,
    /// The contents of a register.
    Register(Register),
    /// The offset is an address in the file, from the pc or a relocation.
    File,
    /// Something that is not followed, such as a relocation for thread-local storage.
    Unknown,
}

/// An address or a value of the form `base + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sum {
    /// What the offset counts from.
    pub base: Base,
    /// The index register and its scale, if there is one.
    pub index: Option<(Register, u64)>,
    /// The constant part.
    pub offset: i64,
    /// The address of the variable that a relocation names, where the offset is from one.
    pub symbol: Option<u64>,
}

impl Sum {
    /// A value of which nothing is known.
    pub const UNKNOWN: Self = Self::new(Base::Unknown, 0);

    /// A base plus an offset, with no index.
    pub const fn new(base: Base, offset: i64) -> Self {
        let index = None;
        Self {
            base,
            index,
            offset,
            symbol: None,
        }
    }

    /// A register's contents plus an offset.
    pub fn register(register: Register, offset: i64) -> Self {
        Self::new(Base::Register(register), offset)
    }

    /// A fixed address in the file.
    pub fn address(address: u64) -> Self {
        Self::new(Base::File, address as i64)
    }

    pub(crate) fn number(number: i64) -> Self {
        Self::new(Base::Zero, number)
    }

    pub(crate) fn scaled(register: Register, scale: u64) -> Self {
        Self::number(0).plus(register, scale)
    }

    pub(crate) fn plus(self, register: Register, scale: u64) -> Self {
        let index = Some((register, scale));
        Self { index, ..self }
    }
}

/// x86-64's two segments that have a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    /// The segment of thread-local storage in user programs.
    Fs,
    /// The segment of per-CPU data in Linux.
    Gs,
}

/// An instruction's operand in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The operand's address.
    pub address: Sum,
    /// The segment whose base is added to the address.
    pub segment: Option<Segment>,
    /// The operand's size in bytes. None where a register holds it.
    pub size: Option<u32>,
    /// Whether the operand is read, written or both.
    pub direction: Direction,
    /// The registers that get the first and the second 8 bytes, unchanged.
    pub loaded: [Option<Register>; 2],
    /// Whether the operand is the GOT entry that a linker will make for `address`.
    pub is_through_got: bool,
    /// A register gives the number of a bit, which may lie in a later word, as with `bts`.
    pub has_bit_number: bool,
}

impl Memory {
    pub(crate) fn new(address: Sum, size: u32, direction: Direction) -> Self {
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

/// The value that an instruction assigns to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A sum of the full width of a register.
    Sum(Sum),
    /// A sum that is truncated or extended, so it may be an index but is no pointer.
    Narrow(Sum),
    /// A number that has no bit set outside this mask.
    Masked(u64),
    /// AArch64's `sp_el0`.
    UserStackPointer,
    /// Any other system register.
    System,
}

/// Where execution goes after an instruction. A target is None where a register holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the target or to the next instruction.
    Branch(Option<u64>),
    /// Always to the target.
    Jump(Option<u64>),
    /// To the target, and later back to the next instruction.
    Call(Option<u64>),
    /// Back to the caller.
    Return,
}

/// The effects of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The instruction's address.
    pub address: u64,
    /// Its length in bytes.
    pub length: u8,
    /// Whether the decoder knows the instruction. If not, it may touch any memory and write every
    /// register.
    pub is_known: bool,
    /// Its operand in memory, if it loads or stores.
    pub memory: Option<Memory>,
    /// The register that it computes, in terms of the registers as they were before it.
    pub assigned: Option<(Register, Source)>,
    /// Every register that it may write, apart from those that a callee does.
    pub written: Registers,
    /// Where execution goes next.
    pub flow: Flow,
}

impl Instruction {
    pub(crate) fn new(address: u64, length: u8) -> Self {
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

    pub(crate) fn unknown(address: u64, length: u8) -> Self {
        Self {
            is_known: false,
            written: !0,
            ..Self::new(address, length)
        }
    }

    /// The address after the instruction.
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

    pub(crate) fn write(&mut self, register: Register) {
        self.written |= 1 << register;
    }

    pub(crate) fn assign(&mut self, register: Register, source: Source) {
        self.write(register);
        self.assigned = Some((register, source));
    }
}
