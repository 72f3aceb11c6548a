//! Spells the names of symbols and sections in assembly, so that none can be read as syntax.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use object::elf::STB_LOCAL;

use crate::assembly::Object;

pub struct Spelling {
    /// As it is written, with any quotes.
    pub text: String,
    /// No assembler can give the name, so the file has another.
    pub is_changed: bool,
}

pub struct Spellings {
    /// By index. The number is for `unique`, where an earlier section has the same name.
    pub sections: HashMap<usize, (Spelling, Option<usize>)>,
    pub symbols: Vec<Spelling>,
    /// The first of `symbols` that has each of the model's names.
    pub by_name: HashMap<Rc<str>, usize>,
}

impl Spellings {
    pub fn new(object: &Object, written: &[usize]) -> Self {
        // An assembler has one namespace for sections and symbols. Only a linker needs a name as it
        // is, so the symbols that are not local choose first.
        let mut taken: HashSet<String> = [".text", ".data", ".bss"].map(str::to_owned).into();
        let mut symbols = HashMap::new();
        let mut add_symbols = |are_local: bool, taken: &mut HashSet<String>| {
            for (index, symbol) in object.symbols.iter().enumerate() {
                if (symbol.binding == STB_LOCAL) == are_local {
                    let mut name = writable(symbol.elf_name());
                    while !taken.insert(name.clone()) {
                        name = format!("{name}.{index}");
                    }
                    symbols.insert(index, Spelling::new(&name, symbol.elf_name()));
                }
            }
        };
        add_symbols(false, &mut taken);

        let mut sections = HashMap::new();
        let mut seen = HashSet::new();
        for &index in written {
            let section = &object.sections[index];
            let mut name = writable(section.elf_name());
            while taken.contains(&name) && ![".text", ".data", ".bss"].contains(&&*name) {
                name = format!("{name}.{index}");
            }
            let spelling = Spelling::new(&name, section.elf_name());
            let is_first = seen.insert((name, &section.stated.group));
            sections.insert(index, (spelling, (!is_first).then_some(index)));
        }
        taken.extend(seen.into_iter().map(|(name, _)| name));
        add_symbols(true, &mut taken);

        let symbols = (0..object.symbols.len()).filter_map(|index| symbols.remove(&index));
        let names = object.symbols.iter().map(|symbol| symbol.name.clone());
        Self {
            sections,
            symbols: symbols.collect(),
            by_name: names
                .enumerate()
                .rev()
                .map(|(index, name)| (name, index))
                .collect(),
        }
    }
}

impl Spelling {
    fn new(name: &str, original: &[u8]) -> Self {
        Self {
            text: quoted(name),
            is_changed: name.as_bytes() != original,
        }
    }
}

/// The name itself, if gas and llvm-mc both can give it. They share no escape for control
/// characters, and keep `.L` for labels that stay out of the symbol table.
pub fn writable(name: &[u8]) -> String {
    let is_unwritable = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
    let name = String::from_utf8_lossy(name).replace(is_unwritable, "_");
    if name.is_empty() || name == "." || name.starts_with(".L") {
        format!("_{name}")
    } else {
        name
    }
}

/// With quotes, unless it is an identifier.
pub fn quoted(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    let starts_as_number = name
        .trim_start_matches('.')
        .starts_with(|c: char| c.is_ascii_digit());
    if name.chars().all(is_plain) && !starts_as_number {
        return name.to_owned();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Text that can neither end its comment nor start another line.
pub fn commented(text: &str) -> String {
    let shown = |c: char| {
        if matches!(c, ' '..='~') {
            c.to_string()
        } else {
            c.escape_default().to_string()
        }
    };
    text.chars()
        .map(shown)
        .collect::<String>()
        .replace("*/", "* /")
        .replace("/*", "/ *")
}
