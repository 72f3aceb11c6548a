//! The fields of a PowerPC instruction word, and what its loads and stores have in common.

use crate::instruction::Direction::{self, Load, Store};
use crate::instruction::{Base, Instruction, Memory, Register, Source, Sum};

/// One 32-bit instruction word.
#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    /// The word at the start of `bytes`.
    pub fn read(bytes: &[u8], is_big_endian: bool) -> Option<Self> {
        let bytes = *bytes.first_chunk()?;
        Some(Self(if is_big_endian {
            u32::from_be_bytes(bytes)
        } else {
            u32::from_le_bytes(bytes)
        }))
    }

    pub fn field(self, shift: u32, bits: u32) -> u32 {
        self.0 >> shift & ((1 << bits) - 1)
    }

    /// RT, which is RS where RA is the target.
    pub fn rt(self) -> Register {
        self.field(21, 5) as Register
    }

    pub fn ra(self) -> Register {
        self.field(16, 5) as Register
    }

    pub fn rb(self) -> Register {
        self.field(11, 5) as Register
    }

    pub fn d(self) -> i64 {
        (self.0 as i16).into()
    }

    /// `(RA|0) + offset`
    pub fn based(self, offset: i64) -> Sum {
        match self.ra() {
            0 => Sum::new(Base::Zero, offset),
            base => Sum::register(base, offset),
        }
    }
}

/// What a load or store moves.
#[derive(Clone, Copy)]
pub enum Data {
    /// This many bytes, to or from RT.
    General(u32),
    /// To or from RT with its bytes reversed, or RT and the next register.
    Changed(u32),
    /// To or from a floating-point or vector register.
    Other(u32),
}

/// A direction, the data, and whether RA gets the address.
pub type Transfer = (Direction, Data, bool);

/// Records a load or store in `decoded`, with the registers that it writes.
pub fn transfer(decoded: &mut Instruction, word: Word, address: Sum, transfer: Transfer) {
    let (direction, data, updates) = transfer;
    let (Data::General(size) | Data::Changed(size) | Data::Other(size)) = data;
    let mut memory = Memory::new(address, size, direction);
    match (direction, data) {
        (Store, _) | (_, Data::Other(_)) => {}
        (_, Data::Changed(16)) => decoded.written |= 3 << (word.rt() & 30),
        _ => decoded.write(word.rt()),
    }
    memory.loaded[0] = matches!((direction, data), (Load, Data::General(8))).then(|| word.rt());
    if updates && word.ra() == 0 {
        // An invalid form.
        return *decoded = Instruction::unknown(decoded.address, decoded.length);
    } else if updates {
        decoded.assign(word.ra(), Source::Sum(address));
    }
    decoded.memory = Some(memory);
}
