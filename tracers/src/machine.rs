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

pub fn is_x86(machine: u16) -> bool {
    matches!(Machine(machine), elf::EM_386 | elf::EM_X86_64)
}
