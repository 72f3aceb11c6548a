//! The names of DWARF's register numbers, which each machine's ABI assigns.

use gimli::Register;
use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::Units;

#[rustfmt::skip]
const RISCV: [&str; 64] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
    "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2", "fa3", "fa4", "fa5",
    "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
];

#[rustfmt::skip]
const LOONGARCH: [&str; 64] = [
    "zero", "ra", "tp", "sp", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3",
    "t4", "t5", "t6", "t7", "t8", "r21", "fp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8",
    "fa0", "fa1", "fa2", "fa3", "fa4", "fa5", "fa6", "fa7", "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7",
    "ft8", "ft9", "ft10", "ft11", "ft12", "ft13", "ft14", "ft15", "fs0", "fs1", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7",
];

/// s390 numbers its floating-point registers, and the upper vector registers, in this order.
const S390: [u16; 16] = [0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15];

/// The name that disassemblers use for a DWARF register number, or `reg` and the number where none is
/// known.
pub fn register_name(machine: Architecture, register: u16) -> String {
    known(machine, register).unwrap_or_else(|| format!("reg{register}"))
}

/// Like [`register_name`], but a description of the units' machine wins if it has registers.
pub fn register_name_in(units: &Units<'_>, register: u16) -> String {
    match units
        .machine()
        .and_then(|machine| machine.described_registers())
    {
        Some(registers) => {
            let name = registers.name(register.into());
            name.map_or_else(|| format!("reg{register}"), str::to_owned)
        }
        None => register_name(units.architecture(), register),
    }
}

fn known(machine: Architecture, number: u16) -> Option<String> {
    let numbered = |prefix: &str, first: u16| Some(format!("{prefix}{}", number - first));
    let (register, index) = (Register(number), usize::from(number));
    let name = match (machine, number) {
        (Architecture::X86_64, 16) => "rip",
        (Architecture::X86_64, _) => gimli::X86_64::register_name(register)?,
        (Architecture::I386, 8) => "eip",
        (Architecture::I386, 9) => "eflags",
        (Architecture::I386, _) => gimli::X86::register_name(register)?,
        (Architecture::Aarch64, _) => gimli::AArch64::register_name(register)?,
        (Architecture::Arm, 13..=15) => ["sp", "lr", "pc"][index - 13],
        (Architecture::Arm, 64..=95) => return numbered("s", 64),
        (Architecture::Arm, _) => gimli::Arm::register_name(register)?,
        (Architecture::Ppc | Architecture::Ppc64, 77..108) => return numbered("v", 77),
        // GCC keeps the numbers of the System V ABI, so 108 is its `lr` and LLVM's `v31`.
        (Architecture::Ppc | Architecture::Ppc64, 108) => return None,
        (Architecture::Ppc | Architecture::Ppc64, 109) => "ctr",
        (Architecture::Ppc | Architecture::Ppc64, 1124..=1155) => return numbered("v", 1124),
        (Architecture::Ppc | Architecture::Ppc64, _) => gimli::PowerPc64::register_name(register)?,
        (Architecture::RiscV, ..64) => RISCV[index],
        (Architecture::RiscV, _) => gimli::RiscV::register_name(register)?,
        (Architecture::LoongArch, ..64) => LOONGARCH[index],
        (Architecture::LoongArch, _) => &gimli::LoongArch::register_name(register)?[1..],
        // The names of some MIPS registers depend on the ABI, and their numbers do not.
        (Architecture::Mips, 28..=31) => ["$gp", "$sp", "$fp", "$ra"][index - 28],
        (Architecture::Mips, _) => gimli::MIPS::register_name(register)?,
        (Architecture::S390, ..16)
        | (Architecture::Hexagon, ..32)
        | (Architecture::Bpf, ..=11)
        | (Architecture::Ia64, ..128) => {
            return numbered("r", 0);
        }
        (Architecture::S390, 16..32) => return Some(format!("f{}", S390[index - 16])),
        (Architecture::S390, 32..48) => return numbered("c", 32),
        (Architecture::S390, 48..64) => return numbered("a", 48),
        (Architecture::S390, 68..84) => return Some(format!("v{}", 16 + S390[index - 68])),
        (Architecture::Hexagon, 32..63) if number.is_multiple_of(2) => {
            return Some(format!("r{}:{}", number - 31, number - 32));
        }
        (Architecture::Hexagon, 63..67) => return numbered("p", 63),
        (Architecture::Hexagon, 99..131) => return numbered("v", 99),
        (Architecture::Ia64, 128..256) => return numbered("f", 128),
        (Architecture::Xtensa, ..16) => return numbered("a", 0),
        _ => return None,
    };
    Some(name.to_ascii_lowercase())
}
