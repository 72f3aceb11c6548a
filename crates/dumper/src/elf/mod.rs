//! The ELF file around the DWARF: its header, its other sections, its symbols and its relocations.

mod read;
mod relocations;
mod sections;
mod segments;
mod symbols;

use gimli::RunTimeEndian;
use object::elf;
use opdwarf_dwarf::container::raw::RawFile;
use opdwarf_producer::round_trip::Segment;
use opdwarf_vocabulary::{MACHINES, Machine, SectionHeader};

use crate::model::Dumper;
use crate::yaml::{self, Mapping, hex};

pub struct ElfFile<'d> {
    /// With the file's address size and byte order.
    pub machine: Machine,
    file_type: elf::FileType,
    /// It is ET_REL, but has only final offsets and no code, as the supplementary files of dwz do.
    pub is_final_object: bool,
    flags: elf::FileFlags,
    os_abi: elf::OsAbi,
    abi_version: u8,
    entry: u64,
    segments: Vec<Segment>,
    /// By ELF index.
    pub sections: Vec<Section<'d>>,
    /// The ELF index of each of `RawFile::loaded`.
    pub loaded: Vec<usize>,
    /// The ELF indexes of the sections that were joined into each of `RawFile::debug`.
    debug_pieces: Vec<Vec<usize>>,
    /// By ELF index.
    pub symbols: Vec<Symbol<'d>>,
    /// Why the model of an object cannot have its relocations.
    pub unrelocatable: Option<String>,
    /// What the model lacks because the file is damaged.
    pub warnings: Vec<String>,
}

pub struct Section<'d> {
    pub name: &'d [u8],
    pub role: Role,
    header: SectionHeader,
    address: u64,
    size: u64,
    link: usize,
    info: u32,
    /// As they are stored.
    bytes: &'d [u8],
    /// The index of its group's signature symbol, and whether the group is COMDAT.
    group: Option<(usize, bool)>,
    /// Those that the producer would not derive.
    relocations: Vec<Relocation>,
}

/// How the model has a section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// As bytes.
    Plain,
    /// As part of one of `RawFile::debug`, from this offset on.
    Debug { index: usize, start: usize },
    /// The producer makes it anew, as it does the symbol table.
    Derived,
    /// It holds indexes of symbols, which the producer numbers anew.
    LeftOut,
}

pub struct Symbol<'d> {
    pub name: &'d [u8],
    section: Option<usize>,
    shndx: elf::SymbolSection,
    value: u64,
    size: u64,
    binding: elf::SymbolBind,
    symbol_type: elf::SymbolType,
    other: u8,
}

struct Relocation {
    /// In a debug section, from the start of the joined section.
    offset: usize,
    r_type: u32,
    symbol: usize,
    /// 0 where the field holds it.
    addend: i64,
    /// In a debug section, what the field holds before the relocation is applied.
    stored: Vec<u8>,
    /// A name in the field gives the same value, so the model shows the field by that name.
    is_derivable: bool,
}

/// The row of `MACHINES` that the model names.
fn named_machine(file: &RawFile<'_>) -> Machine {
    let same = |machine: &&Machine| machine.number.0 == file.machine;
    let exact = MACHINES
        .iter()
        .filter(same)
        .find(|machine| (machine.address_size, machine.endian) == (file.address_size, file.endian));
    exact
        .or(MACHINES.iter().find(same))
        .copied()
        .unwrap_or(Machine::numbered(file.machine))
}

impl Dumper<'_> {
    /// The model's `target`.
    pub fn target(&self) -> Mapping {
        let (file, machine) = (self.input.file, named_machine(self.input.file));
        let name = machine.names.first();
        let mut target = Mapping::default().with(
            "machine",
            name.map_or(yaml::Yaml::from(file.machine), |&name| name.into()),
        );
        if machine.address_size != file.address_size {
            target.put("address_size", file.address_size);
        }
        if machine.endian != file.endian {
            let is_big = file.endian == RunTimeEndian::Big;
            target.put("byte_order", if is_big { "big" } else { "little" });
        }
        target
    }

    /// The model's `elf`.
    pub fn file_header(&self) -> Mapping {
        let (file, mut header) = (self.elf, Mapping::default());
        if file.flags != file.machine.usual_flags(!self.is_relocatable) {
            header.put("flags", yaml::number(hex(file.flags.0)));
        }
        header.put_if(
            file.os_abi != file.machine.os_abi(),
            "os_abi",
            file.os_abi.0,
        );
        header.put_if(file.abi_version != 0, "abi_version", file.abi_version);
        header.put_if(file.file_type == elf::ET_DYN, "type", "dyn");
        header.put_if(file.is_final_object, "type", "rel");
        if !self.input.file.is_relocatable && self.options.function.is_none() {
            header.put("entry", yaml::number(hex(file.entry)));
        }
        header.put_some("segments", self.stated_segments());
        header
    }
}
