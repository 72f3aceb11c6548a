//! The ELF type, flags and alignment that a section has unless a model states others.
//!
//! Linkers merge sections by name, and refuse or mishandle one whose type or flags differ from its
//! namesakes'. The names are the gABI's "Special Sections", and those of the psABIs.

use object::elf::{self, SectionFlags, SectionType};
use opdwarf_yaml::words;

use crate::machine::Machine;

/// A model's `kind` of a section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SectionKind {
    /// Loaded and executable.
    Code,
    /// Loaded and not executable.
    Data,
    /// Loaded as zeros, with no bytes in the file.
    Bss,
    /// Not loaded, like a debug section.
    Other,
}

words!(SectionKind { "code" => Self::Code, "data" => Self::Data, "bss" => Self::Bss, "other" => Self::Other });

/// The fields of a section header that say what the section is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SectionHeader {
    /// The `sh_type` field.
    pub sh_type: SectionType,
    /// The `sh_flags` field.
    pub flags: SectionFlags,
    /// The `sh_entsize` field.
    pub entry_size: u64,
    /// The `sh_addralign` field.
    pub alignment: u64,
}

/// The most that a model may align a section to. The file is padded to match.
pub const MAX_ALIGNMENT: u64 = 4 << 20;

/// A model's words for section types. Any other is written as its number.
pub const SECTION_TYPES: [(&str, SectionType); 8] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
    ("strtab", elf::SHT_STRTAB),
    ("dynamic", elf::SHT_DYNAMIC),
];

/// The letters that readelf shows for section flags.
pub const SECTION_FLAGS: [(char, SectionFlags); 10] = [
    ('W', elf::SHF_WRITE),
    ('A', elf::SHF_ALLOC),
    ('X', elf::SHF_EXECINSTR),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('I', elf::SHF_INFO_LINK),
    ('L', elf::SHF_LINK_ORDER),
    ('T', elf::SHF_TLS),
    ('R', elf::SHF_GNU_RETAIN),
    ('E', elf::SHF_EXCLUDE),
];

/// The build attributes of ARM, Hexagon, RISC-V, C6000 and MSP430 all have this type.
const SHT_PROCESSOR_ATTRIBUTES: SectionType = SectionType(0x7000_0003);
/// What compilers give a function, and so enough for any code or data.
const OBJECT_ALIGNMENT: u64 = 16;

/// The first component of a section's name, such as `data` for `.data.rel.ro`.
fn stem(name: &str) -> &str {
    let rest = name.strip_prefix('.').unwrap_or_default();
    rest.split('.').next().unwrap_or_default()
}

impl SectionKind {
    /// The kind of a section whose model states none. `is_placed` says that it can be loaded: it has
    /// an address, or a linker will give it one.
    pub fn usual(
        name: &str,
        machine: Machine,
        has_contents: bool,
        has_address: bool,
        is_placed: bool,
    ) -> Self {
        let special = SectionHeader::special(name, machine).map(|header| header.kind());
        let is_always_loaded = match stem(name) {
            "text" | "data" | "rodata" => true,
            "bss" => !has_contents,
            _ => false,
        };
        match special {
            Some(Self::Bss) if is_placed && has_contents => Self::Data,
            Some(kind) if kind != Self::Other && (is_placed || is_always_loaded) => kind,
            _ if has_address => Self::Data,
            _ => Self::Other,
        }
    }
}

impl SectionHeader {
    /// The kind of section that the type and flags describe.
    pub fn kind(&self) -> SectionKind {
        if !self.flags.contains(elf::SHF_ALLOC) {
            SectionKind::Other
        } else if self.sh_type == elf::SHT_NOBITS {
            SectionKind::Bss
        } else if self.flags.contains(elf::SHF_EXECINSTR) {
            SectionKind::Code
        } else {
            SectionKind::Data
        }
    }

    /// The header of a section of which the model states only the name, the kind and the contents.
    pub fn usual(
        name: &str,
        kind: SectionKind,
        contents: &[u8],
        machine: Machine,
        is_linked: bool,
    ) -> Self {
        let mut header = Self {
            sh_type: elf::SHT_PROGBITS,
            flags: match kind {
                SectionKind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
                SectionKind::Data | SectionKind::Bss => elf::SHF_ALLOC | elf::SHF_WRITE,
                SectionKind::Other => SectionFlags(0),
            },
            entry_size: 0,
            alignment: if kind == SectionKind::Other {
                1
            } else {
                OBJECT_ALIGNMENT
            },
        };
        let is_data = |kind: SectionKind| matches!(kind, SectionKind::Data | SectionKind::Bss);
        if let Some(special) = Self::special(name, machine) {
            if special.kind() == kind || (is_data(special.kind()) && is_data(kind)) {
                header = special;
            } else if special.sh_type == elf::SHT_NOTE && kind != SectionKind::Code {
                header.flags.remove(elf::SHF_WRITE);
                (header.sh_type, header.alignment) = (special.sh_type, special.alignment);
            }
        }
        if kind == SectionKind::Bss {
            header.sh_type = elf::SHT_NOBITS;
        } else if header.sh_type == elf::SHT_NOBITS {
            header.sh_type = elf::SHT_PROGBITS;
        }
        if !header.can_merge(contents) {
            header.flags.remove(elf::SHF_MERGE | elf::SHF_STRINGS);
            header.entry_size = 0;
        }
        if kind == SectionKind::Other && name.ends_with(".dwo") && !is_linked {
            header.flags.insert(elf::SHF_EXCLUDE);
        }
        // An executable's model chooses the addresses. Readers step through notes by the alignment.
        if is_linked && header.sh_type != elf::SHT_NOTE {
            header.alignment = 1;
        }
        header
    }

    /// A linker refuses to merge a section that ends inside a string or a constant.
    fn can_merge(&self, contents: &[u8]) -> bool {
        if !self.flags.contains(elf::SHF_MERGE) {
            return true;
        }
        let size = self.entry_size as usize;
        let Some(last) = contents.rchunks(size).next() else {
            return false;
        };
        let is_terminated = last.iter().all(|&byte| byte == 0);
        contents.len().is_multiple_of(size)
            && (is_terminated || !self.flags.contains(elf::SHF_STRINGS))
    }

    /// The header that an ABI or the toolchains give sections of this name in an object.
    #[rustfmt::skip]
    fn special(name: &str, machine: Machine) -> Option<Self> {
        use elf::*;
        let (none, loaded) = (SectionFlags(0), SHF_ALLOC);
        let (writable, strings) = (loaded | SHF_WRITE, SHF_MERGE | SHF_STRINGS);
        let word = if machine.is_64() { 8 } else { 4 };
        // An alignment is a power of two, which an address of 3 bytes is not.
        let pointer = u64::from(machine.address_size);
        let aligned = if pointer.is_power_of_two() { pointer } else { 1 };
        let is_mips = machine.number == EM_MIPS;
        let debug_type = if is_mips { SHT_MIPS_DWARF } else { SHT_PROGBITS };

        let (sh_type, flags, entry_size, alignment) = match (stem(name), name) {
            (_, ".note.GNU-stack" | ".note.GNU-split-stack" | ".note.GNU-no-split-stack") => (SHT_PROGBITS, none, 0, 1),
            (_, ".note.gnu.property") => (SHT_NOTE, loaded, 0, word),
            (_, ".note.gnu.build-id" | ".note.ABI-tag") => (SHT_NOTE, loaded, 0, 4),
            ("note", _) => (SHT_NOTE, none, 0, 4),
            ("text", _) => (SHT_PROGBITS, loaded | SHF_EXECINSTR, 0, OBJECT_ALIGNMENT),
            // The pieces of these are run or read as one, so no padding may come between them.
            (_, ".init" | ".fini") => (SHT_PROGBITS, loaded | SHF_EXECINSTR, 0, 1),
            ("init_array", _) => (SHT_INIT_ARRAY, writable, pointer, aligned),
            ("fini_array", _) => (SHT_FINI_ARRAY, writable, pointer, aligned),
            ("preinit_array", _) => (SHT_PREINIT_ARRAY, writable, pointer, aligned),
            ("ctors" | "dtors" | "got", _) => (SHT_PROGBITS, writable, 0, aligned),
            (_, ".eh_frame") if machine.number == EM_X86_64 => (SHT_X86_64_UNWIND, loaded, 0, word),
            (_, ".eh_frame") => (SHT_PROGBITS, loaded, 0, word),
            ("eh_frame_hdr" | "gcc_except_table", _) => (SHT_PROGBITS, loaded, 0, 4),
            ("data" | "sdata", _) => (SHT_PROGBITS, writable, 0, OBJECT_ALIGNMENT),
            ("bss" | "sbss", _) => (SHT_NOBITS, writable, 0, OBJECT_ALIGNMENT),
            ("tdata", _) => (SHT_PROGBITS, writable | SHF_TLS, 0, OBJECT_ALIGNMENT),
            ("tbss", _) => (SHT_NOBITS, writable | SHF_TLS, 0, OBJECT_ALIGNMENT),
            ("rodata", _) => match (entry_size_in(name, ".rodata.str"), entry_size_in(name, ".rodata.cst")) {
                (Some(size), _) => (SHT_PROGBITS, loaded | strings, size, entry_size_in(name, &format!(".rodata.str{size}.")).unwrap_or(size)),
                (_, Some(size)) => (SHT_PROGBITS, loaded | SHF_MERGE, size, size),
                _ => (SHT_PROGBITS, loaded, 0, OBJECT_ALIGNMENT),
            },
            (_, ".comment") => (SHT_PROGBITS, strings, 1, 1),
            (_, ".debug_str" | ".debug_line_str" | ".debug_str.dwo") => (debug_type, strings, 1, 1),
            _ if name.starts_with(".debug_") => (debug_type, none, 0, 1),
            (_, ".gnu.attributes") => (SHT_GNU_ATTRIBUTES, none, 0, 1),
            (_, ".ARM.attributes" | ".hexagon.attributes" | ".riscv.attributes" | ".c6xabi.attributes" | ".MSP430.attributes") => (SHT_PROCESSOR_ATTRIBUTES, none, 0, 1),
            (_, ".MIPS.abiflags") if is_mips => (SectionType(0x7000_002a), loaded, 24, 8),
            (_, ".reginfo") if is_mips => (SHT_MIPS_REGINFO, loaded, 24, word),
            (_, ".MIPS.options") if is_mips => (SHT_MIPS_OPTIONS, loaded | SHF_MIPS_NOSTRIP, 1, 8),
            _ if name.starts_with(".ARM.exidx") && machine.number == EM_ARM => (SHT_ARM_EXIDX, loaded, 0, 4),
            _ if name.starts_with(".ARM.extab") && machine.number == EM_ARM => (SHT_PROGBITS, loaded, 0, 4),
            _ => return None,
        };
        Some(Self { sh_type, flags, entry_size, alignment })
    }
}

/// The number after the prefix, as the 8 in `.rodata.cst8`.
fn entry_size_in(name: &str, prefix: &str) -> Option<u64> {
    let size: u8 = name.strip_prefix(prefix)?.split('.').next()?.parse().ok()?;
    size.is_power_of_two().then_some(size.into())
}
