//! Decides how the model has each ELF section and symbol.

use object::elf;
use opdwarf_dwarf::container::raw::{
    Base, ElfHeader, ElfSection, ElfSegment, ElfSymbol, ElfTables, RawFile,
};
use opdwarf_vocabulary::{MACHINES, Machine, MachineDescription, SectionHeader};

use super::address::Address;

/// The ELF file around the DWARF. A `debug` is an index in `RawFile::debug`.
pub struct ElfFile<'d> {
    pub header: ElfHeader,
    /// The machine, with the file's address size, byte order and flags.
    pub machine: Machine,
    /// The user's description of the machine.
    pub description: Option<&'d MachineDescription>,
    /// The file is `ET_REL` but has only final offsets and no code, as dwz's supplementary files do.
    pub is_final_object: bool,
    pub segments: &'d [ElfSegment],
    /// The sections by ELF index.
    pub sections: Vec<Section<'d>>,
    /// The symbols by ELF index.
    pub symbols: &'d [ElfSymbol<'d>],
    /// For each debug section, the ELF indexes of the sections that were joined into it.
    debug_pieces: Vec<Vec<usize>>,
    /// Why the model of an object cannot have its relocations.
    pub unrelocatable: Option<String>,
    /// What the model lacks because the file is damaged.
    pub warnings: Vec<String>,
}

/// An ELF section, with the fields that the model gives it. Those differ from the stored ones only
/// where the file is damaged.
pub struct Section<'d> {
    pub stored: &'d ElfSection<'d>,
    pub role: Role,
    pub header: SectionHeader,
    pub address: u64,
    /// The contents as they are stored.
    pub bytes: &'d [u8],
    /// The relocations that the producer would not derive.
    pub relocations: Vec<StatedRelocation>,
}

/// How the model has a section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The model holds its bytes.
    Plain,
    /// It is the part of `RawFile::debug[index]` from the offset `start` on.
    Debug { index: usize, start: usize },
    /// The producer makes it anew, as it does the symbol table.
    Derived,
    /// The model lacks it, since it holds indexes of symbols, which the producer numbers anew.
    LeftOut,
}

/// A relocation that the model lists in its section's `relocations`.
pub struct StatedRelocation {
    /// The field's offset. In a debug section, it counts from the start of the joined section.
    pub offset: usize,
    pub r_type: u32,
    /// The ELF index of its symbol.
    pub symbol: usize,
    /// 0 where the field holds the addend.
    pub addend: i64,
    /// In a debug section, the field's bytes before the relocation is applied.
    pub stored: Vec<u8>,
    /// A name in the field would give the same value, so the model shows the field by that name.
    pub is_derivable: bool,
}

impl Section<'_> {
    /// Whether it takes memory when the program runs, and is not a debug section.
    pub fn is_loaded(&self) -> bool {
        self.role == Role::Plain && self.stored.is_loaded()
    }
}

/// The machine that the model names or describes for this file.
pub fn named_machine(
    number: elf::Machine,
    file: &RawFile<'_>,
    description: Option<&MachineDescription>,
) -> Machine {
    if let Some(description) = description {
        return Machine::described(description);
    }
    let mut variants = MACHINES.iter().filter(|machine| machine.number == number);
    let exact = variants
        .clone()
        .find(|machine| (machine.address_size, machine.endian) == (file.address_size, file.endian));
    exact
        .or(variants.next())
        .copied()
        .unwrap_or(Machine::numbered(number.0))
}

impl<'d> ElfFile<'d> {
    /// Gives each section its role. It has no relocations until `read_relocations` adds them.
    pub fn new(tables: &'d ElfTables<'d>, raw: &RawFile<'_>) -> Self {
        let needs_linker = |section: &ElfSection<'_>| {
            section.name.ends_with(b".dwo") || section.is_loaded() || section.holds_relocations()
        };
        let has_units = raw
            .debug
            .iter()
            .any(|section| section.name == ".debug_info");
        let debug_pieces = raw
            .debug
            .iter()
            .map(|joined| joined.pieces.iter().map(|(index, _)| *index).collect());
        let mut file = Self {
            header: tables.header,
            machine: Machine {
                address_size: raw.address_size,
                endian: raw.endian,
                stated_flags: Some(tables.header.flags),
                ..named_machine(tables.header.machine, raw, tables.description)
            },
            description: tables.description,
            is_final_object: raw.is_relocatable
                && has_units
                && !tables.sections.iter().any(needs_linker),
            segments: &tables.segments,
            sections: Vec::new(),
            symbols: &tables.symbols,
            debug_pieces: debug_pieces.collect(),
            unrelocatable: None,
            warnings: Vec::new(),
        };
        let piece_starts = raw.piece_starts();
        for (index, stored) in tables.sections.iter().enumerate() {
            let role = if let Some(&(index, start)) = piece_starts.get(&index) {
                Role::Debug { index, start }
            } else if stored.is_loaded() && index != 0 {
                Role::Plain
            } else if stored.is_name_or_symbol_table
                || stored.sh_type == elf::SHT_GROUP
                || (stored.holds_relocations() && raw.is_relocatable)
            {
                Role::Derived
            } else if stored.links_to_symbols {
                Role::LeftOut
            } else {
                Role::Plain
            };
            file.add_section(stored, role);
        }
        file
    }

    fn add_section(&mut self, stored: &'d ElfSection<'d>, role: Role) {
        let mut section = Section {
            stored,
            role,
            header: SectionHeader {
                sh_type: stored.sh_type,
                flags: stored.flags,
                entry_size: stored.entry_size,
                alignment: stored.alignment,
            },
            address: stored.address,
            bytes: stored.bytes.unwrap_or_default(),
            relocations: Vec::new(),
        };
        let name = String::from_utf8_lossy(stored.name);
        if stored.bytes.is_none() && role == Role::Plain {
            self.warnings.push(format!(
                "{name} lies outside the file, so its contents are left out"
            ));
            section.header.sh_type = elf::SHT_NOBITS;
        }
        if stored.size > self.highest_address() - stored.address && role != Role::Derived {
            self.warnings.push(format!(
                "{name} ends past the highest address, so the model has it at 0"
            ));
            section.address = 0;
        }
        self.sections.push(section);
    }

    /// The highest address that the file's ELF class can hold.
    pub fn highest_address(&self) -> u64 {
        if self.machine.is_64() {
            u64::MAX
        } else {
            u32::MAX.into()
        }
    }

    /// The loaded sections, each with its ELF index.
    pub fn loaded_sections(&self) -> impl Iterator<Item = (usize, &Section<'d>)> {
        self.sections
            .iter()
            .enumerate()
            .filter(|(_, section)| section.is_loaded())
    }

    /// The ELF sections that were joined into this debug section.
    pub fn pieces(&self, debug: usize) -> impl Iterator<Item = &Section<'d>> {
        self.debug_pieces[debug]
            .iter()
            .map(|&index| &self.sections[index])
    }

    /// The role of the section that defines the symbol with this ELF index.
    pub fn role_of_symbol(&self, symbol: usize) -> Option<Role> {
        Some(self.sections[self.symbols.get(symbol)?.section?].role)
    }

    /// Whether the model of the whole file has the symbol. The producer makes those of sections and
    /// groups anew, and an assembler's labels in debug sections become the model's labels.
    pub fn lists_symbol(&self, index: usize) -> bool {
        let Some(symbol) = self.symbols.get(index) else {
            return false;
        };
        let is_label = symbol.binding == elf::STB_LOCAL && symbol.symbol_type == elf::STT_NOTYPE;
        match self.role_of_symbol(index) {
            _ if index == 0 || symbol.symbol_type == elf::STT_SECTION => false,
            Some(Role::Derived | Role::LeftOut) => false,
            Some(Role::Debug { .. }) => !is_label,
            Some(Role::Plain) | None => true,
        }
    }

    /// Whether a stated relocation or a listed symbol holds an offset in this debug section.
    pub fn refers_into(&self, debug: usize) -> bool {
        let is_inside = |symbol: usize| matches!(self.role_of_symbol(symbol), Some(Role::Debug { index, .. }) if index == debug);
        let mut stated = self
            .sections
            .iter()
            .flat_map(|section| &section.relocations);
        stated.any(|relocation| is_inside(relocation.symbol))
            || (0..self.symbols.len()).any(|symbol| is_inside(symbol) && self.lists_symbol(symbol))
    }

    /// The offsets of the stated relocations in this debug section.
    pub fn stated_offsets(&self, debug: usize) -> impl Iterator<Item = usize> {
        let stated = self.pieces(debug).flat_map(|section| &section.relocations);
        stated.map(|relocation| relocation.offset)
    }

    /// The named functions and data objects of the loaded sections, each with its ELF index and address.
    pub fn defined_symbols(&self) -> impl Iterator<Item = (usize, Address)> {
        let is_object = self.header.file_type == elf::ET_REL;
        self.symbols
            .iter()
            .enumerate()
            .filter_map(move |(index, symbol)| {
                let section = symbol.section?;
                let is_code_or_data = matches!(
                    symbol.symbol_type,
                    elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_OBJECT
                );
                let address = Address(is_object.then_some(Base::Loaded(section)), symbol.value);
                let is_wanted = is_code_or_data
                    && !symbol.name.is_empty()
                    && self.sections[section].is_loaded();
                is_wanted.then_some((index, address))
            })
    }
}
