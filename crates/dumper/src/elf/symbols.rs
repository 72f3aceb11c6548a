//! Writes the model's `symbols`.

use object::elf;
use opdwarf_dwarf::container::raw::{Base, ElfSymbol};
use opdwarf_vocabulary::{SYMBOL_TYPES, SectionKind};
use opdwarf_yaml::write::{self as yaml, Mapping, hex};

use crate::dumper::Dumper;
use crate::input::{Address, ElfFile, Section};

fn is_thread_local(section: &Section<'_>) -> bool {
    section.header.flags.contains(elf::SHF_ALLOC | elf::SHF_TLS)
}

/// By ELF index, whether the section is loaded and overlaps no other. A plain address then says which
/// section a symbol is in.
fn unambiguous_sections(file: &ElfFile<'_>) -> Vec<bool> {
    let is_tbss = |section: &Section<'_>| {
        is_thread_local(section) && section.header.sh_type == elf::SHT_NOBITS
    };
    // `.tbss` takes no addresses, and so overlaps the section after it.
    let mut loaded: Vec<_> = file
        .loaded_sections()
        .filter(|(_, section)| !is_tbss(section))
        .collect();
    loaded.sort_by_key(|(_, section)| (section.address, section.stored.size));
    let (mut is_unambiguous, mut highest_end) = (vec![false; file.sections.len()], 0);
    for (position, &(index, section)) in loaded.iter().enumerate() {
        let end = section.address.saturating_add(section.stored.size);
        let next = loaded.get(position + 1).map(|(_, next)| next.address);
        is_unambiguous[index] =
            highest_end <= section.address && next.is_none_or(|next| end <= next);
        highest_end = highest_end.max(end);
    }
    is_unambiguous
}

impl Dumper<'_> {
    /// The items of `symbols` for a whole file.
    pub fn all_symbols(&self) -> Vec<Mapping> {
        let file = self.elf;
        let is_unambiguous = unambiguous_sections(file);
        let thread_locals = file
            .sections
            .iter()
            .filter(|section| is_thread_local(section));
        let thread_local_start = thread_locals.map(|section| section.address).min();
        let is_linked = !self.input.file.is_relocatable;
        let listed = (0..file.symbols.len()).filter(|&index| file.lists_symbol(index));
        let written = listed.map(|index| {
            let symbol = &file.symbols[index];
            let address = symbol.section.map(|section_index| {
                let mut address = symbol.value;
                // gABI, "Symbol Values": once linked, a TLS symbol's value counts from the start of the TLS template.
                if is_linked && symbol.symbol_type == elf::STT_TLS {
                    address = address.wrapping_add(thread_local_start.unwrap_or(0));
                }
                let section = &file.sections[section_index];
                let offset = address.wrapping_sub(if is_linked { section.address } else { 0 });
                if is_linked && is_unambiguous[section_index] && offset < section.stored.size {
                    hex(address)
                } else {
                    self.offset_in_elf_section(section_index, offset)
                }
            });
            self.symbol(index, address)
        });
        written.collect()
    }

    /// The items of `symbols` for an excerpt: those that start at some of its code, and those of other
    /// files that it refers to.
    pub fn kept_symbols(&self, code: &[(Address, u64)]) -> Vec<Mapping> {
        let mut kept = Vec::new();
        for (index, address) in self.elf.defined_symbols() {
            if code.iter().any(|(start, _)| address.is_symbol_for(start)) {
                kept.push(self.symbol(index, Some(self.address(&address))));
            }
        }
        let names = self.names.borrow();
        for base in &names.used {
            if let Base::Undefined(name) = base {
                kept.extend(
                    names
                        .undefined
                        .get(name)
                        .map(|&index| self.symbol(index, None)),
                );
            }
        }
        kept
    }

    /// One item of `symbols`. `address` is None for a symbol that no section defines.
    fn symbol(&self, index: usize, address: Option<String>) -> Mapping {
        let symbol = &self.elf.symbols[index];
        let name = &self.names.borrow().symbols[index];
        let mut out = Mapping::default().with("name", name.as_str());
        out.put_if(
            name.as_bytes() != symbol.name,
            "elf_name",
            yaml::text(symbol.name),
        );
        let is_defined = address.is_some() || !symbol.is_external();
        match address {
            Some(address) => out.put("address", yaml::number(address)),
            None => {
                out.put_if(
                    symbol.value != 0,
                    "address",
                    yaml::number(hex(symbol.value)),
                );
                match symbol.shndx {
                    elf::SHN_UNDEF if self.is_relocatable && symbol.value == 0 => {}
                    elf::SHN_UNDEF => out.put("index", "undefined"),
                    elf::SHN_COMMON => out.put("index", "common"),
                    elf::SHN_ABS => out.put("index", "absolute"),
                    other => out.put("index", yaml::number(hex(other.0))),
                }
            }
        }
        out.put_if(symbol.size > 0, "size", yaml::number(hex(symbol.size)));
        match symbol.binding {
            elf::STB_LOCAL if is_defined => out.put("global", false),
            elf::STB_LOCAL => out.put("binding", "local"),
            elf::STB_WEAK => out.put("binding", "weak"),
            elf::STB_GNU_UNIQUE => out.put("binding", "unique"),
            _ => {}
        }
        if symbol.symbol_type != self.default_symbol_type(symbol) {
            match SYMBOL_TYPES
                .iter()
                .find(|(_, known)| *known == symbol.symbol_type)
            {
                Some(&(word, _)) => out.put("type", word),
                None => out.put("type", symbol.symbol_type.0),
            }
        }
        let visibility =
            ["default", "internal", "hidden", "protected"][usize::from(symbol.other & 3)];
        out.put_if(visibility != "default", "visibility", visibility);
        out.put_if(
            symbol.other > 3,
            "other",
            yaml::number(hex(symbol.other & !3)),
        );
        out
    }

    /// The type that the producer gives the symbol if the model states none.
    fn default_symbol_type(&self, symbol: &ElfSymbol<'_>) -> elf::SymbolType {
        let Some(section) = symbol
            .section
            .map(|section_index| &self.elf.sections[section_index])
        else {
            return elf::STT_NOTYPE;
        };
        let is_code = if self.is_excerpt() {
            section.header.flags.contains(elf::SHF_EXECINSTR)
        } else {
            self.kind_of(section) == SectionKind::Code
        };
        if is_code {
            elf::STT_FUNC
        } else if section.header.flags.contains(elf::SHF_TLS) {
            elf::STT_TLS
        } else {
            elf::STT_OBJECT
        }
    }
}
