//! Puts the functions' code in sections, and gives each part a symbol.

use std::rc::Rc;

use object::elf;

use crate::assembly::{Object, SectionKind, Symbol};
use crate::options::Format;
use crate::program::{Function, MAX_PADDING, Part, Program};

pub fn place(program: &Program, object: &mut Object) {
    let all_code = || program.units.iter().flat_map(|unit| &unit.code);
    let mut parts: Vec<(&Part, Option<&Function>)> = Vec::new();
    for code in all_code() {
        // The first part has the function's symbols. Each other has a local one.
        let function = Some(&program.functions[code.function]);
        let owners = std::iter::once(function).chain(std::iter::repeat(None));
        parts.extend(code.parts.iter().zip(owners));
    }
    parts.sort_by_key(|(part, _)| part.address);

    // An object has a section for each, as `-ffunction-sections` gives, so that `--gc-sections` can drop one.
    let is_linked = object.format == Format::Exec;
    let groups = parts
        .chunk_by(|(a, _), (b, _)| is_linked && b.address - (a.address + a.size) <= MAX_PADDING);
    for (number, group) in groups.enumerate() {
        let first = group[0].0;
        let name = match number {
            _ if !is_linked => format!(".text.{}", first.name),
            0 => ".text".to_owned(),
            _ => format!(".text.{number}"),
        };
        // The model may have a section of that name too.
        let is_free = |name: &String| !is_linked || object.find_section(name).is_none();
        let name = std::iter::successors(Some(name), |name| Some(format!("{name}.functions")))
            .find(is_free)
            .unwrap_or_default();
        let index = object.add_section(&name, SectionKind::Code);
        let section = &mut object.sections[index];
        section.address = first.address;
        for &(part, function) in group {
            let start = (part.address - first.address) as usize;
            section.contents.bytes.resize(start, 0);
            section.contents.label(part.label);
            section.contents.bytes.resize(start + part.size as usize, 0);
            for (offset, bytes) in &part.bytes {
                section.contents.bytes[start + *offset as usize..][..bytes.len()]
                    .copy_from_slice(bytes);
            }
            let symbol = |name: &Rc<str>, binding, visibility| Symbol {
                other: visibility,
                ..Symbol::new(name.clone(), part.label.into(), part.size, binding)
            };
            let Some(function) = function else {
                object.symbols.push(symbol(&part.name, elf::STB_LOCAL, 0));
                continue;
            };
            let own = symbol(&part.name, function.binding(), function.visibility);
            object.symbols.push(own);
            for alias in &function.aliases {
                let other = symbol(&alias.name, alias.binding, alias.visibility);
                object.symbols.push(other);
            }
        }
    }
    for code in all_code() {
        let binding = program.functions[code.function].binding();
        for point in &code.entry_points {
            let address = code.address(point.place.bundle);
            object
                .symbols
                .push(Symbol::new(point.name.clone(), address, 0, binding));
        }
    }
}
