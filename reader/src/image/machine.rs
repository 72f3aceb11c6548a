//! The families of machines whose logs and return addresses differ.

use std::fmt;

use opdwarf_dwarf::container::Architecture;

/// A family of machines, as the directories of Linux's `arch/` group them. Most have both a 32-bit and
/// a 64-bit member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is the architecture of that name")]
pub enum Machine {
    X86,
    Arm,
    Arm64,
    PowerPc,
    S390,
    RiscV,
    LoongArch,
    Mips,
    Sparc,
    Parisc,
    Ia64,
    SuperH,
    MicroBlaze,
    OpenRisc,
    Other,
}

impl Machine {
    pub(super) fn of(machine: Architecture) -> Self {
        match machine {
            Architecture::I386 | Architecture::X86_64 => Self::X86,
            Architecture::Arm => Self::Arm,
            Architecture::Aarch64 => Self::Arm64,
            Architecture::Ppc | Architecture::Ppc64 => Self::PowerPc,
            Architecture::S390 => Self::S390,
            Architecture::RiscV => Self::RiscV,
            Architecture::LoongArch => Self::LoongArch,
            Architecture::Mips => Self::Mips,
            Architecture::Sparc => Self::Sparc,
            Architecture::Parisc => Self::Parisc,
            Architecture::Ia64 => Self::Ia64,
            Architecture::SuperH => Self::SuperH,
            Architecture::MicroBlaze => Self::MicroBlaze,
            Architecture::OpenRisc => Self::OpenRisc,
            _ => Self::Other,
        }
    }

    /// Whether four bytes of code end in the instruction for a system call.
    pub(super) fn ends_in_system_call(self, bytes: [u8; 4]) -> bool {
        let is_word = |word: u32| word.to_le_bytes() == bytes || word.to_be_bytes() == bytes;
        match self {
            Self::X86 => matches!(bytes, [.., 0x0f, 0x05] | [.., 0xcd, 0x80]), // syscall, int $0x80
            Self::Arm => is_word(0xef00_0000) || matches!(bytes, [.., 0x00, 0xdf]), // svc #0
            Self::Arm64 => is_word(0xd400_0001),                               // svc #0
            Self::PowerPc => is_word(0x4400_0002) || is_word(0x4400_0001),     // sc, scv 0
            Self::S390 => bytes[2] == 0x0a,                                    // svc
            Self::RiscV => is_word(0x0000_0073),                               // ecall
            Self::LoongArch => is_word(0x002b_0000),                           // syscall 0
            Self::Mips => is_word(0x0000_000c),                                // syscall
            _ => false,
        }
    }

    /// Whether a call starts after the first five of these bytes of code, and no direct one ends there.
    pub(super) fn starts_call(self, bytes: [u8; 7]) -> bool {
        const X86_CALL_REL32: u8 = 0xe8;
        // `jal` or `jalr`, with `ra` as the destination.
        let is_riscv_call = |low: u8, next: u8| matches!(low, 0xef | 0xe7) && next & 0x0f == 0;
        match self {
            Self::X86 => bytes[5] == X86_CALL_REL32 && bytes[0] != X86_CALL_REL32,
            Self::RiscV => is_riscv_call(bytes[5], bytes[6]) && !is_riscv_call(bytes[1], bytes[2]),
            _ => false,
        }
    }

    /// Whether these bytes of code may end in a call. None where that is not known.
    pub(super) fn ends_in_call(self, bytes: [u8; 7]) -> Option<bool> {
        // Zeros stand for code that the file does not have.
        if bytes == [0; 7] {
            return None;
        }
        let word = *bytes.last_chunk()?;
        match self {
            Self::X86 => {
                // `call rel32`, or `ff /2` with an operand of any length.
                let is_indirect = |pair: &[u8]| pair[0] == 0xff && pair[1] & 0x38 == 0x10;
                Some(bytes[2] == 0xe8 || bytes.windows(2).any(is_indirect))
            }
            Self::Arm64 => {
                // `bl`, or `blr` with or without authentication.
                let word = u32::from_le_bytes(word);
                Some(word >> 26 == 0b10_0101 || word & 0xfeff_f000 == 0xd63f_0000)
            }
            Self::PowerPc => {
                // A branch of any form, with LK set.
                let is_call = |word: u32| matches!(word >> 26, 16 | 18 | 19) && word & 1 == 1;
                Some(is_call(u32::from_le_bytes(word)) || is_call(u32::from_be_bytes(word)))
            }
            _ => None,
        }
    }

    /// How many bytes before a return address its call may lie.
    pub(super) fn call_distances(self, abi_flags: u32) -> &'static [u8] {
        match self {
            // The link register holds the address of the call itself.
            Self::Sparc | Self::MicroBlaze => &[0],
            Self::Mips if has_compact_calls(abi_flags) => &[1, 5],
            // A call returns after its delay slot, which may hold an instruction of any line.
            Self::Mips | Self::Parisc | Self::OpenRisc => &[5],
            Self::SuperH => &[3],
            _ => &[1],
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::X86 => "x86",
            Self::Arm => "32-bit Arm",
            Self::Arm64 => "arm64",
            Self::PowerPc => "PowerPC",
            Self::S390 => "s390",
            Self::RiscV => "RISC-V",
            Self::LoongArch => "LoongArch",
            Self::Mips => "MIPS",
            Self::Sparc => "SPARC",
            Self::Parisc => "PA-RISC",
            Self::Ia64 => "IA-64",
            Self::SuperH => "SuperH",
            Self::MicroBlaze => "MicroBlaze",
            Self::OpenRisc => "OpenRISC",
            Self::Other => "another machine",
        })
    }
}

/// Whether some calls of a MIPS file may have a short delay slot or none.
fn has_compact_calls(abi_flags: u32) -> bool {
    /// `EF_MIPS_ARCH_ASE_M16` and `EF_MIPS_MICROMIPS`.
    const SHORT_INSTRUCTIONS: u32 = 0x0600_0000;
    /// `EF_MIPS_ARCH_32R6`, the first architecture of release 6.
    const RELEASE_6: u32 = 0x9000_0000;
    abi_flags & SHORT_INSTRUCTIONS != 0 || abi_flags >= RELEASE_6
}
