//! What PowerPC's instructions do to control flow, registers and the stack.

use super::instruction;
use super::word::Word;
use crate::instruction::{Base, Direction, Flow, Instruction, Register, Source, Sum};
use crate::step::{Control, LINK_REGISTER, RegisterSet, Step, Transfer};

/// The DWARF number of f0.
const F0: Register = 32;
/// `ld r2,24(r1)` and the first ABI's `ld r2,40(r1)`, which a linker puts in the `nop` after a call.
const TOC_RELOADS: [u32; 2] = [0xe841_0018, 0xe841_0028];
/// `mflr` and `mtlr` without their general register.
pub const MFLR: u32 = 0x7c08_02a6;
pub const MTLR: u32 = 0x7c08_03a6;
pub const WITHOUT_RT: u32 = !(31 << 21);

/// Decodes instructions up to the end of `bytes`, or to one that is cut short.
pub fn decode(mut bytes: &[u8], mut address: u64, is_big_endian: bool, steps: &mut Vec<Step>) {
    while let Some(word) = Word::read(bytes, is_big_endian)
        && let Some(decoded) = instruction::decode(bytes, address, is_big_endian)
    {
        steps.push(step(word, &decoded));
        (bytes, address) = (&bytes[decoded.length.into()..], decoded.end());
    }
}

fn step(word: Word, decoded: &Instruction) -> Step {
    let mut step = Step::new(decoded.address, decoded.length);
    let (opcode, extended, rt) = (word.field(26, 6), word.field(1, 10), word.rt());
    match opcode {
        // GCC puts jump tables among the code, and their entries are small numbers of either sign.
        _ if opcode == 0 || word.0 >> 18 == 0x3fff => step.control = Control::Invalid,
        2 | 3 if rt == 31 => step.control = Control::Trap,
        31 if matches!(extended, 4 | 68) && rt == 31 => step.control = Control::Trap,
        17 => {
            step.may_write(RegisterSet::of(&[0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]));
            // `scv` returns through the link register.
            if word.field(0, 2) == 1 {
                step.written.insert(LINK_REGISTER);
            }
            step.control = Control::SystemCall;
        }
        24 if rt == word.ra() && word.d() == 0 => step.is_padding = true,
        31 if word.0 & WITHOUT_RT == MFLR => step.assign(rt, LINK_REGISTER, 0),
        31 if word.0 & WITHOUT_RT == MTLR => step.assign(LINK_REGISTER, rt, 0),
        // Vector and floating-point instructions that the decoder does not tell apart leave r1 alone.
        4 | 60 => step.may_write(RegisterSet::general(decoded.written & !(1 << 1))),
        _ if !decoded.is_known => step.may_write(RegisterSet::general(!0)),
        _ => {
            step.written = RegisterSet::general(decoded.written);
            // Moves from vector and special registers may bring back a value that was put aside.
            step.is_opaque = opcode == 31 && matches!(extended, 51 | 307 | 339);
            step.is_padding = TOC_RELOADS.contains(&word.0);
            step.transfer = transfer(word, decoded);
            if let Some((target, Source::Sum(sum))) = decoded.assigned
                && let Some((source, offset)) = place(sum)
            {
                step.assign(target, source, offset);
            }
            step.control = match decoded.flow {
                Flow::Next => Control::Next,
                Flow::Branch(target) => Control::Branch(target),
                Flow::Jump(target) => Control::Jump(target),
                Flow::Call(target) => Control::Call(target),
                Flow::Return => Control::Return,
            };
        }
    }
    step
}

fn place(sum: Sum) -> Option<(Register, i32)> {
    match (sum.base, sum.index) {
        (Base::Register(base), None) => Some((base, sum.offset.try_into().ok()?)),
        _ => None,
    }
}

fn transfer(word: Word, decoded: &Instruction) -> Option<Transfer> {
    let memory = decoded.memory?;
    let (place, size) = (place(memory.address), memory.size? as u16);
    if memory.direction == Direction::Load {
        return Some(Transfer::load(place, size, memory.loaded));
    }
    let stored = match (word.field(26, 6), word.field(1, 10)) {
        (62, _) | (31, 149 | 181) if size == 8 => Some(word.rt()), // std, stdu, stdx, stdux
        (54 | 55, _) | (31, 727 | 759) => Some(F0 + word.rt()),    // stfd and the same forms
        _ => None,
    };
    Some(Transfer::store(place, size, [stored, None]))
}
