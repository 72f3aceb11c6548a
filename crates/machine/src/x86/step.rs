//! What x86-64's instructions do to control flow, registers and the stack.

use iced_x86::{
    Code, Decoder, DecoderError, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory,
    InstructionInfoOptions, Mnemonic, OpKind, Register as Name,
};

use super::instruction::{number, writes};
use crate::instruction::Register;
use crate::step::{Control, RegisterSet, Step, Transfer};

const RBP: Register = 6;
const RSP: Register = 7;

/// Decodes instructions up to the end of `bytes`, or to one that is cut short.
pub fn decode(bytes: &[u8], address: u64, steps: &mut Vec<Step>) {
    let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
    let (mut factory, mut raw) = (InstructionInfoFactory::new(), Instruction::default());
    while decoder.can_decode() {
        decoder.decode_out(&mut raw);
        let mut step = Step::new(raw.ip(), raw.len() as u8);
        let is_zeros = bytes[..decoder.position()].ends_with(&[0, 0]) && raw.len() == 2;
        match decoder.last_error() {
            // Zeros read as `add %al,(%rax)`, but are filling or data.
            DecoderError::None if is_zeros => step.control = Control::Invalid,
            DecoderError::None => describe(&raw, &mut factory, &mut step),
            DecoderError::NoMoreBytes => return,
            _ => step.control = Control::Invalid,
        }
        steps.push(step);
    }
}

fn describe(raw: &Instruction, factory: &mut InstructionInfoFactory, step: &mut Step) {
    let target = (raw.op0_kind() == OpKind::NearBranch64).then(|| raw.near_branch64());
    step.control = match (raw.mnemonic(), raw.flow_control()) {
        (Mnemonic::Nop, _) => return step.is_padding = true,
        (Mnemonic::Int3 | Mnemonic::Hlt, _) | (_, FlowControl::Exception) => Control::Trap,
        (Mnemonic::Call, _) => Control::Call(target),
        (_, FlowControl::Next) => Control::Next,
        (_, FlowControl::ConditionalBranch) => Control::Branch(target),
        (_, FlowControl::UnconditionalBranch | FlowControl::IndirectBranch) => {
            Control::Jump(target)
        }
        (_, FlowControl::Return) => Control::Return,
        (Mnemonic::Xbegin, _) => Control::Branch(target),
        (_, FlowControl::XbeginXabortXend) => Control::Next,
        _ => Control::SystemCall,
    };
    match step.control {
        // The kernel returns a result in rax, and `syscall` itself overwrites rcx and r11.
        Control::SystemCall => return step.may_write(RegisterSet::of(&[0, 2, 11])),
        Control::Next | Control::Branch(_) => {}
        _ => return,
    }
    let info = factory.info_options(raw, InstructionInfoOptions::NO_MEMORY_USAGE);
    for used in info.used_registers() {
        if writes(used.access())
            && let Some(register) = number(used.register())
        {
            step.written.insert(register);
        }
    }
    let is_store = raw.op0_kind() == OpKind::Memory && writes(info.op0_access());
    let (first, second) = (whole(raw.op0_register()), whole(raw.op1_register()));
    let moved = raw.stack_pointer_increment();
    match raw.mnemonic() {
        Mnemonic::Leave => {
            step.transfer = Some(Transfer::load(Some((RBP, 0)), 8, [Some(RBP), None]));
            step.assign(RSP, RBP, 8);
        }
        // Of its two results, only the stack pointer is followed. The next row gives the frame pointer.
        Mnemonic::Enter => {
            step.transfer = Some(Transfer::store(Some((RSP, -8)), 8, [Some(RBP), None]));
            step.is_opaque = true;
            step.assign(RSP, RSP, moved);
        }
        _ if moved < 0 => {
            let size = moved.unsigned_abs() as u16;
            step.transfer = Some(Transfer::store(Some((RSP, moved)), size, [first, None]));
            // What is pushed from memory may be a saved value, as where a prologue aligns the stack.
            step.is_opaque = raw.op0_kind() == OpKind::Memory;
            step.assign(RSP, RSP, moved);
        }
        _ if moved > 0 => {
            step.transfer = Some(Transfer::load(Some((RSP, 0)), moved as u16, [first, None]));
            if first != Some(RSP) {
                step.assign(RSP, RSP, moved);
            }
        }
        Mnemonic::Mov if is_store => step.transfer = Some(store(raw, second)),
        Mnemonic::Mov if raw.op1_kind() == OpKind::Memory && first.is_some() => {
            step.transfer = Some(Transfer::load(place(raw), 8, [first, None]));
        }
        // `or $0,(%rsp)` and its like probe the stack or order memory, and change nothing.
        Mnemonic::Or | Mnemonic::Add | Mnemonic::Xor | Mnemonic::Shl
            if is_store && raw.try_immediate(1).is_ok_and(|operand| operand == 0) => {}
        _ if is_store => {
            step.transfer = Some(store(raw, None));
            step.is_opaque = raw.op1_kind() == OpKind::Register || raw.op_count() == 1;
        }
        // An exchange or a vector move may bring back a value that was put aside, or undo a change to it.
        Mnemonic::Xchg | Mnemonic::Movq | Mnemonic::Vmovq | Mnemonic::Pextrq => {
            step.is_opaque = true
        }
        Mnemonic::Vpextrq | Mnemonic::Kmovq => step.is_opaque = true,
        _ => {
            if let Some((target, (source, offset))) = first.zip(sum(raw)) {
                step.assign(target, source, offset);
            }
        }
    }
    step.is_padding = raw.code() == Code::Xchg_r16_AX && raw.op0_register() == Name::AX;
}

/// The DWARF number of a general register of 64 bits.
fn whole(name: Name) -> Option<Register> {
    name.is_gpr64().then(|| number(name))?
}

/// The address of the operand in memory, if it is a register plus a constant.
fn place(raw: &Instruction) -> Option<(Register, i32)> {
    let has_segment = matches!(raw.segment_prefix(), Name::FS | Name::GS);
    if raw.memory_index() != Name::None || has_segment {
        return None;
    }
    Some((
        whole(raw.memory_base())?,
        raw.memory_displacement64() as i32,
    ))
}

fn store(raw: &Instruction, register: Option<Register>) -> Transfer {
    let size = raw.memory_size().size() as u16;
    Transfer::store(place(raw), size, [register, None])
}

/// The result, if it is a register plus a constant.
fn sum(raw: &Instruction) -> Option<(Register, i32)> {
    let immediate = || Some(raw.try_immediate(1).ok()? as i32);
    match raw.mnemonic() {
        Mnemonic::Mov => Some((whole(raw.op1_register())?, 0)),
        Mnemonic::Lea => place(raw),
        Mnemonic::Add => Some((whole(raw.op0_register())?, immediate()?)),
        Mnemonic::Sub => Some((whole(raw.op0_register())?, immediate()?.checked_neg()?)),
        _ => None,
    }
}
