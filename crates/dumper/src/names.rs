//! Names for sections, symbols and labels, and the numbers that are written with them.

use std::collections::{BTreeSet, HashMap, HashSet};

use opdwarf_dwarf::container::raw::{Base, RawFile};
use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_vocabulary::{Kind, Set};

use crate::elf::{ElfFile, Role};
use crate::model::Dumper;
use crate::parse::{Address, Place};
use crate::yaml::hex;

/// A longer name says no more, and C++ and Rust have very long ones.
const MAX_LABEL_CHARS: usize = 40;

#[derive(Default)]
pub struct Names {
    /// Each name in use, with the last number that was added to it.
    taken: HashMap<String, usize>,
    /// By ELF index.
    pub symbols: Vec<String>,
    symbol_names: HashSet<String>,
    /// By ELF index.
    pub sections: Vec<String>,
    /// The ELF index of each symbol that another file defines.
    pub undefined: HashMap<String, usize>,
    /// The sections and undefined symbols that the model refers to.
    pub used: BTreeSet<Base>,
    pub dies: HashMap<Place, String>,
    /// Those of lists and tables, which may share a place.
    pub others: HashMap<(Place, &'static str), String>,
}

impl Names {
    pub fn new(file: &RawFile<'_>, elf: &ElfFile<'_>) -> Self {
        let mut names = Self::default();
        let words = [
            "next",
            "raw",
            "computed",
            ".symtab",
            ".strtab",
            ".shstrtab",
            ".symtab_shndx",
        ];
        names.taken.extend(words.map(|word| (word.to_owned(), 1)));
        names.name_symbols(file, elf);
        for section in &elf.sections {
            let name = match section.role {
                Role::Debug { index, .. } => file.debug[index].name.clone(),
                Role::Plain => {
                    names.unique(&plain(&String::from_utf8_lossy(section.name), "._$-"), true)
                }
                Role::Derived | Role::LeftOut => String::new(),
            };
            names.sections.push(name);
        }
        names
    }

    /// A symbol keeps its name unless the producer would take another value for the symbol, or a
    /// relocation could not tell it from a namesake.
    fn name_symbols(&mut self, file: &RawFile<'_>, elf: &ElfFile<'_>) {
        let mut kept: Vec<Option<&str>> = Vec::new();
        for (index, symbol) in elf.symbols.iter().enumerate() {
            let name = str::from_utf8(symbol.name).ok().filter(|name| {
                let is_operand = symbol.is_external() && file.is_relocatable;
                !reads_as_other_value(name) && (!is_operand || *name == plain(name, "._$"))
            });
            // One that the model does not list may still be the signature of a group.
            let is_first = name.is_some_and(|name| self.symbol_names.insert(name.to_owned()));
            let may_repeat = !file.is_relocatable || !elf.lists_symbol(index);
            kept.push(if is_first || may_repeat { name } else { None });
        }
        for (index, (symbol, kept)) in elf.symbols.iter().zip(kept).enumerate() {
            let text = String::from_utf8_lossy(symbol.name);
            let name = match kept {
                Some(name) => name.to_owned(),
                None if !elf.lists_symbol(index) => elf.signature_of(index),
                None => self.unique(&plain(text.trim_start_matches('.'), "._$"), true),
            };
            self.symbols.push(name);
            if symbol.is_external() && index > 0 {
                self.undefined.entry(text.into_owned()).or_insert(index);
            }
        }
    }

    /// A DIE's label may be a symbol's name too, since the two are never looked up together.
    fn unique(&mut self, stem: &str, avoids_symbols: bool) -> String {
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

/// The producer looks a value up among the symbols first, so no symbol may be spelt as a number, a
/// sum, a padded value or a debug section.
fn reads_as_other_value(name: &str) -> bool {
    let has_number_after = |sign: char| {
        let mut parts = name.split(sign).skip(1);
        parts.any(|part| part.starts_with(|c: char| c.is_ascii_digit()))
    };
    name.is_empty()
        || name.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        || name.starts_with(".debug_")
        || has_number_after('+')
        || has_number_after(':')
        || name.contains("-0x")
}

/// `name`, `name+0x10` or `name-0x10`.
pub fn with_addend(name: &str, addend: i64) -> String {
    match addend {
        0 => name.to_owned(),
        1.. => format!("{name}+{}", hex(addend)),
        _ => format!("{name}-{:#x}", addend.unsigned_abs()),
    }
}

/// A name that can stand among operands.
fn plain(name: &str, allowed: &str) -> String {
    let name: String = name
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || allowed.contains(c) {
                c
            } else {
                '_'
            }
        })
        .collect();
    if name.starts_with(|c: char| !c.is_ascii_digit() && c != '-') {
        name
    } else {
        format!("_{name}")
    }
}

/// The least number of bytes of a LEB128.
pub fn leb128_size(value: i128, is_signed: bool) -> usize {
    let bits =
        128 - (if value < 0 { !value } else { value }).leading_zeros() + u32::from(is_signed);
    bits.div_ceil(7).max(1) as usize
}

/// Whether it is a LEB128 with more bytes than its value needs.
pub fn is_padded(operand: &Operand) -> bool {
    let is_leb128 = matches!(
        operand.kind,
        Kind::Uleb128 | Kind::Sleb128 | Kind::AddressIndex | Kind::ReferenceUleb128
    );
    is_leb128 && operand.place.len() > leb128_size(operand.value, operand.kind == Kind::Sleb128)
}

/// Adds a LEB128's size where it is padded.
pub fn with_size(text: String, operand: &Operand) -> String {
    if is_padded(operand) {
        format!("{text}:{}", operand.place.len())
    } else {
        text
    }
}

impl Dumper<'_> {
    /// None where no DIE starts.
    pub fn die_label(&self, place: Place) -> Option<String> {
        let (unit, index) = self.input.die_at(place)?;
        if self.options.function.is_some() {
            // In a damaged unit, DIEs can lie outside the first.
            (index < self.input.entries(unit).list[0].next).then_some(())?;
            self.referred.borrow_mut().push(place);
        }
        if let Some(known) = self.names.borrow().dies.get(&place) {
            return Some(known.clone());
        }
        let entry = &self.input.entries(unit).list[index];
        let [name, _] = self.input.names(unit, self.input.values(unit, entry));
        let tag = entry.abbreviation.as_ref().and_then(|abbreviation| {
            self.options
                .vocabulary
                .names(Set::Tag)
                .name(abbreviation.tag.0)
        });
        let stem = name.map_or(
            tag.unwrap_or("die").trim_end_matches("_type").into(),
            String::from_utf8_lossy,
        );
        let mut names = self.names.borrow_mut();
        let label = names.unique(
            &plain(&stem.chars().take(MAX_LABEL_CHARS).collect::<String>(), ""),
            false,
        );
        names.dies.insert(place, label.clone());
        Some(label)
    }

    /// The label of a list or a table.
    pub fn label(&self, place: Place, stem: &'static str) -> String {
        let mut names = self.names.borrow_mut();
        if let Some(known) = names.others.get(&(place, stem)) {
            return known.clone();
        }
        let label = names.unique(stem, true);
        names.others.insert((place, stem), label.clone());
        label
    }

    pub fn address(&self, Address(base, offset): &Address) -> String {
        let Some(base) = base.as_ref().filter(|_| self.is_relocatable) else {
            return hex(*offset);
        };
        let mut names = self.names.borrow_mut();
        let name = match base {
            Base::Loaded(index) => names.sections[self.elf.loaded[*index]].clone(),
            Base::Debug(index) if self.can_name(*index) => {
                self.input.file.debug[*index].name.clone()
            }
            Base::Debug(_) => return hex(*offset),
            Base::Undefined(name) => match names.undefined.get(name) {
                Some(&index) => names.symbols[index].clone(),
                None => return hex(*offset),
            },
        };
        names.used.insert(base.clone());
        match *offset {
            0 => name,
            _ => format!("{name}+{}", hex(*offset)),
        }
    }

    /// Whether a model may use this debug section's name as a label.
    fn can_name(&self, section: usize) -> bool {
        let name = self.input.file.debug[section].name.strip_prefix(".debug_");
        name.is_some_and(|rest| {
            rest.chars()
                .all(|c| c.is_ascii_alphabetic() || "._".contains(c))
        })
    }

    /// With the section or symbol that a relocation adds to it.
    pub fn number(&self, section: usize, operand: &Operand, is_hex: bool) -> String {
        let address = self.input.address(section, operand);
        let is_plain =
            address.0.is_none() && (operand.value < 0 || !(is_hex || operand.value > 0xf_ffff));
        with_size(
            if is_plain {
                operand.value.to_string()
            } else {
                self.address(&address)
            },
            operand,
        )
    }
}
