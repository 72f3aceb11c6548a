//! Writes the assembled sections as an ELF file or as text.

pub mod elf;
mod spelling;
pub mod text;

use object::elf::{SHF_ALLOC, SHF_TLS, STT_FUNC, STT_NOTYPE, STT_OBJECT, STT_TLS, SymbolType};

use crate::assembly::{Layout, Link, MarkKind, Object, SectionKind, Symbol, Target};

/// Without this section in an object, GNU ld warns and makes the stack executable.
const STACK_NOTE: &str = ".note.GNU-stack";

fn states_stack_note(object: &Object) -> bool {
    let mut sections = object.sections.iter();
    sections.any(|section| section.elf_name() == STACK_NOTE.as_bytes())
}

/// The index of the section that defines a symbol.
fn defining_section(symbol: &Symbol, layout: &Layout) -> Option<usize> {
    let (section, _) = layout.place(symbol.value.plus?)?;
    Some(section)
}

fn symbol_type(symbol: &Symbol, object: &Object, layout: &Layout) -> SymbolType {
    if let Some(stated) = symbol.symbol_type {
        return stated;
    }
    match defining_section(symbol, layout).map(|index| &object.sections[index]) {
        None => STT_NOTYPE,
        Some(section) if section.kind == SectionKind::Code => STT_FUNC,
        Some(section) if object.header_of(section).flags.contains(SHF_TLS) => STT_TLS,
        Some(_) => STT_OBJECT,
    }
}

/// The indexes of the sections to write, with the loaded ones first in order of address.
fn written_sections(object: &Object, layout: &Layout) -> Vec<usize> {
    let mut is_written: Vec<bool> = object
        .sections
        .iter()
        .map(|section| section.is_wanted || !section.contents.bytes.is_empty())
        .collect();
    for (index, section) in object.sections.iter().enumerate() {
        for link in [section.stated.link, section.stated.info] {
            if let Some(Link::Section(linked)) = link {
                is_written[linked] = true;
            }
        }
        let derived = section
            .contents
            .marks
            .iter()
            .filter_map(|mark| match &mark.kind {
                MarkKind::Number { number, .. } => Some(number),
                _ => None,
            });
        for number in derived.chain(section.relocations.iter().map(|stated| &stated.to)) {
            if let Some(Target::Section(target)) = layout.target(index, number) {
                is_written[target] = true;
            }
        }
    }
    for symbol in &object.symbols {
        if let Some(index) = defining_section(symbol, layout) {
            is_written[index] = true;
        }
    }
    let mut written: Vec<usize> = (0..is_written.len())
        .filter(|&i| is_written[i] && object.sections[i].replaced_by.is_none())
        .collect();
    written.sort_by_cached_key(|&i| {
        (
            !object
                .header_of(&object.sections[i])
                .flags
                .contains(SHF_ALLOC),
            object.sections[i].address,
        )
    });
    written
}
