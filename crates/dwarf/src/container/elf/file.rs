//! Reads an ELF file into the types of [`format`](crate::container::format).

use std::borrow::Cow;
use std::collections::HashMap;

use gimli::{Endianity, RunTimeEndian, SectionId};
use object::read::elf::{ElfFile, ProgramHeader};
use object::{
    FileFlags, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable,
    SectionFlags, SectionIndex, SymbolFlags, SymbolIndex, SymbolSection, elf,
};
use opdwarf_codes::MachineDescription;

use super::code_relocations;
use super::parse::{debug_section_key, no_dwarf, parse, read_section};
use super::relocate::{self, ElfMachine, Linker, Tables};
use crate::container::error::Error;
use crate::container::format::{
    Architecture, CodeSegment, Container, Definition, FileHeader, Linkage, RelocationEntry,
    SectionHeader, SymbolEntry, SymbolKind,
};
use crate::container::layout::Layout;
use crate::container::sections::Sections;

/// A parsed ELF file. Its methods are all that the container needs of a format.
pub(crate) struct File<'d> {
    data: &'d [u8],
    elf: object::File<'d>,
    machine: elf::Machine,
    description: Option<&'d MachineDescription>,
    pub endian: RunTimeEndian,
}

impl<'d> File<'d> {
    pub fn parse(data: &'d [u8]) -> Result<Self, Error> {
        let (elf, machine, endian) = parse(data)?;
        Ok(Self {
            data,
            elf,
            machine,
            description: None,
            endian,
        })
    }

    /// The same file, read by the user's description of its machine.
    pub fn described_by(self, description: Option<&'d MachineDescription>) -> Self {
        Self {
            description,
            ..self
        }
    }

    fn described_machine(&self) -> ElfMachine<'d> {
        ElfMachine {
            number: self.machine,
            description: self.description,
        }
    }

    pub fn header(&self) -> FileHeader {
        FileHeader {
            container: Container::Elf,
            image_base: 0,
            architecture: architecture(self.machine),
            machine_number: self.machine.0,
            abi_flags: match self.elf.flags() {
                FileFlags::Elf { e_flags, .. } => e_flags.0,
                _ => 0,
            },
            address_size: if self.elf.is_64() { 8 } else { 4 },
            is_big_endian: self.endian.is_big_endian(),
            linkage: match self.elf.kind() {
                ObjectKind::Relocatable => Linkage::Relocatable,
                ObjectKind::Executable => Linkage::Fixed,
                ObjectKind::Dynamic => Linkage::PositionIndependent,
                _ => Linkage::Other,
            },
        }
    }

    /// The contents of the GNU build id note.
    pub fn build_id(&self) -> Option<&'d [u8]> {
        self.elf.build_id().ok()?
    }

    /// The name and the CRC of the separate debug file, from `.gnu_debuglink`.
    pub fn debug_link(&self) -> Option<(&'d [u8], u32)> {
        self.elf.gnu_debuglink().ok()?
    }

    /// The error for a file without DWARF, with advice on where its DWARF may be.
    pub fn no_dwarf(&self) -> Error {
        no_dwarf(&self.elf)
    }

    /// The executable segments. A separate debug file has none, since it lacks their bytes.
    pub fn code_segments(&self) -> Vec<CodeSegment> {
        let segments = self.elf.segments().filter_map(|segment| {
            let (offset, size) = segment.file_range();
            (segment.permissions().executable() && size == segment.size()).then(|| CodeSegment {
                file_range: offset..offset.saturating_add(size),
                address: segment.address(),
            })
        });
        segments.collect()
    }

    /// The type and address of each program header.
    fn segment_addresses(&self) -> Vec<(u32, u64)> {
        fn read<H: object::read::elf::FileHeader>(file: &ElfFile<'_, H>) -> Vec<(u32, u64)> {
            let (headers, endian) = (file.elf_program_headers().iter(), file.endian());
            headers
                .map(|header| (header.p_type(endian).0, header.p_vaddr(endian).into()))
                .collect()
        }
        match &self.elf {
            object::File::Elf32(file) => read(file),
            object::File::Elf64(file) => read(file),
            _ => Vec::new(),
        }
    }

    /// The address that the program headers give for `.eh_frame_hdr`.
    pub fn search_table_address(&self) -> Option<u64> {
        // Solaris has a type of its own for this segment.
        const PT_SUNW_UNWIND: u32 = 0x6464_e550;
        let mut segments = self.segment_addresses().into_iter();
        let found =
            segments.rfind(|&(kind, _)| [elf::PT_GNU_EH_FRAME.0, PT_SUNW_UNWIND].contains(&kind));
        found.map(|(_, address)| address)
    }

    /// Whether the program headers name a dynamic section.
    pub fn is_dynamic(&self) -> bool {
        (self.segment_addresses().iter()).any(|&(kind, _)| kind == elf::PT_DYNAMIC.0)
    }

    /// Every section header, in the file's order.
    pub fn sections(&self) -> impl Iterator<Item = SectionHeader<'d>> {
        self.elf.sections().map(|section| section_header(&section))
    }

    /// The header of the first section of this name.
    pub fn section_named(&self, name: &str) -> Option<SectionHeader<'d>> {
        Some(section_header(&self.elf.section_by_name(name)?))
    }

    /// The name of the section of this index.
    pub fn section_name(&self, index: usize) -> Option<&'d [u8]> {
        self.section(index).ok()?.name_bytes().ok()
    }

    /// A section's bytes as they are stored. Empty if the file has only its header.
    pub fn contents(&self, index: usize) -> Result<&'d [u8], String> {
        self.section(index)?
            .data()
            .map_err(|error| error.to_string())
    }

    /// A section's bytes, decompressed if it is compressed.
    pub fn decompressed(&self, index: usize) -> Result<Cow<'d, [u8]>, String> {
        Ok(read_section(&self.section(index)?, self.data)?.1)
    }

    /// Applies an object's relocations to a copy of a section. It applies all that it can, and
    /// returns why the first of the others failed.
    pub fn relocate(&self, index: usize, bytes: &mut [u8], layout: &Layout) -> Result<(), String> {
        let start = |index: SectionIndex| Some(layout.section(index.0)?.address);
        let Some(linker) = Linker::new(&self.elf, self.described_machine(), start) else {
            return Ok(());
        };
        let index = SectionIndex(index);
        let failure = linker.apply(index, (bytes, start(index).unwrap_or(0)), |_, _, _| {});
        failure.map_or(Ok(()), |(_, cause)| Err(cause))
    }

    fn section(&self, index: usize) -> Result<object::Section<'d, '_>, String> {
        let section = self.elf.section_by_index(SectionIndex(index));
        section.map_err(|error| error.to_string())
    }

    /// Whether this is an object whose debug sections have relocations. Test fixtures often have
    /// none, and then mean their addresses literally.
    pub fn has_debug_relocations(&self) -> bool {
        let is_relocated = |section: object::Section<'_, '_>| {
            debug_section_key(&section).is_some() && section.relocations().next().is_some()
        };
        self.elf.kind() == ObjectKind::Relocatable && self.elf.sections().any(is_relocated)
    }

    /// Whether this is an object whose `.eh_frame` has relocations.
    pub fn has_eh_frame_relocations(&self) -> bool {
        let eh_frame = self.elf.section_by_name(SectionId::EhFrame.name());
        self.elf.kind() == ObjectKind::Relocatable
            && eh_frame.is_some_and(|section| section.relocations().next().is_some())
    }

    /// Where the loaded sections lie. With `assigns_addresses`, each gets an address of its own.
    pub fn layout(&self, assigns_addresses: bool) -> Layout {
        Layout::new(
            self.sections(),
            self.symbols(),
            assigns_addresses.then(|| self.least_address_size()),
            self.has_mode_bit(),
        )
    }

    /// The size of the narrowest addresses that the machine's compilers write in DWARF.
    fn least_address_size(&self) -> u8 {
        match (self.description, self.machine) {
            (Some(description), _) => description.address_size,
            (None, elf::EM_AVR | elf::EM_MSP430) => 2,
            (None, _) => self.header().address_size,
        }
    }

    /// Whether the low bit of a code address marks Thumb, MIPS16 or microMIPS code.
    fn has_mode_bit(&self) -> bool {
        matches!(self.machine, elf::EM_ARM | elf::EM_MIPS)
    }

    /// The debug sections and `.eh_frame`, decompressed, joined and relocated.
    pub fn debug_sections(&self, layout: &Layout) -> Result<Sections, Error> {
        Sections::load(&self.elf, self.data, self.described_machine(), layout)
    }

    /// Which debug section each section with contents is, and whether its name ends in `.dwo`.
    pub fn debug_section_keys(&self) -> impl Iterator<Item = (SectionId, bool)> {
        let sections = self.elf.sections().filter(|section| section.size() > 0);
        sections.filter_map(|section| debug_section_key(&section))
    }

    /// The entries of `.symtab`.
    pub fn symbols(&self) -> impl Iterator<Item = SymbolEntry<'d>> {
        self.elf.symbols().map(|symbol| self.symbol_entry(&symbol))
    }

    /// The entries of `.symtab` and then of `.dynsym` whose value and size `is_wanted` accepts.
    /// The others' names are not read, which is most of the cost.
    pub fn all_symbols(
        &self,
        is_wanted: impl Fn(u64, u64) -> bool,
    ) -> impl Iterator<Item = SymbolEntry<'d>> {
        (self.elf.symbols().chain(self.elf.dynamic_symbols()))
            .filter(move |symbol| is_wanted(symbol.address(), symbol.size()))
            .map(|symbol| self.symbol_entry(&symbol))
    }

    /// One entry of `.symtab`.
    pub fn symbol(&self, index: usize) -> Option<SymbolEntry<'d>> {
        let symbol = self.elf.symbol_by_index(SymbolIndex(index)).ok()?;
        Some(self.symbol_entry(&symbol))
    }

    #[inline]
    fn symbol_entry(&self, symbol: &object::Symbol<'d, '_>) -> SymbolEntry<'d> {
        let kind = match symbol.kind() {
            object::SymbolKind::Text => SymbolKind::Function,
            object::SymbolKind::Data => SymbolKind::Variable,
            object::SymbolKind::Tls => SymbolKind::ThreadLocal,
            object::SymbolKind::Section => SymbolKind::Section,
            object::SymbolKind::File => SymbolKind::SourceFile,
            _ => SymbolKind::Untyped,
        };
        let st_other = match symbol.flags() {
            SymbolFlags::Elf { st_other, .. } => st_other,
            _ => Default::default(),
        };
        let has_mode_bit = kind == SymbolKind::Function && self.has_mode_bit();
        SymbolEntry {
            index: symbol.index().0,
            name: symbol.name_bytes().ok(),
            value: symbol.address(),
            start: symbol.address() & !u64::from(has_mode_bit),
            size: symbol.size(),
            kind,
            definition: match symbol.section() {
                SymbolSection::Section(index) => Definition::Section(index.0),
                SymbolSection::Undefined => Definition::Undefined,
                SymbolSection::Common => Definition::Common,
                _ => Definition::Absolute,
            },
            is_local: symbol.is_local(),
            has_default_visibility: st_other.visibility() == elf::STV_DEFAULT,
            local_entry_offset: match (self.machine, st_other.0 >> 5) {
                (elf::EM_PPC64, exponent @ 2..7) => 1 << exponent,
                _ => 0,
            },
        }
    }

    /// The header of `.opd`. In 64-bit PowerPC's first ABI, a function's symbol names a descriptor
    /// in that section, whose first word is the address of the code.
    pub fn descriptor_section(&self) -> Option<SectionHeader<'d>> {
        (self.machine == elf::EM_PPC64).then(|| self.section_named(".opd"))?
    }

    /// The words of the [descriptor section](Self::descriptor_section), by address.
    pub fn function_descriptors(&self, layout: &Layout) -> Option<HashMap<u64, u64>> {
        let index = self.descriptor_section()?.index;
        let start = layout.section(index)?.address;
        let mut bytes = self.contents(index).ok()?.to_vec();
        if layout.is_relocatable {
            // The relocations of the TOC pointers fail, but those words are not needed.
            _ = self.relocate(index, &mut bytes, layout);
        }
        let words = bytes.chunks_exact(8).map(|word| self.endian.read_u64(word));
        Some((start..u64::MAX).step_by(8).zip(words).collect())
    }

    /// Visits an object's relocations of these sections, with the index of each one's section.
    pub fn relocations(
        &self,
        sections: impl IntoIterator<Item = usize>,
        mut visit: impl FnMut(usize, RelocationEntry<'d>),
    ) -> Result<(), String> {
        let Some(tables) = Tables::new(&self.elf, self.described_machine()) else {
            return Ok(());
        };
        sections.into_iter().try_for_each(|section| {
            tables.each(SectionIndex(section), |entry| {
                visit(
                    section,
                    self.relocation_entry(&entry, self.symbol(entry.symbol)),
                );
            })
        })
    }

    /// Visits the relocations that a loader applies to a linked file, up to any damage.
    pub fn dynamic_relocations(&self, mut visit: impl FnMut(RelocationEntry<'d>)) {
        let symbols = self.elf.dynamic_symbol_table();
        relocate::each_dynamic(&self.elf, |entry| {
            let index = SymbolIndex(entry.symbol);
            let symbol = symbols
                .as_ref()
                .and_then(|table| table.symbol_by_index(index).ok());
            visit(self.relocation_entry(&entry, symbol.map(|symbol| self.symbol_entry(&symbol))));
        });
    }

    fn relocation_entry(
        &self,
        entry: &relocate::TableEntry,
        symbol: Option<SymbolEntry<'d>>,
    ) -> RelocationEntry<'d> {
        RelocationEntry {
            offset: entry.offset as u64,
            kind: code_relocations::kind(self.machine, entry.r_type),
            symbol,
            addend: entry.addend,
        }
    }
}

fn section_header<'d>(section: &object::Section<'d, '_>) -> SectionHeader<'d> {
    let has = |flag| matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(flag));
    SectionHeader {
        index: section.index().0,
        name: section.name_bytes().unwrap_or_default(),
        address: section.address(),
        size: section.size(),
        alignment: section.align(),
        is_loaded: has(elf::SHF_ALLOC),
        // By flags and not by type, since a separate debug file turns its code into SHT_NOBITS.
        is_code: has(elf::SHF_EXECINSTR),
        file_offset: section.file_range().map(|(offset, _)| offset),
    }
}

fn architecture(machine: elf::Machine) -> Architecture {
    match machine {
        elf::EM_AARCH64 => Architecture::Aarch64,
        elf::EM_ARM => Architecture::Arm,
        elf::EM_BPF => Architecture::Bpf,
        elf::EM_HEXAGON => Architecture::Hexagon,
        elf::EM_386 => Architecture::I386,
        elf::EM_IA_64 => Architecture::Ia64,
        elf::EM_LOONGARCH => Architecture::LoongArch,
        elf::EM_MICROBLAZE => Architecture::MicroBlaze,
        elf::EM_MIPS => Architecture::Mips,
        elf::EM_OPENRISC => Architecture::OpenRisc,
        elf::EM_PARISC => Architecture::Parisc,
        elf::EM_PPC => Architecture::Ppc,
        elf::EM_PPC64 => Architecture::Ppc64,
        elf::EM_RISCV => Architecture::RiscV,
        elf::EM_S390 => Architecture::S390,
        elf::EM_SPARC | elf::EM_SPARC32PLUS | elf::EM_SPARCV9 => Architecture::Sparc,
        elf::EM_SH => Architecture::SuperH,
        elf::EM_X86_64 => Architecture::X86_64,
        elf::EM_XTENSA => Architecture::Xtensa,
        _ => Architecture::Other,
    }
}
