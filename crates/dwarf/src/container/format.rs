//! What a container format reports of a file, in terms that do not depend on the format.
//!
//! Each format's module fills these types.

use std::ops::Range;

/// The format of the file around the DWARF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// ELF.
    Elf,
    /// Mach-O, including a dSYM file and a slice of a universal file.
    MachO,
    /// A COFF object or a PE image.
    Coff,
    /// A WebAssembly object or module.
    Wasm,
}

impl std::fmt::Display for Container {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Elf => "ELF",
            Self::MachO => "Mach-O",
            Self::Coff => "PE or COFF",
            Self::Wasm => "Wasm",
        })
    }
}

/// The architecture that a file's code is for. It decides what a DWARF register number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// 64-bit Arm.
    Aarch64,
    /// 32-bit Arm.
    Arm,
    /// Linux's BPF virtual machine.
    Bpf,
    /// Qualcomm Hexagon.
    Hexagon,
    /// 32-bit x86.
    I386,
    /// Itanium.
    Ia64,
    /// LoongArch, 32-bit or 64-bit.
    LoongArch,
    /// Xilinx MicroBlaze.
    MicroBlaze,
    /// MIPS, 32-bit or 64-bit.
    Mips,
    /// OpenRISC 1000.
    OpenRisc,
    /// HP PA-RISC.
    Parisc,
    /// 32-bit PowerPC.
    Ppc,
    /// 64-bit PowerPC.
    Ppc64,
    /// RISC-V, 32-bit or 64-bit.
    RiscV,
    /// IBM s390 and s390x.
    S390,
    /// SPARC, 32-bit or 64-bit.
    Sparc,
    /// SuperH.
    SuperH,
    /// 64-bit x86, including the x32 ABI.
    X86_64,
    /// Tensilica Xtensa.
    Xtensa,
    /// An architecture that gets no special treatment. [`FileHeader::machine_number`] tells which.
    Other,
}

/// How far a file has been linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// An object or a kernel module, whose relocations have not been applied.
    Relocatable,
    /// An executable that runs at the addresses that it states.
    Fixed,
    /// A shared library or a position-independent executable.
    PositionIndependent,
    /// Anything else, such as a core dump.
    Other,
}

/// What a file's header says of the whole file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FileHeader {
    /// The file's format.
    pub container: Container,
    /// The architecture of its code.
    pub architecture: Architecture,
    /// ELF's `e_machine`, for messages. It is 0 in other formats.
    pub machine_number: u16,
    /// The flags that the architecture's ABI defines. In ELF they are `e_flags`.
    pub abi_flags: u32,
    /// The size of the format's own addresses, 4 or 8 bytes. A unit's header may state another.
    pub address_size: u8,
    /// Whether numbers are stored with their most significant byte first.
    pub is_big_endian: bool,
    /// How far the file has been linked.
    pub linkage: Linkage,
    /// The address that a PE image's relative addresses count from. It is 0 in other formats.
    pub image_base: u64,
}

/// An executable segment whose bytes are all in the file.
#[derive(Clone, Debug)]
pub struct CodeSegment {
    /// Where its bytes lie in the file.
    pub file_range: Range<u64>,
    /// The address of its first byte.
    pub address: u64,
}

/// A section header as the file states it.
#[derive(Clone, Copy)]
pub(crate) struct SectionHeader<'d> {
    pub index: usize,
    pub name: &'d [u8],
    pub address: u64,
    pub size: u64,
    pub alignment: u64,
    /// Whether the section occupies memory when the program runs.
    pub is_loaded: bool,
    pub is_code: bool,
    /// None if the file has only the header, as for `.bss` or a separate debug file's code.
    pub file_offset: Option<u64>,
}

/// What a symbol names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Function,
    Variable,
    ThreadLocal,
    Section,
    SourceFile,
    /// A symbol of no stated type, such as a label in assembly code.
    Untyped,
}

/// Where a symbol is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definition {
    /// In the section of this index.
    Section(usize),
    Undefined,
    /// A tentative definition, which the linker allocates.
    Common,
    Absolute,
}

/// An entry of a symbol table as the file states it.
#[derive(Clone, Copy)]
pub(crate) struct SymbolEntry<'d> {
    pub index: usize,
    /// None if the name lies outside the string table.
    pub name: Option<&'d [u8]>,
    /// An address in a linked file, and an offset in the symbol's section in an object.
    pub value: u64,
    /// `value` without the low bit that marks a Thumb, MIPS16 or microMIPS function.
    pub start: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub definition: Definition,
    pub is_local: bool,
    /// False for a hidden, internal or protected symbol.
    pub has_default_visibility: bool,
    /// How far past `start` calls from the same file enter the function. Only 64-bit PowerPC's
    /// second ABI has such an entry (ELFv2 §2.3.2.1 and §3.4.1).
    pub local_entry_offset: u8,
}

impl<'d> SymbolEntry<'d> {
    /// The name, if it is valid UTF-8.
    pub fn text(&self) -> Option<&'d str> {
        str::from_utf8(self.name?).ok()
    }

    /// The index of the section that defines the symbol.
    pub fn section(&self) -> Option<usize> {
        match self.definition {
            Definition::Section(index) => Some(index),
            _ => None,
        }
    }
}

/// What a relocation of code or of a table of addresses does with its target.
///
/// Only the types of x86-64, AArch64 and 64-bit PowerPC are classified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// It changes nothing, or only marks an instruction for the linker.
    Nothing,
    /// The field completes the target's address, together with the instruction's base register or
    /// the program counter.
    CompletesAddress,
    /// The field completes the address of the target's entry in the global offset table.
    CompletesGotAddress,
    /// The field holds the target's address itself.
    Absolute,
    /// The field holds the addend plus the address that the file is loaded at.
    LoadRelative,
    /// Any other type, such as the upper half of an address or an offset in thread-local storage.
    Other,
}

/// A relocation of a loaded section as the file states it.
pub(crate) struct RelocationEntry<'d> {
    /// An offset in the section in an object, and an address in a linked file.
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: Option<SymbolEntry<'d>>,
    /// None where the field itself holds the addend.
    pub addend: Option<i64>,
}
