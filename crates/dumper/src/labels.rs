//! Writes offsets as labels, and relocated numbers as a section or a symbol with an addend.

use opdwarf_dwarf::container::raw::Base;
use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_vocabulary::Set;
use opdwarf_yaml::write::hex;

use crate::dumper::Dumper;
use crate::input::{Address, Role, SectionOffset};
use crate::names::identifier;

/// A longer label says no more, and C++ and Rust have very long names.
const MAX_LABEL_CHARS: usize = 40;
/// A larger number is easier to read in hexadecimal.
const MAX_DECIMAL: i128 = 0xf_ffff;

/// `name`, `name+0x10` or `name-0x10`.
pub fn with_addend(name: &str, addend: i64) -> String {
    match addend {
        0 => name.to_owned(),
        1.. => format!("{name}+{}", hex(addend)),
        _ => format!("{name}-{:#x}", addend.unsigned_abs()),
    }
}

/// Appends `:SIZE` to an operand's text if the operand is a padded LEB128.
pub fn with_size(text: String, operand: &Operand) -> String {
    match operand.padded_size() {
        Some(size) => format!("{text}:{size}"),
        None => text,
    }
}

impl Dumper<'_> {
    /// The label of the DIE at this offset, made from its name or else its tag. None if no DIE starts there.
    pub fn die_label(&self, die: SectionOffset) -> Option<String> {
        let (unit, index) = self.input.die_at(die)?;
        let tree = self.input.tree(unit);
        if self.is_excerpt() {
            // An excerpt has only descendants of the root, and a damaged unit can have other DIEs.
            if index >= tree.root_and_descendants().len() {
                return None;
            }
            self.selection.borrow_mut().referred.push(die);
        }
        if let Some(known) = self.names.borrow().dies.get(&die) {
            return Some(known.clone());
        }
        let [name, _] = self.input.names(unit, die.1);
        let tag = self.code_name(Set::Tag, tree.entries[index].tag?.0);
        let stem = match name {
            Some(name) => String::from_utf8_lossy(name),
            None => tag.unwrap_or("die").trim_end_matches("_type").into(),
        };
        let stem: String = stem.chars().take(MAX_LABEL_CHARS).collect();
        let mut names = self.names.borrow_mut();
        let label = names.unique(&identifier(&stem, ""), false);
        names.dies.insert(die, label.clone());
        Some(label)
    }

    /// The label of the list or table at this offset.
    pub fn label(&self, offset: SectionOffset, stem: &'static str) -> String {
        let mut names = self.names.borrow_mut();
        if let Some(known) = names.tables.get(&(offset, stem)) {
            return known.clone();
        }
        let label = names.unique(stem, true);
        names.tables.insert((offset, stem), label.clone());
        label
    }

    /// An address as `BASE+OFFSET`, or as a number if the model cannot name its base.
    pub fn address(&self, Address(base, offset): &Address) -> String {
        let (Some(base), true) = (base, self.is_relocatable) else {
            return hex(*offset);
        };
        let mut names = self.names.borrow_mut();
        let name = match base {
            Base::Loaded(section) => Some(&names.sections[*section]),
            Base::Debug(section) => {
                Some(&self.input.file.debug[*section].name).filter(|name| is_label(name))
            }
            Base::Undefined(name) => names
                .undefined
                .get(name)
                .map(|&symbol| &names.symbols[symbol]),
        };
        let text = match (name, *offset) {
            (None, _) => return hex(*offset),
            (Some(name), 0) => name.clone(),
            (Some(name), _) => format!("{name}+{}", hex(*offset)),
        };
        names.used.insert(base.clone());
        text
    }

    /// An operand of this debug section as a number, with the base of its relocation and its padding.
    pub fn number(&self, section: usize, operand: &Operand, is_hex: bool) -> String {
        let address = self.input.address(section, operand);
        let is_decimal = operand.value < 0 || (!is_hex && operand.value <= MAX_DECIMAL);
        let text = if is_decimal && address.0.is_none() {
            operand.value.to_string()
        } else {
            self.address(&address)
        };
        with_size(text, operand)
    }

    /// `SECTION+OFFSET`, for an offset in the section with this ELF index.
    pub fn offset_in_elf_section(&self, section: usize, offset: u64) -> String {
        let start = match self.elf.sections[section].role {
            Role::Debug { start, .. } => start as u64,
            _ => 0,
        };
        with_addend(
            &self.names.borrow().sections[section],
            start.wrapping_add(offset) as i64,
        )
    }
}

/// Whether the producer takes this name of a debug section as the label of the section's start.
fn is_label(section_name: &str) -> bool {
    let rest = section_name.strip_prefix(".debug_");
    rest.is_some_and(|rest| {
        rest.chars()
            .all(|c| c.is_ascii_alphabetic() || "._".contains(c))
    })
}
