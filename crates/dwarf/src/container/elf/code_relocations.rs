//! Classifies the relocation types of instructions and of address tables, by each machine's psABI.

use object::elf::*;

use crate::container::format::RelocationKind::{self, *};

pub fn kind(machine: Machine, r_type: u32) -> RelocationKind {
    let r_type = RelocationType(r_type);
    match machine {
        EM_X86_64 => match r_type {
            R_X86_64_NONE => Nothing,
            R_X86_64_64 | R_X86_64_32 | R_X86_64_32S | R_X86_64_GLOB_DAT => Absolute,
            R_X86_64_RELATIVE => LoadRelative,
            R_X86_64_PC32 | R_X86_64_PLT32 => CompletesAddress,
            R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => CompletesGotAddress,
            _ => Other,
        },
        EM_AARCH64 => match r_type {
            R_AARCH64_NONE => Nothing,
            R_AARCH64_ABS64 | R_AARCH64_GLOB_DAT => Absolute,
            R_AARCH64_RELATIVE => LoadRelative,
            R_AARCH64_ADD_ABS_LO12_NC
            | R_AARCH64_ADR_PREL_LO21
            | R_AARCH64_LD_PREL_LO19
            | R_AARCH64_LDST8_ABS_LO12_NC
            | R_AARCH64_LDST16_ABS_LO12_NC
            | R_AARCH64_LDST32_ABS_LO12_NC
            | R_AARCH64_LDST64_ABS_LO12_NC
            | R_AARCH64_LDST128_ABS_LO12_NC
            | R_AARCH64_CALL26
            | R_AARCH64_JUMP26
            | R_AARCH64_CONDBR19
            | R_AARCH64_TSTBR14 => CompletesAddress,
            R_AARCH64_LD64_GOT_LO12_NC | R_AARCH64_LD64_GOTPAGE_LO15 => CompletesGotAddress,
            _ => Other,
        },
        EM_PPC64 => match r_type {
            R_PPC64_NONE | R_PPC64_ENTRY | R_PPC64_PCREL_OPT => Nothing,
            R_PPC64_ADDR64 | R_PPC64_GLOB_DAT => Absolute,
            R_PPC64_RELATIVE => LoadRelative,
            R_PPC64_TOC16 | R_PPC64_TOC16_LO | R_PPC64_TOC16_DS | R_PPC64_TOC16_LO_DS
            | R_PPC64_PCREL34 | R_PPC64_REL24 | R_PPC64_REL24_NOTOC | R_PPC64_REL14 => {
                CompletesAddress
            }
            R_PPC64_GOT16_DS | R_PPC64_GOT16_LO_DS | R_PPC64_GOT_PCREL34 => CompletesGotAddress,
            _ => Other,
        },
        _ => Other,
    }
}
