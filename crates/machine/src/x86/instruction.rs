//! x86-64, by iced-x86, which also knows the registers and memory that each instruction uses.

use std::cell::RefCell;

use iced_x86::{
    Decoder, DecoderError, DecoderOptions, FlowControl, InstructionInfoFactory, Mnemonic, OpAccess,
    OpKind, Register as Name, UsedMemory,
};

use crate::instruction::{
    Base, Direction, Flow, Instruction, Memory, Register, Segment, Source, Sum,
};

thread_local!(static FACTORY: RefCell<InstructionInfoFactory> = RefCell::new(InstructionInfoFactory::new()));

pub fn decode(bytes: &[u8], address: u64) -> Option<Instruction> {
    let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
    let raw = decoder.decode();
    match decoder.last_error() {
        DecoderError::None => {}
        DecoderError::NoMoreBytes => return None,
        _ => return Some(Instruction::unknown(address, 1)),
    }
    let mut decoded = Instruction::new(address, raw.len() as u8);
    FACTORY.with_borrow_mut(|factory| {
        let info = factory.info(&raw);
        for used in info.used_registers() {
            if let Some(register) = number(used.register())
                && writes(used.access())
            {
                decoded.write(register);
            }
        }
        // A call's own push is not what anyone asks about, but the operand of `push 8(%rdi)` is.
        let is_explicit = raw.op_kinds().any(|kind| kind == OpKind::Memory);
        if is_explicit || raw.flow_control() == FlowControl::Next {
            decoded.memory = info.used_memory().first().map(|used| memory(&raw, used));
        }
    });
    let target = (raw.op0_kind() == OpKind::NearBranch64).then(|| raw.near_branch64());
    decoded.flow = match raw.flow_control() {
        FlowControl::Next => Flow::Next,
        FlowControl::ConditionalBranch => Flow::Branch(target),
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => Flow::Jump(target),
        FlowControl::Return => Flow::Return,
        _ if raw.mnemonic() == Mnemonic::Call => Flow::Call(target),
        // System calls, traps and transactions run code that we do not see.
        _ => {
            decoded.written = !0;
            target.map_or(Flow::Next, |_| Flow::Branch(target))
        }
    };
    if let Some((register, source)) = assignment(&raw) {
        decoded.assign(register, source);
    }
    if let Some(memory) = &mut decoded.memory
        && matches!(raw.mnemonic(), Mnemonic::Mov | Mnemonic::Pop)
        && raw.op0_register().is_gpr64()
    {
        memory.loaded[0] = number(raw.op0_register());
    }
    Some(decoded)
}

/// Whether the field that starts at this byte of the instruction is its displacement.
pub fn is_displacement(bytes: &[u8], at: u64) -> bool {
    let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
    let raw = decoder.decode();
    let offsets = decoder.get_constant_offsets(&raw);
    offsets.has_displacement() && offsets.displacement_offset() as u64 == at
}

pub fn writes(access: OpAccess) -> bool {
    use OpAccess::*;
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}

/// The DWARF number of the general register that this is, or is a part of.
pub fn number(name: Name) -> Option<Register> {
    const BY_ENCODING: [Register; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];
    let full = name.full_register();
    full.is_gpr64()
        .then(|| BY_ENCODING.get(full.number()).copied())?
}

fn sum(base: Name, index: Name, scale: u32, offset: u64) -> Sum {
    let base = match number(base) {
        Some(register) => Base::Register(register),
        None if base == Name::None => Base::Zero,
        None => Base::Unknown,
    };
    let sum = Sum::new(base, offset as i64);
    match number(index) {
        Some(register) => sum.plus(register, scale.into()),
        None if index == Name::None => sum,
        None => Sum::UNKNOWN,
    }
}

fn memory(raw: &iced_x86::Instruction, used: &UsedMemory) -> Memory {
    let address = if raw.memory_base() == Name::RIP && used.base() == Name::None {
        Sum::address(raw.ip_rel_memory_address())
    } else if used.address_size() == iced_x86::CodeSize::Code64 {
        sum(used.base(), used.index(), used.scale(), used.displacement())
    } else {
        Sum::UNKNOWN
    };
    let direction = match used.access() {
        OpAccess::Read | OpAccess::CondRead => Direction::Load,
        OpAccess::Write | OpAccess::CondWrite => Direction::Store,
        _ => Direction::Modify,
    };
    let tests_bit = matches!(
        raw.mnemonic(),
        Mnemonic::Bt | Mnemonic::Bts | Mnemonic::Btr | Mnemonic::Btc
    );
    Memory {
        has_bit_number: tests_bit && raw.op1_kind() == OpKind::Register,
        segment: match used.segment() {
            Name::FS => Some(Segment::Fs),
            Name::GS => Some(Segment::Gs),
            _ => None,
        },
        ..Memory::new(address, used.memory_size().size() as u32, direction)
    }
}

fn assignment(raw: &iced_x86::Instruction) -> Option<(Register, Source)> {
    let (first, second) = (raw.op0_register(), number(raw.op1_register()));
    if matches!(raw.mnemonic(), Mnemonic::Push | Mnemonic::Pop) && first != Name::RSP {
        let moved = raw.stack_pointer_increment().into();
        return Some((7, Source::Sum(Sum::register(7, moved))));
    }
    if raw.mnemonic() == Mnemonic::Cdqe {
        return Some((0, Source::Narrow(Sum::register(0, 0))));
    }
    if first.size() < 4 {
        return None;
    }
    let target = number(first)?;
    let immediate = raw.try_immediate(raw.op_count() - 1).ok();
    let signed = immediate.map(|bits| {
        if first.is_gpr64() {
            bits as i64
        } else {
            (bits as i32).into()
        }
    });
    let sum = match (raw.mnemonic(), second, signed) {
        (Mnemonic::Mov, None, Some(_)) => {
            return Some((target, Source::Sum(Sum::number(immediate? as i64))));
        }
        (Mnemonic::Xor, ..) if first == raw.op1_register() => {
            return Some((target, Source::Sum(Sum::number(0))));
        }
        (Mnemonic::And, None, Some(mask @ 0..)) => {
            return Some((target, Source::Masked(mask as u64)));
        }
        (Mnemonic::Shr, _, Some(bits @ 1..)) if bits < 8 * first.size() as i64 => {
            let all_ones = u64::MAX >> (64 - 8 * first.size());
            return Some((target, Source::Masked(all_ones >> bits)));
        }
        (Mnemonic::Movzx, Some(_), _) => {
            let all_ones = u64::MAX >> (64 - 8 * raw.op1_register().size());
            return Some((target, Source::Masked(all_ones)));
        }
        (Mnemonic::Movsxd, Some(source), _) => {
            return Some((target, Source::Narrow(Sum::register(source, 0))));
        }
        (Mnemonic::Lea, ..) if raw.memory_base() == Name::RIP => {
            Sum::address(raw.ip_rel_memory_address())
        }
        (Mnemonic::Lea, ..) if !raw.memory_base().is_gpr32() && !raw.memory_index().is_gpr32() => {
            let (base, index) = (raw.memory_base(), raw.memory_index());
            let (scale, offset) = (raw.memory_index_scale(), raw.memory_displacement64());
            sum(base, index, scale, offset)
        }
        (Mnemonic::Mov, Some(source), _) => Sum::register(source, 0),
        (Mnemonic::Add, Some(source), _) => Sum::register(target, 0).plus(source, 1),
        (Mnemonic::Add, _, Some(number)) => Sum::register(target, number),
        (Mnemonic::Sub, _, Some(number)) => Sum::register(target, number.wrapping_neg()),
        (Mnemonic::Inc, ..) => Sum::register(target, 1),
        (Mnemonic::Dec, ..) => Sum::register(target, -1),
        (Mnemonic::Shl | Mnemonic::Sal, _, Some(bits @ 0..32)) => Sum::scaled(target, 1 << bits),
        (Mnemonic::Imul, Some(source), Some(factor @ 1..)) => Sum::scaled(source, factor as u64),
        _ => return None,
    };
    Some(if first.is_gpr64() {
        (target, Source::Sum(sum))
    } else {
        (target, Source::Narrow(sum))
    })
}
