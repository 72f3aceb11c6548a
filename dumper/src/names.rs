//! Names for sections, symbols and labels, and the numbers that are written with them.

use std::collections::{BTreeSet, HashMap, HashSet};

use opdwarf_reader::internal::{Base, RawFile};
use opdwarf_vocabulary::internal::{Kind, Operand, Set};

use crate::model::Dumper;
use crate::parse::{Address, Place};
use crate::yaml::hex;

/// A longer name says no more, and C++ and Rust have very long ones.
const MAX_LABEL_CHARS: usize = 40;

#[derive(Default)]
pub struct Names {
    /// Each name in use, with the last number that was added to it.
    taken: HashMap<String, usize>,
    symbols: HashSet<String>,
    pub sections: Vec<String>,
    pub undefined: HashMap<String, String>,
    /// The sections and undefined symbols that the model refers to.
    pub used: BTreeSet<Base>,
    pub dies: HashMap<Place, String>,
    /// Those of lists and tables, which may share a place.
    pub others: HashMap<(Place, &'static str), String>,
}

impl Names {
    pub fn new(file: &RawFile<'_>) -> Self {
        let mut names = Self {
            symbols: file
                .symbols
                .iter()
                .map(|symbol| symbol.name.clone())
                .collect(),
            ..Self::default()
        };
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
        names.sections = file
            .loaded
            .iter()
            .map(|section| names.unique(&plain(&section.name, "._$-"), true))
            .collect();
        names
    }

    /// A DIE's label may be a symbol's name too, since the two are never looked up together.
    fn unique(&mut self, stem: &str, avoids_symbols: bool) -> String {
        let mut name = stem.to_owned();
        while self.taken.contains_key(&name) || (avoids_symbols && self.symbols.contains(&name)) {
            let number = self.taken.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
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

/// Adds a LEB128's size where it is padded.
pub fn with_size(text: String, operand: &Operand) -> String {
    let is_leb128 = matches!(
        operand.kind,
        Kind::Uleb128 | Kind::Sleb128 | Kind::AddressIndex | Kind::ReferenceUleb128
    );
    let is_padded = is_leb128
        && operand.place.len() > leb128_size(operand.value, operand.kind == Kind::Sleb128);
    if is_padded {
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
            Base::Loaded(index) => names.sections[*index].clone(),
            Base::Debug(index) if self.can_name(*index) => {
                self.input.file.debug[*index].name.clone()
            }
            Base::Debug(_) => return hex(*offset),
            Base::Undefined(name) => names.undefined.get(name).cloned().unwrap_or_else(|| {
                let unique = names.unique(&plain(name, "._$"), true);
                names.undefined.insert(name.clone(), unique.clone());
                unique
            }),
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
