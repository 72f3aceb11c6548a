//! An ELF file's own tables as they are stored: its header, segments, sections, groups and symbols.
//! The fields are those of the System V ABI.

use std::borrow::Cow;

use gimli::RunTimeEndian;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, Object, SectionIndex, elf};
use opdwarf_codes::MachineDescription;

use super::parse::{parse, read_section};
use super::relocate::{ElfMachine, Tables};
use crate::container::error::Error;
use crate::container::format::Container;

/// All that is needed to write the ELF file again, apart from the meaning of its debug sections.
pub struct ElfTables<'d> {
    /// The file header.
    pub header: ElfHeader,
    /// The program headers.
    pub segments: Vec<ElfSegment>,
    /// Every section by its index, including the null section.
    pub sections: Vec<ElfSection<'d>>,
    /// Every symbol of `.symtab` by its index, including the null symbol.
    pub symbols: Vec<ElfSymbol<'d>>,
    /// The user's description of the file's machine.
    pub description: Option<&'d MachineDescription>,
    pub(super) parsed: object::File<'d>,
    pub(super) data: &'d [u8],
}

/// The fields of the file header that do not describe the file's layout.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each is the ABI's field of that name")]
pub struct ElfHeader {
    pub machine: elf::Machine,
    pub endian: RunTimeEndian,
    pub is_64: bool,
    pub file_type: elf::FileType,
    pub flags: elf::FileFlags,
    pub os_abi: elf::OsAbi,
    pub abi_version: u8,
    pub entry: u64,
}

/// A program header.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each is the ABI's field of that name")]
pub struct ElfSegment {
    pub p_type: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: u64,
    pub physical_address: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub alignment: u64,
}

/// A section header, with the section's name, contents and group.
#[allow(
    missing_docs,
    reason = "the others are the ABI's fields of those names"
)]
pub struct ElfSection<'d> {
    pub name: &'d [u8],
    pub sh_type: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub address: u64,
    pub size: u64,
    pub link: usize,
    pub info: u32,
    pub alignment: u64,
    pub entry_size: u64,
    /// The contents, which may be compressed. None if they lie outside the file.
    pub bytes: Option<&'d [u8]>,
    /// The index of its group's signature symbol, and whether the group is COMDAT.
    pub group: Option<(usize, bool)>,
    /// It is the null section, or holds the symbols, their extended section indexes, or the names of
    /// the symbols or sections.
    pub is_name_or_symbol_table: bool,
    /// Its `sh_link` names the symbol table, so its contents may hold indexes of symbols.
    pub links_to_symbols: bool,
}

/// An entry of the symbol table.
#[allow(
    missing_docs,
    reason = "the others are the ABI's fields of those names"
)]
pub struct ElfSymbol<'d> {
    pub name: &'d [u8],
    /// The index of the section that defines it, if that section exists.
    pub section: Option<usize>,
    pub shndx: elf::SymbolSection,
    pub value: u64,
    pub size: u64,
    pub binding: elf::SymbolBind,
    pub symbol_type: elf::SymbolType,
    pub other: u8,
}

impl ElfSection<'_> {
    /// Whether it has `SHF_ALLOC`, and so takes memory when the program runs.
    pub fn is_loaded(&self) -> bool {
        self.flags.contains(elf::SHF_ALLOC)
    }

    /// Whether it is a table of relocations.
    pub fn holds_relocations(&self) -> bool {
        matches!(self.sh_type, elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL)
    }
}

impl ElfSymbol<'_> {
    /// Whether another file or the linker gives it its address.
    pub fn is_external(&self) -> bool {
        self.section.is_none() && self.shndx != elf::SHN_ABS
    }
}

impl<'d> ElfTables<'d> {
    /// Reads the tables of the file whose bytes are `data`.
    pub fn parse(data: &'d [u8]) -> Result<Self, Error> {
        let (parsed, _, endian) = parse(data)?;
        let (header, segments, sections, symbols) = match &parsed {
            object::File::Elf32(file) => read_tables(file, endian),
            object::File::Elf64(file) => read_tables(file, endian),
            _ => return Err(Error::damaged_elf("its class is unknown")),
        };
        Ok(Self {
            header,
            segments,
            sections,
            symbols,
            description: None,
            parsed,
            data,
        })
    }

    /// The same tables, read by a description of the file's machine. It is an error if the description
    /// is of another machine.
    pub fn described_by(self, description: Option<&'d MachineDescription>) -> Result<Self, Error> {
        Error::check_machine(description, Container::Elf, self.header.machine.0)?;
        Ok(Self {
            description,
            ..self
        })
    }

    pub(super) fn machine(&self) -> ElfMachine<'d> {
        ElfMachine {
            number: self.header.machine,
            description: self.description,
        }
    }

    /// The tables of relocations. None unless the file is an object.
    pub fn relocations(&self) -> Option<Tables<'_, 'd>> {
        Tables::new(&self.parsed, self.machine())
    }

    /// A section's contents, decompressed but not relocated. Empty if they cannot be read.
    pub fn contents(&self, section: usize) -> Cow<'d, [u8]> {
        let section = self.parsed.section_by_index(SectionIndex(section)).ok();
        let read = section.and_then(|section| read_section(&section, self.data).ok());
        read.map(|(_, bytes)| bytes).unwrap_or_default()
    }
}

fn read_tables<'d, H: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'d, H>,
    byte_order: RunTimeEndian,
) -> (
    ElfHeader,
    Vec<ElfSegment>,
    Vec<ElfSection<'d>>,
    Vec<ElfSymbol<'d>>,
) {
    let (stored, endian) = (file.elf_header(), file.endian());
    let header = ElfHeader {
        machine: stored.e_machine(endian),
        endian: byte_order,
        is_64: stored.is_class_64(),
        file_type: stored.e_type(endian),
        flags: stored.e_flags(endian),
        os_abi: stored.e_ident().os_abi,
        abi_version: stored.e_ident().abi_version,
        entry: stored.e_entry(endian).into(),
    };
    let segments = file.elf_program_headers().iter().map(|segment| ElfSegment {
        p_type: segment.p_type(endian).0,
        flags: segment.p_flags(endian).0,
        offset: segment.p_offset(endian).into(),
        address: segment.p_vaddr(endian).into(),
        physical_address: segment.p_paddr(endian).into(),
        file_size: segment.p_filesz(endian).into(),
        memory_size: segment.p_memsz(endian).into(),
        alignment: segment.p_align(endian).into(),
    });
    (
        header,
        segments.collect(),
        read_sections(file),
        read_symbols(file),
    )
}

fn read_sections<'d, H: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'d, H>,
) -> Vec<ElfSection<'d>> {
    let (endian, data) = (file.endian(), file.data());
    let (table, symbols) = (file.elf_section_table(), file.elf_symbol_table());
    let section_names = file.elf_header().section_strings_index(endian, data);
    let name_and_symbol_tables = [
        SectionIndex(0),
        symbols.section(),
        symbols.string_section(),
        symbols.shndx_section(),
        section_names.unwrap_or(SectionIndex(0)),
    ];
    let sections = table.enumerate().map(|(index, header)| {
        let link = header.link(endian);
        ElfSection {
            name: table.section_name(endian, header).unwrap_or_default(),
            sh_type: header.sh_type(endian),
            flags: header.sh_flags(endian),
            address: header.sh_addr(endian).into(),
            size: header.sh_size(endian).into(),
            link: link.0,
            info: header.sh_info(endian),
            alignment: header.sh_addralign(endian).into(),
            entry_size: header.sh_entsize(endian).into(),
            bytes: header.data(endian, data).ok(),
            group: None,
            is_name_or_symbol_table: name_and_symbol_tables.contains(&index),
            links_to_symbols: link.0 != 0 && link == symbols.section(),
        }
    });
    let mut sections: Vec<_> = sections.collect();
    for header in table.iter() {
        let signature = header.sh_info(endian) as usize;
        if let Ok(Some((flags, members))) = header.group(endian, data)
            && signature < symbols.len()
        {
            for member in members {
                if let Some(member) = sections.get_mut(member.get(endian) as usize) {
                    member.group = Some((signature, flags.contains(elf::GRP_COMDAT)));
                }
            }
        }
    }
    sections
}

fn read_symbols<'d, H: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'d, H>,
) -> Vec<ElfSymbol<'d>> {
    let (table, endian) = (file.elf_symbol_table(), file.endian());
    let section_count = file.elf_section_table().len();
    let symbols = table.enumerate().map(|(index, symbol)| {
        let section = table.symbol_section(endian, symbol, index).ok().flatten();
        let section = section.map(|section| section.0);
        ElfSymbol {
            name: table.symbol_name(endian, symbol).unwrap_or_default(),
            section: section.filter(|&section| section < section_count),
            shndx: symbol.st_shndx(endian),
            value: symbol.st_value(endian).into(),
            size: symbol.st_size(endian).into(),
            binding: symbol.st_bind(),
            symbol_type: symbol.st_type(),
            other: symbol.st_other().0,
        }
    });
    symbols.collect()
}
