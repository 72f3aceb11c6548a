//! What tracers know of each machine: the kernel's names for registers, and the argument registers.

use opdwarf_dwarf::container::Architecture;

/// The kernel's name for a general register, as a fetch argument has it. `Err` for a machine whose
/// names are not known here.
pub fn fetch_register(machine: Architecture, register: u16) -> Result<Option<String>, ()> {
    const I386: [&str; 8] = ["%ax", "%cx", "%dx", "%bx", "$stack", "%bp", "%si", "%di"];
    const X86_64: [&str; 8] = ["%ax", "%dx", "%cx", "%bx", "%si", "%di", "%bp", "%sp"];
    const ARM: [&str; 5] = ["%fp", "%ip", "%sp", "%lr", "%pc"];
    let index = usize::from(register);
    Ok(Some(match (machine, register) {
        (Architecture::I386, 0..8) => I386[index].to_owned(),
        (Architecture::X86_64, 0..8) => X86_64[index].to_owned(),
        (Architecture::X86_64 | Architecture::S390, 0..16) | (Architecture::Arm, 0..11) => {
            format!("%r{register}")
        }
        (Architecture::Arm, 11..16) => ARM[index - 11].to_owned(),
        (Architecture::Aarch64, 0..30) => format!("%x{register}"),
        (Architecture::Aarch64, 30) => "%lr".to_owned(),
        (Architecture::Aarch64, 31) => "%sp".to_owned(),
        (Architecture::Ppc | Architecture::Ppc64, 0..32) => format!("%gpr{register}"),
        (Architecture::Ppc | Architecture::Ppc64, 108) => "%link".to_owned(),
        (Architecture::Ppc | Architecture::Ppc64, 109) => "%ctr".to_owned(),
        (
            Architecture::I386
            | Architecture::X86_64
            | Architecture::S390
            | Architecture::Arm
            | Architecture::Aarch64,
            _,
        )
        | (Architecture::Ppc | Architecture::Ppc64, _) => return Ok(None),
        _ => return Err(()),
    }))
}

/// Whether the kernel's `regs_query_register_offset` knows this name, which has no `%`. None for a
/// machine whose names are not known here.
pub fn has_register_named(machine: Architecture, name: &str) -> Option<bool> {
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
    Some(match machine {
        Architecture::X86_64 => is_x86() || is_numbered("r", 8..16),
        Architecture::I386 => is_x86() || is_among("ds es fs gs"),
        Architecture::Arm => is_numbered("r", 0..11) || is_among("fp ip sp lr pc cpsr ORIG_r0"),
        Architecture::Aarch64 => is_numbered("x", 0..31) || is_among("lr sp pc pstate"),
        Architecture::Ppc64 => is_powerpc() || name == "softe",
        Architecture::Ppc => is_powerpc() || name == "mq",
        Architecture::S390 => is_numbered("r", 0..16),
        Architecture::RiscV => {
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
pub fn systemtap_reads(machine: Architecture, register: u16) -> Option<bool> {
    Some(match machine {
        Architecture::I386 => register < 8,
        Architecture::X86_64 => matches!(register, 0..=15 | 17..=32),
        Architecture::Aarch64 => matches!(register, 0..32 | 64..96),
        Architecture::Arm => register < 16,
        Architecture::Ppc
        | Architecture::Ppc64
        | Architecture::Mips
        | Architecture::RiscV
        | Architecture::S390 => register < 32,
        _ => return None,
    })
}

/// The registers of the C convention's integer arguments, in order. Empty if they are not known.
pub fn argument_registers(machine: Architecture) -> &'static [u16] {
    match machine {
        Architecture::X86_64 => &[5, 4, 1, 2, 8, 9],
        Architecture::Aarch64 => &[0, 1, 2, 3, 4, 5, 6, 7],
        Architecture::Arm => &[0, 1, 2, 3],
        Architecture::Ppc64 => &[3, 4, 5, 6, 7, 8, 9, 10],
        Architecture::S390 => &[2, 3, 4, 5, 6],
        Architecture::RiscV => &[10, 11, 12, 13, 14, 15, 16, 17],
        Architecture::LoongArch => &[4, 5, 6, 7, 8, 9, 10, 11],
        _ => &[],
    }
}

/// The argument registers that pahole compares parameters with. It takes 32-bit Arm to have eight.
pub fn pahole_registers(machine: Architecture) -> &'static [u16] {
    match machine {
        Architecture::Arm => argument_registers(Architecture::Aarch64),
        Architecture::X86_64 | Architecture::Aarch64 | Architecture::S390 => {
            argument_registers(machine)
        }
        _ => &[],
    }
}

/// How many parameters pahole expects in registers, even where it does not know which.
pub fn pahole_register_count(machine: Architecture) -> usize {
    match machine {
        Architecture::Mips | Architecture::Ppc | Architecture::Ppc64 | Architecture::RiscV => 8,
        _ => pahole_registers(machine).len(),
    }
}

pub fn is_x86(machine: Architecture) -> bool {
    matches!(machine, Architecture::I386 | Architecture::X86_64)
}
