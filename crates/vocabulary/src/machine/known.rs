//! The ELF machines that dwgen knows by name.

use gimli::RunTimeEndian::{self, Big, Little};
use object::elf;
use opdwarf_codes::MachineDescription;

use super::relocations::Relocations;

/// Kalray KVX, which `object` does not name.
const EM_KVX: elf::Machine = elf::Machine(256);

/// A target machine, with the defaults for its ELF header.
#[derive(Clone, Copy)]
pub struct Machine {
    /// The names that a model may use, the usual one first. Empty for a machine known only by number.
    pub names: &'static [&'static str],
    /// The `e_machine` value.
    pub number: elf::Machine,
    /// The size of an address, in bytes.
    pub address_size: u8,
    /// The byte order.
    pub endian: RunTimeEndian,
    /// The `e_flags` value, if the model states one.
    pub stated_flags: Option<elf::FileFlags>,
    /// What a description of the machine gives in place of the defaults for its number.
    pub described: DescribedParts,
}

/// The parts of a machine's description that decide how its ELF files are written.
#[derive(Clone, Copy)]
pub struct DescribedParts {
    flags: Option<elf::FileFlags>,
    os_abi: Option<elf::OsAbi>,
    relocations: Option<Relocations>,
}

const fn machine(
    names: &'static [&'static str],
    number: elf::Machine,
    address_size: u8,
    endian: RunTimeEndian,
) -> Machine {
    Machine {
        names,
        number,
        address_size,
        endian,
        stated_flags: None,
        described: DescribedParts {
            flags: None,
            os_abi: None,
            relocations: None,
        },
    }
}

/// The machines that have names. The first `NUMBERED` entries also give their defaults to a machine
/// that a model names by number.
#[rustfmt::skip]
pub const MACHINES: &[Machine] = &[
    machine(&["hexagon", "qdsp6"], elf::EM_HEXAGON, 4, Little),
    machine(&["ia64", "itanium"], elf::EM_IA_64, 8, Little),
    machine(&["c6000", "ti-c6000", "tic6x", "c6x"], elf::EM_TI_C6000, 4, Little),
    machine(&["kvx", "kalray-kvx"], EM_KVX, 8, Little),
    machine(&["xtensa"], elf::EM_XTENSA, 4, Little),
    machine(&["x86-64", "amd64"], elf::EM_X86_64, 8, Little),
    machine(&["i386", "x86", "386"], elf::EM_386, 4, Little),
    machine(&["aarch64", "arm64"], elf::EM_AARCH64, 8, Little),
    machine(&["arm"], elf::EM_ARM, 4, Little),
    machine(&["powerpc", "ppc"], elf::EM_PPC, 4, Big),
    machine(&["powerpc64", "ppc64"], elf::EM_PPC64, 8, Big),
    machine(&["powerpc64le", "ppc64le", "ppc64el"], elf::EM_PPC64, 8, Little),
    machine(&["riscv64", "riscv"], elf::EM_RISCV, 8, Little),
    machine(&["riscv32"], elf::EM_RISCV, 4, Little),
    machine(&["s390x", "s390"], elf::EM_S390, 8, Big),
    machine(&["mips"], elf::EM_MIPS, 4, Big),
    machine(&["mipsel"], elf::EM_MIPS, 4, Little),
    machine(&["mips64"], elf::EM_MIPS, 8, Big),
    machine(&["mips64el"], elf::EM_MIPS, 8, Little),
    machine(&["loongarch64", "loongarch"], elf::EM_LOONGARCH, 8, Little),
    machine(&["bpf"], elf::EM_BPF, 8, Little),
    machine(&["avr"], elf::EM_AVR, 2, Little),
    machine(&["msp430"], elf::EM_MSP430, 2, Little),
];

/// A model's words for symbol types. Any other is written as its number.
pub const SYMBOL_TYPES: [(&str, elf::SymbolType); 7] = [
    ("notype", elf::STT_NOTYPE),
    ("object", elf::STT_OBJECT),
    ("func", elf::STT_FUNC),
    ("file", elf::STT_FILE),
    ("common", elf::STT_COMMON),
    ("tls", elf::STT_TLS),
    ("ifunc", elf::STT_GNU_IFUNC),
];

/// How many entries of `MACHINES` a number can select. It is fixed, so that adding a machine does not
/// change what a stored model means.
const NUMBERED: usize = 15;

impl Machine {
    /// The machine with this name. Case, `-`, `_`, spaces and ELF's `EM_` prefix are ignored.
    pub fn named(name: &str) -> Option<Self> {
        let plain = |name: &str| {
            let name = name.to_ascii_lowercase();
            name.trim_start_matches("em_").replace(['-', '_', ' '], "")
        };
        let is_named = |machine: &&Self| {
            machine
                .names
                .iter()
                .any(|known| plain(known) == plain(name))
        };
        MACHINES.iter().find(is_named).copied()
    }

    /// The machine with this `e_machine` value. An unknown one is little-endian, with 4-byte addresses.
    pub fn numbered(number: u16) -> Self {
        let known = MACHINES[..NUMBERED]
            .iter()
            .find(|machine| machine.number.0 == number);
        known
            .copied()
            .unwrap_or(machine(&[], elf::Machine(number), 4, Little))
    }

    /// The machine of a description.
    pub fn described(description: &MachineDescription) -> Self {
        let endian = if description.is_big_endian {
            Big
        } else {
            Little
        };
        Self {
            described: DescribedParts {
                flags: description.flags.map(elf::FileFlags),
                os_abi: description.os_abi.map(elf::OsAbi),
                relocations: description.relocations.as_ref().map(Relocations::described),
            },
            ..machine(
                &[],
                elf::Machine(description.number),
                description.address_size,
                endian,
            )
        }
    }

    /// Whether its files have the class ELFCLASS64.
    pub fn is_64(&self) -> bool {
        self.address_size == 8
    }

    /// The `e_flags` that compilers write for the machine's usual Linux ABI. Linkers refuse to mix ABIs.
    pub fn usual_flags(&self, is_linked: bool) -> elf::FileFlags {
        if let Some(flags) = self.described.flags {
            return flags;
        }
        elf::FileFlags(match self.number {
            elf::EM_HEXAGON => 0x68, // V68
            elf::EM_IA_64 if self.is_64() => elf::EF_IA_64_ABI64.0 | self.ia64_byte_order(),
            elf::EM_IA_64 => self.ia64_byte_order(),
            elf::EM_ARM => 0x0500_0000,                  // EABI 5
            elf::EM_RISCV => 0x5,                        // Compressed instructions, LP64D or ILP32D
            elf::EM_MIPS if self.is_64() => 0x8000_0007, // MIPS64r2, n64, PIC
            elf::EM_MIPS => 0x7000_1007,                 // MIPS32r2, o32, PIC
            elf::EM_LOONGARCH if self.is_64() => 0x43,   // LP64D, object ABI 1
            elf::EM_LOONGARCH => 0x41,                   // ILP32S, object ABI 1
            elf::EM_AVR => 2,                            // avr2
            // Big-endian Linux has both ABIs, and an object that names neither links with either.
            elf::EM_PPC64 if self.endian == Big && !is_linked => 0,
            elf::EM_PPC64 => 2, // ELFv2, where a symbol is the code's address
            _ => 0,
        })
    }

    /// EF_IA_64_BE, without which GNU ld takes an object for little-endian.
    fn ia64_byte_order(&self) -> u32 {
        if self.endian == Big { 0x8 } else { 0 }
    }

    /// The `EI_OSABI` value. On MSP430, it says that the relocation types are GNU's and LLVM's, not
    /// TI's.
    pub fn os_abi(&self) -> elf::OsAbi {
        if let Some(os_abi) = self.described.os_abi {
            os_abi
        } else if self.number == elf::EM_MSP430 {
            elf::ELFOSABI_STANDALONE
        } else {
            elf::ELFOSABI_NONE
        }
    }

    /// The machine's relocation types. None if no type is known for its address size.
    #[rustfmt::skip]
    pub fn relocations(&self) -> Option<Relocations> {
        use elf::*;
        if let Some(types) = self.described.relocations {
            return types.get(true, self.address_size).map(|_| types);
        }
        let is_64 = self.is_64();
        let plain = |word: RelocationType, double: Option<RelocationType>| ([Some(word), double], [Some(word), double]);
        let (address, offset) = match self.number {
            EM_HEXAGON => plain(R_HEX_32, None),
            EM_IA_64 if self.endian == Little => ([R_IA64_DIR32LSB, R_IA64_DIR64LSB].map(Some), [R_IA64_SECREL32LSB, R_IA64_SECREL64LSB].map(Some)),
            EM_IA_64 => ([R_IA64_DIR32MSB, R_IA64_DIR64MSB].map(Some), [R_IA64_SECREL32MSB, R_IA64_SECREL64MSB].map(Some)),
            EM_TI_C6000 => plain(RelocationType(1), None), // R_C6000_ABS32
            EM_KVX => plain(RelocationType(2), Some(RelocationType(3))), // R_KVX_32, R_KVX_64
            EM_XTENSA => plain(R_XTENSA_32, None),
            EM_X86_64 => plain(R_X86_64_32, Some(R_X86_64_64)),
            EM_386 => plain(R_386_32, None),
            EM_AARCH64 if is_64 => plain(R_AARCH64_ABS32, Some(R_AARCH64_ABS64)),
            EM_AARCH64 => plain(R_AARCH64_P32_ABS32, None),
            EM_ARM => plain(R_ARM_ABS32, None),
            EM_PPC => plain(R_PPC_ADDR32, None),
            EM_PPC64 => plain(R_PPC64_ADDR32, Some(R_PPC64_ADDR64)),
            EM_RISCV => plain(R_RISCV_32, Some(R_RISCV_64)),
            EM_S390 => plain(R_390_32, Some(R_390_64)),
            EM_MIPS => plain(R_MIPS_32, Some(R_MIPS_64)),
            EM_LOONGARCH => plain(R_LARCH_32, Some(R_LARCH_64)),
            EM_BPF => plain(RelocationType(3), Some(RelocationType(2))), // R_BPF_64_ABS32, R_BPF_64_ABS64
            EM_AVR => plain(R_AVR_32, None),
            EM_MSP430 => plain(R_MSP430_32, None),
            _ => return None,
        };
        let short_address = match self.number {
            EM_AVR => Some(R_AVR_16),
            EM_MSP430 => Some(R_MSP430_16_BYTE),
            _ => None,
        };
        let is_n32 = self.stated_flags.or(self.described.flags).is_some_and(|flags| flags.contains(EF_MIPS_ABI2));
        let has_addend = !matches!(self.number, EM_386 | EM_ARM | EM_BPF) && (self.number != EM_MIPS || is_64 || is_n32);
        let types = Relocations::new([short_address, address[0], address[1]], offset, has_addend);
        types.get(true, self.address_size).map(|_| types)
    }
}
