//! The changes of the stack pointer that a [`Step`] does not describe, since they add no immediate.

use iced_x86::{Decoder, DecoderOptions, Mnemonic, Register as Name};

use crate::image::Image;
use crate::machine::Machine;
use crate::power::word::Word;
use crate::step::Step;

/// What an instruction does to the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackChange {
    /// The instruction adds this number, which the one before it put in a register.
    Constant(i32),
    /// The instruction adds or subtracts a register's value.
    Variable,
    /// The instruction rounds the stack pointer down to a multiple of this number.
    Aligned(u64),
}

impl StackChange {
    /// Decodes a step again, which is slow. `previous` is the step that always runs just before it.
    pub fn of(image: &Image<'_>, previous: Option<&Step>, step: &Step) -> Option<Self> {
        let bytes = image.bytes(step.address);
        let before = previous.map_or(&[][..], |previous| image.bytes(previous.address));
        match image.machine {
            Machine::X86 => x86(bytes),
            Machine::Aarch64 => {
                let word = |bytes: &[u8]| Some(u32::from_le_bytes(*bytes.first_chunk()?));
                aarch64(word(before), word(bytes)?)
            }
            Machine::Power { is_big_endian } => {
                // `stdux r1,r1,rB`
                let is_update = Word::read(bytes, is_big_endian)?.0 & !(31 << 11) == 0x7c21_016a;
                is_update.then_some(Self::Variable)
            }
        }
    }
}

fn x86(bytes: &[u8]) -> Option<StackChange> {
    let raw = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    match (raw.mnemonic(), raw.try_immediate(1)) {
        _ if raw.op0_register() != Name::RSP => None,
        (Mnemonic::And, Ok(mask)) => Some(StackChange::Aligned(
            1u64.checked_shl(mask.trailing_zeros())?,
        )),
        (Mnemonic::Add | Mnemonic::Sub, Err(_)) => Some(StackChange::Variable),
        _ => None,
    }
}

fn aarch64(previous: Option<u32>, word: u32) -> Option<StackChange> {
    // `and sp, xN, #mask`, where the mask is a run of ones that ends at the highest bit.
    if word & 0xffc0_001f == 0x9240_001f {
        let (rotation, zeros) = (word >> 16 & 63, 63 - (word >> 10 & 63));
        return (rotation + zeros == 64).then(|| StackChange::Aligned(1 << zeros));
    }
    // `add sp, sp, xM` and `sub sp, sp, xM`
    let register = word >> 16 & 31;
    if word & 0xbfe0_ffff != 0x8b20_63ff || register == 31 {
        return None;
    }
    // `movz` of that register, without a shift.
    let Some(previous) =
        previous.filter(|previous| previous & 0x7fe0_001f == 0x5280_0000 | register)
    else {
        return Some(StackChange::Variable);
    };
    let number = (previous >> 5 & 0xffff) as i32;
    let is_sub = word >> 30 & 1 == 1;
    Some(StackChange::Constant(if is_sub { -number } else { number }))
}
