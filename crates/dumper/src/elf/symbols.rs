//! The model's `symbols`.

use object::elf;
use opdwarf_dwarf::container::raw::{Base, RawSymbol};
use opdwarf_vocabulary::{SYMBOL_TYPES, SectionKind};

use super::{ElfFile, Role, Section, Symbol};
use crate::model::Dumper;
use crate::names::with_addend;
use crate::parse::Address;
use crate::yaml::{self, Mapping, hex};

impl Symbol<'_> {
    /// Another file or the linker gives it its address.
    pub fn is_external(&self) -> bool {
        self.section.is_none() && self.shndx != elf::SHN_ABS
    }
}

impl Section<'_> {
    fn is_thread_local(&self) -> bool {
        self.header.flags.contains(elf::SHF_ALLOC | elf::SHF_TLS)
    }
}

impl ElfFile<'_> {
    /// Whether the model of the whole file has the symbol. The producer makes those of sections and
    /// groups anew, and an assembler's labels in debug sections become the model's labels.
    pub fn lists_symbol(&self, index: usize) -> bool {
        let Some(symbol) = self.symbols.get(index) else {
            return false;
        };
        let is_label = symbol.binding == elf::STB_LOCAL && symbol.symbol_type == elf::STT_NOTYPE;
        match symbol.section.map(|index| self.sections[index].role) {
            _ if index == 0 || symbol.symbol_type == elf::STT_SECTION => false,
            Some(Role::Derived | Role::LeftOut) => false,
            Some(Role::Debug { .. }) => !is_label,
            Some(Role::Plain) | None => true,
        }
    }

    /// What a group is known by if this symbol, which the model does not list, is its signature.
    pub fn signature_of(&self, index: usize) -> String {
        let symbol = &self.symbols[index];
        let name = match symbol.section {
            Some(section) if symbol.name.is_empty() => self.sections[section].name,
            _ => symbol.name,
        };
        if name.is_empty() {
            return format!("group_{index}");
        }
        String::from_utf8_lossy(name).into_owned()
    }

    /// By ELF index, whether an address in the section lies in no other, and so can stand as a number.
    fn sections_apart(&self) -> Vec<bool> {
        let takes_addresses = |&index: &usize| {
            let section = &self.sections[index];
            !(section.is_thread_local() && section.header.sh_type == elf::SHT_NOBITS)
        };
        let mut loaded: Vec<usize> = self
            .loaded
            .iter()
            .copied()
            .filter(takes_addresses)
            .collect();
        loaded.sort_by_key(|&index| (self.sections[index].address, self.sections[index].size));
        let (mut is_apart, mut covered) = (vec![false; self.sections.len()], 0);
        for (position, &index) in loaded.iter().enumerate() {
            let section = &self.sections[index];
            let end = section.address.saturating_add(section.size);
            let next = loaded
                .get(position + 1)
                .map(|&next| self.sections[next].address);
            is_apart[index] = covered <= section.address && next.is_none_or(|next| end <= next);
            covered = covered.max(end);
        }
        is_apart
    }
}

impl Dumper<'_> {
    pub fn address_of(&self, symbol: &RawSymbol) -> Address {
        let is_relocatable = self.input.file.is_relocatable;
        Address(
            is_relocatable.then_some(Base::Loaded(symbol.section)),
            symbol.value,
        )
    }

    /// `SECTION+OFFSET`, for an offset in the section with this ELF index.
    pub(super) fn place_in(&self, section: usize, offset: u64) -> String {
        let start = match self.elf.sections[section].role {
            Role::Debug { start, .. } => start as u64,
            _ => 0,
        };
        with_addend(
            &self.names.borrow().sections[section],
            start.wrapping_add(offset) as i64,
        )
    }

    pub fn all_symbols(&self) -> Vec<Mapping> {
        let file = self.elf;
        let is_apart = file.sections_apart();
        let thread_locals = file
            .sections
            .iter()
            .filter(|section| section.is_thread_local());
        let thread_local_start = thread_locals.map(|section| section.address).min();
        let is_linked = !self.input.file.is_relocatable;
        let listed = (0..file.symbols.len()).filter(|&index| file.lists_symbol(index));
        let written = listed.map(|index| {
            let symbol = &file.symbols[index];
            let address = symbol.section.map(|home| {
                let mut address = symbol.value;
                // gABI, "Symbol Values": once linked, it counts from the start of the TLS template.
                if is_linked && symbol.symbol_type == elf::STT_TLS {
                    address = address.wrapping_add(thread_local_start.unwrap_or(0));
                }
                let section = &file.sections[home];
                let offset = address.wrapping_sub(if is_linked { section.address } else { 0 });
                if is_linked && is_apart[home] && offset < section.size {
                    hex(address)
                } else {
                    self.place_in(home, offset)
                }
            });
            self.symbol(index, address)
        });
        written.collect()
    }

    /// The symbols that start at some of this code, and those of other files that the model refers to.
    pub fn symbols_at(&self, code: &[(Address, u64)]) -> Vec<Mapping> {
        let mut kept = Vec::new();
        for (index, symbol) in self.elf.symbols.iter().enumerate() {
            let loaded = symbol
                .section
                .and_then(|home| self.elf.loaded.binary_search(&home).ok());
            let is_named = !symbol.name.is_empty()
                && matches!(
                    symbol.symbol_type,
                    elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_OBJECT
                );
            if let Some(loaded) = loaded
                && is_named
            {
                let base = self
                    .input
                    .file
                    .is_relocatable
                    .then_some(Base::Loaded(loaded));
                let address = Address(base, symbol.value);
                if code.iter().any(|(start, _)| address.names(start)) {
                    kept.push(self.symbol(index, Some(self.address(&address))));
                }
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

    /// `address` is None for a symbol that no section holds.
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
        if symbol.symbol_type != self.usual_type(symbol) {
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
    fn usual_type(&self, symbol: &Symbol<'_>) -> elf::SymbolType {
        let Some(section) = symbol.section.map(|home| &self.elf.sections[home]) else {
            return elf::STT_NOTYPE;
        };
        let is_code = match self.options.function {
            Some(_) => section.header.flags.contains(elf::SHF_EXECINSTR),
            None => self.kind_of(section) == SectionKind::Code,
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
