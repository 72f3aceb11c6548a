//! Adds the section symbols that new relocations need.
//!
//! Local symbols precede all others (gABI, "Symbol Table"), so a new one changes the index of every
//! global symbol wherever the file stores it.

use std::collections::HashMap;

use gimli::leb128;
use object::{LittleEndian, elf, pod};
use opdwarf_dwarf::container::raw::ElfTables;
use opdwarf_dwarf::{Cursor, Slice};

use super::elf::ElfEditor;
use crate::error::Cause;

/// LLVM's list of the symbols whose addresses are taken, which `--icf=safe` reads.
const SHT_LLVM_ADDRSIG: elf::SectionType = elf::SectionType(0x6fff_4c03);

type Symbol = elf::Sym32<LittleEndian>;

pub struct SectionSymbols {
    /// The symbol of each section. A new symbol has an index past the old ones until it is inserted.
    by_section: HashMap<usize, usize>,
    old_count: usize,
    /// The sections that get a symbol.
    new: Vec<usize>,
}

impl SectionSymbols {
    pub fn new(tables: &ElfTables<'_>) -> Self {
        let symbols = tables.symbols.iter().enumerate().rev();
        let of_sections = symbols.filter(|(_, symbol)| symbol.symbol_type == elf::STT_SECTION);
        Self {
            by_section: (of_sections.filter_map(|(index, symbol)| Some((symbol.section?, index))))
                .collect(),
            old_count: tables.symbols.len(),
            new: Vec::new(),
        }
    }

    /// The index of the symbol for the start of a section.
    pub fn of(&mut self, section: usize) -> usize {
        *self.by_section.entry(section).or_insert_with(|| {
            self.new.push(section);
            self.old_count + self.new.len() - 1
        })
    }

    /// Gives the symbols of these indexes their new values, and inserts the new symbols.
    pub fn apply(&self, file: &mut ElfEditor<'_>, values: &[(usize, u64)]) -> Result<(), Cause> {
        let Some(table) = file.symbol_table() else {
            return Ok(());
        };
        let mut symbols: Vec<Symbol> = file.entries(table)?;
        for &(index, value) in values {
            symbols[index].st_value.set(LittleEndian, value as u32);
        }
        let first_global = file.sections[table].header.sh_info.get(LittleEndian) as usize;
        let first_global = first_global.min(symbols.len());
        let new = self.new.iter().map(|&section| {
            let mut symbol = Symbol::default();
            symbol.set_st_info(elf::STB_LOCAL, elf::STT_SECTION);
            symbol
                .st_shndx
                .set(LittleEndian, elf::SymbolSection(section as u16));
            symbol.st_value = file.sections[section].header.sh_addr;
            symbol
        });
        symbols.splice(first_global..first_global, new);
        file.set_contents(table, pod::bytes_of_slice(&symbols))?;
        if self.new.is_empty() {
            return Ok(());
        }
        let locals = first_global + self.new.len();
        file.sections[table]
            .header
            .sh_info
            .set(LittleEndian, locals as u32);
        let renumbered = |index: u64| match index as usize {
            local if local < first_global => index,
            global if global < self.old_count => (global + self.new.len()) as u64,
            new => (first_global + (new - self.old_count)) as u64,
        };
        for index in 0..file.sections.len() {
            if file.sections[index].header.sh_link.get(LittleEndian) as usize == table {
                renumber(file, index, renumbered)?;
            }
        }
        Ok(())
    }
}

/// Changes the indexes of symbols in a section that links to the symbol table.
fn renumber(
    file: &mut ElfEditor<'_>,
    index: usize,
    renumbered: impl Fn(u64) -> u64,
) -> Result<(), Cause> {
    let header = &mut file.sections[index].header;
    match header.sh_type.get(LittleEndian) {
        elf::SHT_GROUP => {
            let signature = renumbered(header.sh_info.get(LittleEndian).into());
            header.sh_info.set(LittleEndian, signature as u32);
            Ok(())
        }
        elf::SHT_RELA => {
            let mut entries: Vec<elf::Rela32<LittleEndian>> = file.entries(index)?;
            for entry in &mut entries {
                let symbol = renumbered(entry.r_sym(LittleEndian).into());
                entry.set_r_info(LittleEndian, symbol as u32, entry.r_type(LittleEndian));
            }
            file.set_contents(index, pod::bytes_of_slice(&entries))
        }
        elf::SHT_REL => {
            let mut entries: Vec<elf::Rel32<LittleEndian>> = file.entries(index)?;
            for entry in &mut entries {
                let symbol = renumbered(entry.r_sym(LittleEndian).into());
                entry.set_r_info(LittleEndian, symbol as u32, entry.r_type(LittleEndian));
            }
            file.set_contents(index, pod::bytes_of_slice(&entries))
        }
        SHT_LLVM_ADDRSIG => {
            let old = Slice::new(&file.sections[index].bytes, gimli::RunTimeEndian::Little);
            let (mut old, mut new) = (Cursor::at(old, 0), Vec::new());
            while !old.is_empty() {
                leb128::write::unsigned(&mut new, renumbered(old.read_uleb128()?))?;
            }
            file.set_contents(index, &new)
        }
        // The call graph profile names its symbols through relocations.
        elf::SectionType(0x6fff_4c09) => Ok(()),
        other => Err(format!(
            "its section {index}, of type {:#x}, may hold indexes of symbols, which must change",
            other.0
        )
        .into()),
    }
}
