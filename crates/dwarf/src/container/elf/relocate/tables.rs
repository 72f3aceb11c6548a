//! Reads REL, RELA and CREL sections, and their symbols.
//!
//! `object`'s own iterator ends in silence at a table that is damaged or has other symbols.

use std::collections::HashMap;

use object::read::elf::{Crel, ElfFile, FileHeader, SectionHeader, Sym};
use object::{Endianness, SectionIndex, SymbolIndex, elf};
use opdwarf_codes::MachineDescription;

use super::types::Abi;

/// A file's `e_machine`, with the user's description of that machine.
#[derive(Clone, Copy)]
pub struct ElfMachine<'m> {
    pub number: elf::Machine,
    pub description: Option<&'m MachineDescription>,
}

/// One entry of a REL, RELA or CREL section.
pub struct TableEntry {
    pub offset: usize,
    pub r_type: u32,
    pub symbol: usize,
    /// None where the relocated field holds the addend.
    pub addend: Option<i64>,
}

/// What applying a relocation needs of its symbol.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub section: Option<SectionIndex>,
    pub value: u64,
    pub is_undefined: bool,
}

/// An object's relocation sections, with the symbols that they name.
pub struct Tables<'a, 'data> {
    elf: &'a object::File<'data>,
    /// The ABI that gives the relocation types their meanings.
    pub abi: Abi<'a>,
    /// The symbol table, by symbol index.
    pub symbols: Vec<Symbol>,
    /// For each section, the sections that hold its relocations, with their types.
    by_section: HashMap<SectionIndex, Vec<(SectionIndex, elf::SectionType)>>,
}

impl<'a, 'data> Tables<'a, 'data> {
    /// Finds the relocation sections. None unless the file is a relocatable object: a linked file may
    /// keep its relocations, as amd64 vmlinux does, but they are already applied.
    pub(crate) fn new(elf: &'a object::File<'data>, machine: ElfMachine<'a>) -> Option<Self> {
        match elf {
            object::File::Elf32(file) => Self::of_class(elf, machine, file),
            object::File::Elf64(file) => Self::of_class(elf, machine, file),
            _ => None,
        }
    }

    fn of_class<H: FileHeader<Endian = Endianness>>(
        elf: &'a object::File<'data>,
        machine: ElfMachine<'a>,
        file: &ElfFile<'data, H>,
    ) -> Option<Self> {
        const EF_MSP430_MACH_MSP430X: u32 = 45;
        let (header, endian, table) = (file.elf_header(), file.endian(), file.elf_symbol_table());
        if header.e_type(endian) != elf::ET_REL {
            return None;
        }
        let mut by_section: HashMap<_, Vec<_>> = HashMap::new();
        for (index, section) in file.elf_section_table().enumerate() {
            let sh_type = section.sh_type(endian);
            if matches!(sh_type, elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL) {
                let tables = by_section.entry(section.info_link(endian)).or_default();
                tables.push((index, sh_type));
            }
        }
        let symbol = |(index, symbol): (SymbolIndex, &H::Sym)| Symbol {
            section: table.symbol_section(endian, symbol, index).ok().flatten(),
            value: symbol.st_value(endian).into(),
            is_undefined: index.0 != 0 && symbol.is_undefined(endian),
        };
        Some(Self {
            elf,
            abi: Abi {
                machine: machine.number,
                description: machine.description,
                is_64: header.is_class_64(),
                is_msp430x: header.e_flags(endian).0 & 0xff == EF_MSP430_MACH_MSP430X
                    || header.e_ident().os_abi == elf::ELFOSABI_NONE,
            },
            symbols: table.enumerate().map(symbol).collect(),
            by_section,
        })
    }

    /// The index and type of each section that holds relocations of this one.
    pub fn of(&self, section: SectionIndex) -> &[(SectionIndex, elf::SectionType)] {
        self.by_section.get(&section).map_or(&[], Vec::as_slice)
    }

    /// Visits a section's relocations in their order, up to any table that cannot be read.
    pub fn each(
        &self,
        section: SectionIndex,
        mut visit: impl FnMut(TableEntry),
    ) -> Result<(), String> {
        self.of(section).iter().try_for_each(|&(table, _)| {
            match self.elf {
                object::File::Elf32(file) => read(file, table, &mut visit),
                object::File::Elf64(file) => read(file, table, &mut visit),
                _ => Ok(()),
            }
            .map_err(|why| format!("the relocations in section {table} cannot be read: {why}"))
        })
    }
}

fn read<H: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'_, H>,
    table: SectionIndex,
    visit: &mut impl FnMut(TableEntry),
) -> Result<(), Box<dyn std::error::Error>> {
    let endian = file.endian();
    let table = file.elf_section_table().section(table)?;
    let link = table.link(endian);
    if link != file.elf_symbol_table().section() && table.sh_size(endian).into() != 0 {
        return Err(
            format!("they use section {link}, which is not the file's symbol table").into(),
        );
    }
    read_entries(file, table, visit)
}

/// Visits the entries of a linked file's loaded relocation sections, up to any damage in each.
pub fn each_dynamic(elf: &object::File<'_>, mut visit: impl FnMut(TableEntry)) {
    fn of_class<H: FileHeader<Endian = Endianness>>(
        file: &ElfFile<'_, H>,
        visit: &mut impl FnMut(TableEntry),
    ) {
        for table in file.elf_section_table().iter() {
            if table.sh_flags(file.endian()).contains(elf::SHF_ALLOC) {
                _ = read_entries(file, table, visit);
            }
        }
    }
    match elf {
        object::File::Elf32(file) => of_class(file, &mut visit),
        object::File::Elf64(file) => of_class(file, &mut visit),
        _ => {}
    }
}

/// Visits nothing in a section of any other type than REL, RELA or CREL.
fn read_entries<H: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'_, H>,
    table: &H::SectionHeader,
    visit: &mut impl FnMut(TableEntry),
) -> Result<(), Box<dyn std::error::Error>> {
    let (endian, data) = (file.endian(), file.data());
    let mut visit = |entry: Crel, has_addend: bool| {
        visit(TableEntry {
            offset: usize::try_from(entry.r_offset).unwrap_or(usize::MAX),
            r_type: entry.r_type.0,
            symbol: entry.r_sym as usize,
            addend: has_addend.then_some(entry.r_addend),
        })
    };
    let is_mips64el = file.elf_header().is_mips64el(endian);
    if let Some((entries, _)) = table.rela(endian, data)? {
        for entry in entries {
            visit(Crel::from_rela(entry, endian, is_mips64el), true);
        }
    } else if let Some((entries, _)) = table.rel(endian, data)? {
        for entry in entries {
            let entry = H::Rela::from(*entry);
            visit(Crel::from_rela(&entry, endian, is_mips64el), false);
        }
    } else if let Some((entries, _)) = table.crel(endian, data)? {
        let has_addend = entries.is_rela();
        for entry in entries {
            visit(entry?, has_addend);
        }
    }
    Ok(())
}
