//! Which instructions the kernel can step or emulate: each machine's `arch_prepare_kprobe` and
//! `arch_uprobe_analyze_insn`.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use opdwarf_dwarf::container::Architecture;

use super::{Obstacle, ObstacleKind};
use crate::target::{Target, TargetKind};

/// Decoding stops this far from the last address that is known to start an instruction.
const MAX_DECODED: u64 = 1 << 20;
/// How far back AArch64's kprobes look for a load-exclusive.
const MAX_ATOMIC_INSTRUCTIONS: u64 = 32;

/// Why `pc` is not the start of an instruction, given that `known` is one and is no later.
pub fn misalignment(target: &Target<'_, '_>, known: u64, pc: u64) -> Option<Obstacle> {
    let unknown = |why: &str| {
        Some(ObstacleKind::Unknown.because(format!(
            "whether an instruction starts here is not known: {why}"
        )))
    };
    if pc - known > MAX_DECODED {
        return unknown("no row of the line table is near");
    }
    let mut start = known;
    while start < pc {
        let length = match length(target, start) {
            Ok(length) => length,
            Err(why) => return unknown(why),
        };
        if pc - start < length {
            let place = target.units.layout().display(start);
            return Some(
                ObstacleKind::Misaligned
                    .because(format!("it is in the middle of the instruction at {place}")),
            );
        }
        start += length;
    }
    None
}

fn length(target: &Target<'_, '_>, pc: u64) -> Result<u64, &'static str> {
    let program = target.program();
    let first_byte = || (program.bytes_at(pc).first().copied()).ok_or("this file lacks the code");
    match target.machine {
        Architecture::Aarch64 | Architecture::Ppc | Architecture::LoongArch => Ok(4),
        // Power ISA 3.1 gives a prefix the primary opcode 1.
        Architecture::Ppc64 if program.u32_at(pc).is_some_and(|word| word >> 26 == 1) => Ok(8),
        Architecture::Ppc64 => Ok(4),
        Architecture::S390 => Ok([2, 4, 4, 6][usize::from(first_byte()? >> 6)]),
        Architecture::RiscV => Ok(if first_byte()? & 3 == 3 { 4 } else { 2 }),
        Architecture::I386 | Architecture::X86_64 => {
            first_byte()?;
            let instruction = decode_x86(target, pc).ok_or("the code before it does not decode")?;
            Ok(instruction.len() as u64)
        }
        _ => Err("this machine's code is not decoded here"),
    }
}

/// Why the kernel cannot probe the instruction that starts at `pc`.
pub fn unsupported(target: &Target<'_, '_>, pc: u64) -> Option<Obstacle> {
    let is_uprobe = match target.kind() {
        TargetKind::Bare => return None,
        kind => kind == TargetKind::User,
    };
    let bytes = target.program().bytes_at(pc);
    let what = match target.machine {
        Architecture::I386 | Architecture::X86_64 if is_uprobe => {
            x86_uprobe(&decode_x86(target, pc)?)
        }
        Architecture::I386 | Architecture::X86_64 => x86_kprobe(&decode_x86(target, pc)?),
        Architecture::Aarch64 if !is_uprobe && is_in_exclusive_sequence(target, pc) => {
            Some("an instruction soon after a load-exclusive or load-acquire")
        }
        Architecture::Aarch64 => arm64(u32::from_le_bytes(*bytes.first_chunk()?), is_uprobe),
        Architecture::Ppc | Architecture::Ppc64 => powerpc(target.program().u32_at(pc)?),
        Architecture::S390 => s390(u16::from_be_bytes(*bytes.first_chunk()?)),
        Architecture::RiscV => matches!(bytes.first()? & 0x7f, 0x0f | 0x73)
            .then_some("a fence or a system instruction"),
        _ => None,
    }?;
    Some(ObstacleKind::Instruction.because(format!("the kernel cannot probe {what}")))
}

fn decode_x86(target: &Target<'_, '_>, pc: u64) -> Option<Instruction> {
    let bits = if target.machine == Architecture::I386 {
        32
    } else {
        64
    };
    let instruction =
        Decoder::new(bits, target.program().bytes_at(pc), DecoderOptions::NONE).decode();
    (!instruction.is_invalid()).then_some(instruction)
}

/// A move to SS holds back the trap that ends the step.
fn loads_stack_segment(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Pop)
        && instruction.op0_register() == Register::SS
}

fn x86_kprobe(instruction: &Instruction) -> Option<&'static str> {
    use Mnemonic::*;
    match instruction.mnemonic() {
        Int3 | Iret | Iretd | Iretq => Some("a breakpoint or a return from an interrupt"),
        Ud0 | Ud1 | Ud2 | Int | Int1 | Into => Some("a trap, in Linux 6.12"),
        Call | Jmp if instruction.op0_kind() == OpKind::Memory => {
            Some("a call or jump through memory")
        }
        _ => loads_stack_segment(instruction).then_some("a load of SS"),
    }
}

fn x86_uprobe(instruction: &Instruction) -> Option<&'static str> {
    use Mnemonic::*;
    let segment = instruction.segment_prefix();
    if instruction.has_lock_prefix()
        || matches!(
            segment,
            Register::ES | Register::CS | Register::SS | Register::DS
        )
    {
        return Some("an instruction with a lock or segment prefix");
    }
    match instruction.mnemonic() {
        Int3 | Int | Int1 | Into | Iret | Iretd | Iretq | Hlt | Cli | Sti | In | Out | Insb
        | Insw | Insd | Outsb | Outsw | Outsd => Some("a trap or a privileged instruction"),
        _ => loads_stack_segment(instruction).then_some("a load of SS"),
    }
}

fn arm64(word: u32, is_uprobe: bool) -> Option<&'static str> {
    const DAIF: u32 = 0xda11;
    // NOP, XPACLRI, the PACs and the BTIs.
    const STEPPED_HINTS: [u32; 12] = [0, 7, 8, 10, 24, 25, 26, 27, 32, 34, 36, 38];
    let is = |mask: u32, value: u32| word & mask == value;
    let is_literal_load = is(0xbf00_0000, 0x1800_0000) || is(0xff00_0000, 0x9800_0000);
    if is(0x3f80_0000, 0x0800_0000) {
        Some("a load-exclusive or store-exclusive")
    } else if is(0xff00_0000, 0xd400_0000) || is(0xffff_f000, 0xd69f_0000) {
        Some("a trap or a return from an exception")
    } else if is(0xfff8_f01f, 0xd500_401f) || is(0xfff0_0000, 0xd510_0000) {
        Some("a write to a system register")
    } else if is(0xfff0_0000, 0xd530_0000) && (word >> 5) & 0xffff == DAIF {
        Some("a read of DAIF")
    } else if is(0xffff_f01f, 0xd503_201f) && !STEPPED_HINTS.contains(&((word >> 5) & 0x7f)) {
        Some("this hint instruction")
    } else if is(0xfe9f_f800, 0xd61f_0800) {
        Some("a branch with pointer authentication")
    } else if is(0xff00_0000, 0xd800_0000) || (is_literal_load && is_uprobe) {
        Some("a load from a literal")
    } else {
        None
    }
}

fn is_in_exclusive_sequence(target: &Target<'_, '_>, pc: u64) -> bool {
    const MASK: u32 = 0x3f40_0000;
    const LOAD: u32 = 0x0840_0000;
    const STORE: u32 = 0x0800_0000;
    let start = target
        .units
        .symbols()
        .at(pc)
        .map_or(pc, |symbol| symbol.address);
    let earlier = (1..=MAX_ATOMIC_INSTRUCTIONS.min((pc - start) / 4)).map(|count| pc - 4 * count);
    let words = earlier.filter_map(|address| target.program().bytes_at(address).first_chunk());
    let mut kinds = words.map(|&bytes| u32::from_le_bytes(bytes) & MASK);
    kinds.find(|&kind| kind == LOAD || kind == STORE) == Some(LOAD)
}

fn powerpc(word: u32) -> Option<&'static str> {
    match (word >> 26, (word >> 1) & 0x3ff) {
        (2 | 3, _) | (31, 4 | 68) => Some("a trap"),
        (17, _) => Some("a system call"),
        (19, 18 | 38 | 39 | 50 | 51 | 82 | 274 | 306) => Some("a return from an interrupt"),
        (19, 370 | 402 | 434 | 466 | 498) => Some("a power-saving instruction"),
        (31, 146 | 178) => Some("a write to the MSR"),
        _ => None,
    }
}

fn s390(halfword: u16) -> Option<&'static str> {
    let is_refused = match halfword.to_be_bytes() {
        // BSM, BASSM, EX, DIAG, STNSM and STOSM
        [0x0b | 0x0c | 0x44 | 0x83 | 0xac | 0xad, _] => true,
        // EXRL
        [0xc6, second] => second & 0xf == 0,
        // PC, PT, BAKR, BSG, BSA and TEND
        [0xb2, 0x18 | 0x28 | 0x40 | 0x58 | 0x5a | 0xf8] => true,
        // PR, EPSW, TBEGIN and TBEGINC
        [0x01, 0x01] | [0xb9, 0x8d] | [0xe5, 0x60 | 0x61] => true,
        _ => false,
    };
    is_refused.then_some("an instruction that executes another, or changes the program status word")
}
