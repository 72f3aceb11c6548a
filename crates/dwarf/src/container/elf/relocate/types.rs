//! What each machine's relocation types for data do, by its psABI. Types for code are left out.

use object::elf::{self, Machine};
use opdwarf_codes::{Effect, MachineDescription, RelocationTypes, Width};

// Machines that `object` does not name.
const EM_LANAI: Machine = Machine(244);
const EM_VE: Machine = Machine(251);
const EM_KVX: Machine = Machine(256);

/// What the meaning of a type depends on.
#[derive(Clone, Copy)]
pub struct Abi<'m> {
    pub machine: Machine,
    pub is_64: bool,
    /// An MSP430 file has the types of TI's EABI, not GNU's older ones.
    pub is_msp430x: bool,
    /// The user's description of the machine. If it has relocation types, no other type is known.
    pub description: Option<&'m MachineDescription>,
}

/// The types of 8, 16, 32 and 64 bits. 0 stands for none.
type BySize = [u32; 4];

impl<'m> Abi<'m> {
    fn described_types(self) -> Option<&'m RelocationTypes> {
        self.description?.relocations.as_ref()
    }

    /// Why a type has no [meaning](Self::meaning), and how a user can give it one.
    pub fn unknown(self, r_type: u32) -> String {
        let machine = self.machine.0;
        match self.description {
            Some(MachineDescription { name, .. }) => format!(
                "relocation type {r_type} of ELF machine {machine} is unknown (the description of {name} lacks it)"
            ),
            None => format!(
                "relocation type {r_type} of ELF machine {machine} is unknown (--machine FILE can describe it)"
            ),
        }
    }

    pub fn meaning(self, r_type: u32) -> Option<(Effect, Width)> {
        if let Some(types) = self.described_types() {
            return match types.get(r_type) {
                Some(known) => (known.width.is_valid()).then_some((known.effect, known.width)),
                None => (r_type == 0).then_some((Effect::Nothing, Width::Bits(0))),
            };
        }
        if self.machine == elf::EM_MIPS && r_type > 0xff {
            return composed_mips(r_type);
        }
        let (set, relative, thread_local) = self.plain_types()?;
        if r_type == 0 {
            return Some((Effect::Nothing, Width::Bits(0)));
        }
        let find = |effect: Effect, types: BySize| {
            let place = types.iter().position(|&known| known == r_type)?;
            Some((effect, Width::Bits(8 << place)))
        };
        find(Effect::Set, set)
            .or_else(|| find(Effect::ThreadLocal, thread_local))
            .or_else(|| find(Effect::Relative, relative))
            .or_else(|| self.other_type(r_type))
    }

    /// The absolute types, the PC-relative ones and the thread-local ones. Binutils' `include/elf/`
    /// and LLVM's `ELFRelocs/` have their names.
    #[rustfmt::skip]
    fn plain_types(self) -> Option<(BySize, BySize, BySize)> {
        use elf::*;
        const NONE: BySize = [0; 4];
        Some(match self.machine {
            EM_386 | EM_IAMCU                       => ([22, 20, 1, 0],      [23, 21, 2, 0],     [0, 0, 32, 0]),
            EM_68K                                  => ([3, 2, 1, 0],        [6, 5, 4, 0],       [0, 0, 31, 0]),
            EM_AARCH64 if self.is_64                => ([0, 259, 258, 257],  [0, 262, 261, 260], [0, 0, 0, 1029]),
            EM_AARCH64                              => ([0, 2, 1, 0],        [0, 4, 3, 0],       [0, 0, 185, 0]),
            EM_ALPHA                                => ([0, 0, 1, 2],        [0, 9, 10, 11],     [0, 0, 0, 33]),
            EM_ALTERA_NIOS2                         => ([14, 13, 12, 0],     NONE,               [0, 0, 34, 0]),
            EM_AMDGPU                               => ([0, 0, 6, 3],        [0, 0, 4, 5],       NONE),
            EM_ARC_COMPACT | EM_ARC_COMPACT2        => ([1, 2, 4, 0],        [0, 0, 49, 0],      [0, 0, 67, 0]),
            EM_ARM                                  => ([8, 5, 2, 0],        [0, 0, 3, 0],       [0, 0, 106, 0]),
            EM_AVR                                  => ([26, 4, 1, 0],       [0, 0, 36, 0],      NONE),
            EM_BPF                                  => ([0, 0, 3, 2],        NONE,               NONE),
            EM_CSKY                                 => ([0, 0, 1, 0],        [0, 0, 5, 0],       [0, 0, 55, 0]),
            EM_CUDA                                 => ([0, 0, 1, 2],        NONE,               NONE),
            EM_HEXAGON                              => ([8, 7, 6, 0],        [0, 0, 31, 0],      [0, 0, 47, 0]),
            EM_IA_64                                => ([0, 0, 0x25, 0x27],  [0, 0, 0x4d, 0x4f], [0, 0, 0xb5, 0xb7]),
            EM_KVX                                  => ([0, 0, 2, 3],        NONE,               NONE),
            EM_LANAI                                => ([0, 0, 4, 0],        NONE,               NONE),
            EM_LOONGARCH                            => ([0, 0, 1, 2],        [0, 0, 99, 109],    [0, 0, 8, 9]),
            EM_MCST_ELBRUS                          => ([0, 0, R_E2K_32_ABS.0, R_E2K_64_ABS.0], NONE, NONE),
            EM_MICROBLAZE                           => ([0, 0, 1, 0],        [0, 0, 2, 0],       [0, 0, 26, 0]),
            EM_MIPS                                 => ([0, 1, 2, 18],       [0, 0, 248, 0],     [0, 0, 39, 41]),
            EM_MSP430 if self.is_msp430x            => ([3, 2, 1, 0],        NONE,               NONE),
            EM_MSP430                               => ([9, 5, 1, 0],        NONE,               NONE),
            EM_OPENRISC                             => ([3, 2, 1, 0],        [11, 10, 9, 0],     [0, 0, 33, 0]),
            EM_PARISC                               => ([0, 0, 1, 80],       [0, 0, 9, 72],      [0, 0, 244, 245]),
            EM_PPC                                  => ([0, 3, 1, 0],        [0, 0, 26, 0],      [0, 0, 78, 0]),
            EM_PPC64                                => ([0, 3, 1, 38],       [0, 0, 26, 44],     [0, 0, 0, 78]),
            EM_RISCV                                => ([54, 55, 1, 2],      [0, 0, 57, 0],      [0, 0, 8, 9]),
            EM_S390                                 => ([1, 3, 4, 22],       [0, 16, 5, 23],     [0, 0, 52, 53]),
            EM_SBF                                  => ([0, 0, 10, 1],       NONE,               NONE),
            EM_SH                                   => ([0, 0, 1, 0],        [0, 0, 2, 0],       [0, 0, 146, 0]),
            EM_SHARC                                => ([0, R_SHARC_ADDR_VAR16_V3.0, R_SHARC_ADDR_VAR_V3.0, 0], NONE, NONE),
            EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9  => ([1, 2, 3, 32],       [4, 5, 6, 46],      [0, 0, 76, 77]),
            EM_TI_C6000                             => ([0, 0, 1, 0],        NONE,               NONE),
            EM_VE                                   => ([0, 0, 1, 2],        [0, 0, 3, 0],       [0, 0, 0, 23]),
            EM_X86_64                               => ([14, 12, 10, 1],     [15, 13, 2, 24],    [0, 0, 21, 17]),
            EM_XTENSA                               => ([0, 0, 1, 0],        [0, 0, 14, 0],      [0, 0, 52, 0]),
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn other_type(self, r_type: u32) -> Option<(Effect, Width)> {
        use Effect::*;
        use Width::{Bits, Uleb128};
        use elf::*;
        Some(match (self.machine, r_type) {
            (EM_AARCH64, 256) => (Nothing, Bits(0)),                    // The first ABI's NONE
            (EM_AARCH64, 1028) => (ThreadLocal, Bits(64)),              // TLS_DTPREL64, as some number it
            (EM_ARM, 9 | 38) => (Set, Bits(32)),                        // SBREL32, TARGET1
            (EM_ARM, 41) => (Relative, Bits(32)),                       // TARGET2
            (EM_BPF, 4 | 10) => (Set, Bits(32)),                        // 64_NODYLD32, and 64_32 of older compilers
            (EM_BPF, 1) => (Set, Bits(64)),                             // 64_64 of older compilers
            (EM_CUDA, 3) => (Set, Bits(32)),                            // G32
            (EM_CUDA, 4) => (Set, Bits(64)),                            // G64
            (EM_IA_64, 0x24 | 0x64 | 0x65) => (Set, Bits(32)),          // DIR32MSB, SECREL32
            (EM_IA_64, 0x26 | 0x66 | 0x67) => (Set, Bits(64)),          // DIR64MSB, SECREL64
            (EM_IA_64, 0x4c) => (Relative, Bits(32)),                   // PCREL32MSB
            (EM_IA_64, 0x4e) => (Relative, Bits(64)),                   // PCREL64MSB
            (EM_IA_64, 0xb4) => (ThreadLocal, Bits(32)),                // DTPREL32MSB
            (EM_IA_64, 0xb6) => (ThreadLocal, Bits(64)),                // DTPREL64MSB
            (EM_MCST_ELBRUS, _) if r_type == R_E2K_NONE.0 => (Nothing, Bits(0)),
            (EM_MICROBLAZE, 9 | 10 | 33) => (Keep, Bits(32)),           // 64_NONE, 32_SYM_OP_SYM, 32_NONE
            (EM_PARISC, 41 | 65) => (Set, Bits(32)),                    // SECREL32, PLABEL32
            (EM_PARISC, 104) => (Set, Bits(64)),                        // SECREL64
            (EM_PPC | EM_PPC64, 24) => (Set, Bits(32)),                 // UADDR32
            (EM_PPC64, 43) => (Set, Bits(64)),                          // UADDR64
            (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, 55) => (Set, Bits(16)), // UA16
            (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, 23) => (Set, Bits(32)), // UA32
            (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, 54) => (Set, Bits(64)), // UA64
            (EM_X86_64, 11) => (Set, Bits(32)),                         // 32S
            (EM_XTENSA, 64) => (Set, Bits(32)),                         // 32_ABS

            // Linker relaxation moves labels, so their differences are left to the linker.
            (EM_AVR, 30..=32) => (Keep, Bits(8 << (r_type - 30))),      // DIFF8 to DIFF32
            (EM_XTENSA, 17..=19) => (Keep, Bits(8 << (r_type - 17))),   // DIFF8 to DIFF32
            (EM_XTENSA, 57..=62) => (Keep, Bits(8 << (r_type % 3))),    // PDIFF8 to NDIFF32
            (EM_XTENSA, 63) => (Keep, Uleb128),                         // PDIFF_ULEB128
            (EM_RISCV, 33..=36) => (Add, Bits(8 << (r_type - 33))),     // ADD8 to ADD64
            (EM_RISCV, 37..=40) => (Subtract, Bits(8 << (r_type - 37))), // SUB8 to SUB64
            (EM_RISCV, 51) | (EM_LOONGARCH, 100) => (Keep, Bits(0)),    // RELAX
            (EM_RISCV, 52) | (EM_LOONGARCH, 106) => (Subtract, Bits(6)), // SUB6
            (EM_RISCV, 53) => (Set, Bits(6)),                           // SET6
            (EM_RISCV, 56) => (Set, Bits(32)),                          // SET32
            (EM_RISCV, 60) => (Set, Uleb128),                           // SET_ULEB128
            (EM_RISCV, 61) | (EM_LOONGARCH, 108) => (Subtract, Uleb128), // SUB_ULEB128
            (EM_LOONGARCH, 47..=51) => (Add, Bits([8, 16, 24, 32, 64][r_type as usize - 47])),
            (EM_LOONGARCH, 52..=56) => (Subtract, Bits([8, 16, 24, 32, 64][r_type as usize - 52])),
            (EM_LOONGARCH, 105) => (Add, Bits(6)),                      // ADD6
            (EM_LOONGARCH, 107) => (Add, Uleb128),                      // ADD_ULEB128
            (EM_MSP430, _) => match (self.is_msp430x, r_type) {
                (false, 3) | (true, 15) => (Set, Bits(16)),             // 16, ABS16
                (false, 11) | (true, 22) => (Set, Uleb128),             // GNU_SET_ULEB128
                (false, 10 | 12) | (true, 21 | 23) => (SubtractFromNext, Bits(0)), // SYM_DIFF, GNU_SUB_ULEB128
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Whether the field's contents count too, although the entry has an addend.
    pub fn adds_contents(self, r_type: u32) -> bool {
        if let Some(types) = self.described_types() {
            return types.get(r_type).is_some_and(|known| known.adds_contents);
        }
        matches!(
            (self.machine, r_type),
            (elf::EM_XTENSA, 1) | (elf::EM_SH, 1 | 2 | 146)
        )
    }

    /// How far past the start of a module's block, or past the field, the value counts from.
    pub fn bias(self, r_type: u32, effect: Effect) -> u64 {
        use elf::*;
        if let Some(types) = self.described_types() {
            return types.get(r_type).map_or(0, |known| known.bias);
        }
        match (effect, self.machine) {
            (Effect::ThreadLocal, EM_68K | EM_ALTERA_NIOS2 | EM_MIPS | EM_PPC | EM_PPC64) => 0x8000,
            (Effect::ThreadLocal, EM_RISCV) => 0x800,
            (Effect::Relative, EM_PARISC) => 8,
            _ => 0,
        }
    }
}

/// A MIPS64 entry has three types, a byte each. Each takes the result of the one before, and the
/// last says how wide the field is. For data, the later ones only widen or narrow.
fn composed_mips(r_type: u32) -> Option<(Effect, Width)> {
    let abi = Abi {
        machine: elf::EM_MIPS,
        is_64: true,
        is_msp430x: false,
        description: None,
    };
    let [first, second, third, _] = r_type.to_le_bytes();
    let (effect, mut width) = abi.meaning(first.into())?;
    for later in [second, third] {
        match abi.meaning(later.into())? {
            (Effect::Nothing, _) => break,
            (Effect::Set, last) => width = last,
            _ => return None,
        }
    }
    Some((effect, width))
}
