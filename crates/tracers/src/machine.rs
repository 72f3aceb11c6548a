//! What tracers know of each machine: the kernel's names for registers, and the argument registers.

use object::elf::{self, Machine};

/// The kernel's name for a general register, as a fetch argument has it. `Err` for a machine whose
/// names are not known here.
pub fn fetch_register(machine: u16, register: u16) -> Result<Option<String>, ()> {
    const I386: [&str; 8] = ["%ax", "%cx", "%dx", "%bx", "$stack", "%bp", "%si", "%di"];
    const X86_64: [&str; 8] = ["%ax", "%dx", "%cx", "%bx", "%si", "%di", "%bp", "%sp"];
    const ARM: [&str; 5] = ["%fp", "%ip", "%sp", "%lr", "%pc"];
    let index = usize::from(register);
    Ok(Some(match (Machine(machine), register) {
        (elf::EM_386, 0..8) => I386[index].to_owned(),
        (elf::EM_X86_64, 0..8) => X86_64[index].to_owned(),
        (elf::EM_X86_64 | elf::EM_S390, 0..16) | (elf::EM_ARM, 0..11) => format!("%r{register}"),
        (elf::EM_ARM, 11..16) => ARM[index - 11].to_owned(),
        (elf::EM_AARCH64, 0..30) => format!("%x{register}"),
        (elf::EM_AARCH64, 30) => "%lr".to_owned(),
        (elf::EM_AARCH64, 31) => "%sp".to_owned(),
        (elf::EM_PPC | elf::EM_PPC64, 0..32) => format!("%gpr{register}"),
        (elf::EM_PPC | elf::EM_PPC64, 108) => "%link".to_owned(),
        (elf::EM_PPC | elf::EM_PPC64, 109) => "%ctr".to_owned(),
        (elf::EM_386 | elf::EM_X86_64 | elf::EM_S390 | elf::EM_ARM | elf::EM_AARCH64, _)
        | (elf::EM_PPC | elf::EM_PPC64, _) => return Ok(None),
        _ => return Err(()),
    }))
}

/// Whether the kernel's `regs_query_register_offset` knows this name, which has no `%`. None for a
/// machine whose names are not known here.
pub fn has_register_named(machine: u16, name: &str) -> Option<bool> {
    let is_numbered = |prefix: &str, numbers: std::ops::Range<u32>| {
        numbers.into_iter().any(|n| name == format!("{prefix}{n}"))
    };
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    let is_x86 = || is_among("ax bx cx dx si di bp sp ip cs ss flags orig_ax");
    let is_powerpc = || {
        is_numbered("r", 0..32)
            || is_numbered("gpr", 0..32)
            || is_among("nip msr ctr link xer ccr trap dar dsisr")
    };
    Some(match Machine(machine) {
        elf::EM_X86_64 => is_x86() || is_numbered("r", 8..16),
        elf::EM_386 => is_x86() || is_among("ds es fs gs"),
        elf::EM_ARM => is_numbered("r", 0..11) || is_among("fp ip sp lr pc cpsr ORIG_r0"),
        elf::EM_AARCH64 => is_numbered("x", 0..31) || is_among("lr sp pc pstate"),
        elf::EM_PPC64 => is_powerpc() || name == "softe",
        elf::EM_PPC => is_powerpc() || name == "mq",
        elf::EM_S390 => is_numbered("r", 0..16),
        elf::EM_RISCV => {
            is_numbered("a", 0..8)
                || is_numbered("s", 0..12)
                || is_numbered("t", 0..7)
                || is_among("epc ra sp gp tp status badaddr cause orig_a0")
        }
        _ => return None,
    })
}

/// Whether SystemTap's `loc2c-runtime.h` can fetch a DWARF register. None for a machine that is not
/// known here.
pub fn systemtap_reads(machine: u16, register: u16) -> Option<bool> {
    Some(match Machine(machine) {
        elf::EM_386 => register < 8,
        elf::EM_X86_64 => matches!(register, 0..=15 | 17..=32),
        elf::EM_AARCH64 => matches!(register, 0..32 | 64..96),
        elf::EM_ARM => register < 16,
        elf::EM_PPC | elf::EM_PPC64 | elf::EM_MIPS | elf::EM_RISCV | elf::EM_S390 => register < 32,
        _ => return None,
    })
}

/// The registers of the C convention's integer arguments, in order. Empty if they are not known.
pub fn argument_registers(machine: u16) -> &'static [u16] {
    match Machine(machine) {
        elf::EM_X86_64 => &[5, 4, 1, 2, 8, 9],
        elf::EM_AARCH64 => &[0, 1, 2, 3, 4, 5, 6, 7],
        elf::EM_ARM => &[0, 1, 2, 3],
        elf::EM_PPC64 => &[3, 4, 5, 6, 7, 8, 9, 10],
        elf::EM_S390 => &[2, 3, 4, 5, 6],
        elf::EM_RISCV => &[10, 11, 12, 13, 14, 15, 16, 17],
        elf::EM_LOONGARCH => &[4, 5, 6, 7, 8, 9, 10, 11],
        _ => &[],
    }
}

/// Those that pahole compares parameters with. It takes 32-bit Arm to have eight.
pub fn pahole_registers(machine: u16) -> &'static [u16] {
    match Machine(machine) {
        elf::EM_ARM => argument_registers(elf::EM_AARCH64.0),
        elf::EM_X86_64 | elf::EM_AARCH64 | elf::EM_S390 => argument_registers(machine),
        _ => &[],
    }
}

/// How many parameters pahole expects in registers, even where it does not know which.
pub fn pahole_register_count(machine: u16) -> usize {
    match Machine(machine) {
        elf::EM_MIPS | elf::EM_PPC | elf::EM_PPC64 | elf::EM_RISCV => 8,
        _ => pahole_registers(machine).len(),
    }
}

pub fn is_x86(machine: u16) -> bool {
    matches!(Machine(machine), elf::EM_386 | elf::EM_X86_64)
}
