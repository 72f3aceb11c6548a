//! Chooses the model's names for sections, symbols and labels, so that no two clash.

use std::collections::{BTreeSet, HashMap, HashSet};

use opdwarf_dwarf::container::raw::{Base, RawFile};

use crate::input::{ElfFile, Role, SectionOffset};

/// The words that mean something else in a model.
const RESERVED: [&str; 7] = [
    "next",
    "raw",
    "computed",
    ".symtab",
    ".strtab",
    ".shstrtab",
    ".symtab_shndx",
];

/// The names that the model has so far.
#[derive(Default)]
pub struct Names {
    /// Each name in use, with the last number that was appended to it to make another.
    taken: HashMap<String, usize>,
    /// The name of each symbol, by ELF index.
    pub symbols: Vec<String>,
    symbol_names: HashSet<String>,
    /// The name of each section, by ELF index.
    pub sections: Vec<String>,
    /// The ELF index of each symbol that another file defines, by its name in the file.
    pub undefined: HashMap<String, usize>,
    /// The sections and undefined symbols that the model refers to.
    pub used: BTreeSet<Base>,
    /// The labels of DIEs.
    pub dies: HashMap<SectionOffset, String>,
    /// The labels of lists and tables. Several can share an offset, so the key has the label's stem too.
    pub tables: HashMap<(SectionOffset, &'static str), String>,
}

impl Names {
    /// Names every symbol and section.
    pub fn new(file: &RawFile<'_>, elf: &ElfFile<'_>) -> Self {
        let mut names = Self::default();
        names
            .taken
            .extend(RESERVED.map(|word| (word.to_owned(), 1)));
        names.name_symbols(file, elf);
        for section in &elf.sections {
            let name = match section.role {
                Role::Debug { index, .. } => file.debug[index].name.clone(),
                Role::Plain => {
                    let stored = String::from_utf8_lossy(section.stored.name);
                    names.unique(&identifier(&stored, "._$-"), true)
                }
                Role::Derived | Role::LeftOut => String::new(),
            };
            names.sections.push(name);
        }
        names
    }

    /// A symbol keeps its name unless the producer would read that name as another value, or a
    /// relocation could not tell the symbol from another of that name.
    fn name_symbols(&mut self, file: &RawFile<'_>, elf: &ElfFile<'_>) {
        let mut kept_names: Vec<Option<&str>> = Vec::new();
        for (index, symbol) in elf.symbols.iter().enumerate() {
            let is_operand = symbol.is_external() && file.is_relocatable;
            let name = str::from_utf8(symbol.name).ok().filter(|name| {
                !reads_as_other_value(name) && (!is_operand || *name == identifier(name, "._$"))
            });
            // A symbol that the model does not list may still be the signature of a group.
            let is_first = name.is_some_and(|name| self.symbol_names.insert(name.to_owned()));
            let may_repeat = !file.is_relocatable || !elf.lists_symbol(index);
            kept_names.push(if is_first || may_repeat { name } else { None });
        }
        for (index, (symbol, kept_name)) in elf.symbols.iter().zip(kept_names).enumerate() {
            let stored = String::from_utf8_lossy(symbol.name);
            let name = match kept_name {
                Some(name) => name.to_owned(),
                None if !elf.lists_symbol(index) => group_name(elf, index),
                None => self.unique(&identifier(stored.trim_start_matches('.'), "._$"), true),
            };
            self.symbols.push(name);
            if symbol.is_external() && index > 0 {
                self.undefined.entry(stored.into_owned()).or_insert(index);
            }
        }
    }

    /// Takes `stem`, or `stem_2` and so on if that is in use. A DIE's label need not avoid the symbols'
    /// names, since the two are never looked up together.
    pub fn unique(&mut self, stem: &str, avoids_symbols: bool) -> String {
        let mut name = stem.to_owned();
        while self.taken.contains_key(&name)
            || (avoids_symbols && self.symbol_names.contains(&name))
        {
            let number = self.taken.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// The name of a group whose signature is this symbol, which the model does not list.
fn group_name(elf: &ElfFile<'_>, index: usize) -> String {
    let symbol = &elf.symbols[index];
    let name = match symbol.section {
        Some(section) if symbol.name.is_empty() => elf.sections[section].stored.name,
        _ => symbol.name,
    };
    if name.is_empty() {
        return format!("group_{index}");
    }
    String::from_utf8_lossy(name).into_owned()
}

/// The producer looks a value up among the symbols first, so no symbol may be spelt as a number, a
/// sum, a padded value or a debug section.
fn reads_as_other_value(name: &str) -> bool {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let has_number_after = |sign: char| name.split(sign).skip(1).any(starts_with_digit);
    name.is_empty()
        || starts_with_digit(name)
        || name.starts_with('-')
        || name.starts_with(".debug_")
        || has_number_after('+')
        || has_number_after(':')
        || name.contains("-0x")
}

/// Makes a name that can be an operand. It has only letters, digits, `_` and the `allowed` characters,
/// and does not start as a number does.
pub fn identifier(name: &str, allowed: &str) -> String {
    let is_forbidden = |c: char| !c.is_ascii_alphanumeric() && !allowed.contains(c);
    let name = name.replace(is_forbidden, "_");
    if name.starts_with(|c: char| !c.is_ascii_digit() && c != '-') {
        name
    } else {
        format!("_{name}")
    }
}
