//! Writes GNU assembler text. It keeps to directives and comments that every ELF target has.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Write};

use opdwarf_yaml::Mistakes;

use super::spelling::{Spellings, commented};
use crate::assembly::{
    Hint, Label, Layout, Link, MarkKind, Number, Object, Relocation, SectionKind, Shape,
};

mod directives;
mod merged;

const COMMENT_COLUMN: usize = 40;
const BYTES_A_LINE: usize = 16;

/// Reports the stated relocations that no directive can give.
pub fn check(object: &Object, mistakes: &mut Mistakes) {
    let mut relocations = object
        .sections
        .iter()
        .flat_map(|section| &section.relocations);
    let is_unwritable =
        |stated: &&Relocation| stated.table.is_some() || relocation_name(object, stated).is_none();
    if let Some(first) = relocations.find(is_unwritable) {
        mistakes
            .add(
                first.at.span,
                "assembly cannot state this relocation for this machine",
            )
            .help("it needs the format `rel`");
    }
}

fn relocation_name<'o>(object: &'o Object, relocation: &Relocation) -> Option<&'o str> {
    object.relocation_name(object::elf::RelocationType(relocation.r_type))
}

pub fn write(object: &Object, layout: &Layout) -> Result<String, fmt::Error> {
    let written = super::written_sections(object, layout);
    let spellings = Spellings::new(object, &written);
    let mut printer = Printer {
        spellings: &spellings,
        object,
        layout,
        out: String::new(),
        comment: None,
        may_fill: true,
        is_used: vec![false; object.hints.len()],
        externs: Vec::new(),
        merged_places: BTreeSet::new(),
    };
    let marks = written
        .iter()
        .flat_map(|&index| &object.sections[index].contents.marks);
    let numbers = marks.filter_map(|mark| match &mark.kind {
        MarkKind::Number { number, .. } => Some(number),
        _ => None,
    });
    let relocations = object
        .sections
        .iter()
        .flat_map(|section| &section.relocations);
    let numbers = numbers.chain(relocations.map(|relocation| &relocation.to));
    for number in numbers.chain(object.symbols.iter().map(|symbol| &symbol.value)) {
        for label in number.plus.into_iter().chain(number.minus) {
            printer.is_used[label.index()] = true;
        }
        let place = printer.merged_place(number);
        printer.merged_places.extend(place);
    }
    let machine = object.machine;
    let name = match (&object.description, machine.names.first()) {
        (Some(description), _) => commented(&description.name),
        (None, Some(name)) => (*name).to_owned(),
        (None, None) => format!("ELF machine {}", machine.number.0),
    };
    writeln!(
        printer.out,
        "/* Written by dwgen for {name}, with {}-byte addresses. */",
        machine.address_size
    )?;

    printer.file_flags()?;

    printer.externs = vec![None; object.hints.len()];
    for (symbol, name) in object.symbols.iter().zip(&spellings.symbols) {
        if let Some(label) = symbol.value.plus
            && layout.place(label).is_none()
        {
            printer.externs[label.index()] = Some(&name.text);
        }
    }
    // llvm-mc wants a section to be known before another is linked to it.
    let (unlinked, linked): (Vec<usize>, Vec<usize>) = written
        .iter()
        .partition(|&&index| !matches!(object.sections[index].stated.link, Some(Link::Section(_))));
    for index in unlinked.into_iter().chain(linked) {
        printer.section(index)?;
    }
    printer.unwritten_labels(&written)?;
    for (symbol, name) in object.symbols.iter().zip(&spellings.symbols) {
        printer.symbol(symbol, name)?;
    }
    if !super::states_stack_note(object) {
        writeln!(
            printer.out,
            "\n\t.section {},\"\",%progbits",
            super::STACK_NOTE
        )?;
    }
    Ok(printer.out)
}

struct Printer<'p> {
    object: &'p Object,
    layout: &'p Layout,
    spellings: &'p Spellings,
    out: String,
    /// The comment to print after the next directive.
    comment: Option<&'p str>,
    /// Whether runs of zeros may be written as `.zero`. gas refuses a `.reloc` inside one.
    may_fill: bool,
    is_used: Vec<bool>,
    /// The names of undefined symbols, by label.
    externs: Vec<Option<&'p String>>,
    /// The section index and offset of each place in an `SHF_MERGE` section that needs its own label.
    merged_places: BTreeSet<(usize, usize)>,
}

impl<'p> Printer<'p> {
    fn section(&mut self, index: usize) -> fmt::Result {
        let section = &self.object.sections[index];
        self.section_directive(index)?;
        self.may_fill = section.relocations.is_empty();
        let (bytes, mut done) = (&section.contents.bytes[..], 0);
        for mark in section
            .contents
            .marks
            .iter()
            .filter(|mark| mark.at <= bytes.len())
        {
            self.labelled_bytes(index, done..mark.at)?;
            done = mark.at;
            match &mark.kind {
                MarkKind::Label(label) => {
                    let is_named = matches!(self.object.hints[label.index()], Hint::Name(_));
                    if is_named || self.is_used[label.index()] {
                        writeln!(self.out, "{}:", self.label(*label))?;
                    }
                }
                MarkKind::Comment(text) => {
                    if let Some(earlier) = self.comment.replace(text) {
                        writeln!(
                            self.out,
                            "\t{:COMMENT_COLUMN$}/* {} */",
                            "",
                            commented(earlier)
                        )?;
                    }
                }
                MarkKind::String(size) => {
                    done += size;
                    self.labels_ahead(index, mark.at..done)?;
                    self.line(&format!(
                        ".asciz {}",
                        string_literal(&bytes[mark.at..done - 1])
                    ))?;
                }
                MarkKind::Number {
                    number,
                    shape,
                    size,
                    ..
                } => {
                    done += usize::from(*size);
                    self.labels_ahead(index, mark.at..done)?;
                    match self.number(index, number, *shape, *size) {
                        Some(directive) => self.line(&directive)?,
                        None => self.bytes(&bytes[mark.at..done])?,
                    }
                }
            }
        }
        self.labelled_bytes(index, done..bytes.len())?;
        for relocation in &section.relocations {
            let at = Number::from(section.start).add(self.layout.value(&relocation.at));
            let name = relocation_name(self.object, relocation).unwrap_or_default();
            let target = match relocation.symbol {
                Some(symbol) => {
                    let symbol = &self.spellings.symbols[symbol].text;
                    format!("{symbol}{:+}", relocation.to.addend())
                }
                None => self.expression(&relocation.to),
            };
            self.line(&format!(
                ".reloc {}, {name}, {target}",
                self.expression(&at)
            ))?;
        }
        match section
            .size
            .filter(|&size| section.kind == SectionKind::Bss && size > 0)
        {
            Some(size) => self.line(&format!(".zero {size}")),
            None => Ok(()),
        }
    }

    /// Labels in what a model cut off or replaced still have their offsets.
    fn unwritten_labels(&mut self, written: &[usize]) -> fmt::Result {
        let written: HashSet<usize> = written.iter().copied().collect();
        for (index, section) in self.object.sections.iter().enumerate() {
            let is_lost = |at: usize| {
                section.replaced_by.is_some()
                    || (written.contains(&index) && at > section.contents.bytes.len())
            };
            for mark in section
                .contents
                .marks
                .iter()
                .filter(|mark| is_lost(mark.at))
            {
                if let MarkKind::Label(label) = mark.kind
                    && self.is_used[label.index()]
                {
                    let start = self.object.sections[section.replaced_by.unwrap_or(index)].start;
                    writeln!(
                        self.out,
                        "\t.set {}, {}+{}",
                        self.label(label),
                        self.label(start),
                        mark.at
                    )?;
                }
            }
        }
        Ok(())
    }

    fn label(&self, label: Label) -> String {
        let hint = match &self.object.hints[label.index()] {
            Hint::Kind(kind) => kind,
            Hint::Name(name) => name.trim_start_matches('.'),
        };
        let hint: String = hint
            .chars()
            .take(40)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        self.externs[label.index()]
            .cloned()
            .unwrap_or_else(|| format!(".L{hint}_{}", label.index()))
    }

    fn expression(&self, number: &Number) -> String {
        if let Some(place) = self.merged_place(number)
            && self.merged_places.contains(&place)
        {
            return self.merged_label(place);
        }
        let mut text = number.plus.map_or(String::new(), |label| self.label(label));
        text.extend(number.minus.map(|label| format!("-{}", self.label(label))));
        let sign = if text.is_empty() { "" } else { "+" };
        match number.addend() {
            0 if !text.is_empty() => text,
            small @ 0..=9 => format!("{text}{sign}{small}"),
            negative @ ..0 => format!("{text}{negative}"),
            large => format!("{text}{sign}{large:#x}"),
        }
    }

    /// The directive that writes a number. None if no directive gives exactly its bytes.
    fn number(&self, section: usize, number: &Number, shape: Shape, size: u8) -> Option<String> {
        let value = self.layout.value(number);
        let is_relocated = self.layout.target(section, number).is_some();
        if !is_relocated && (!shape.range().contains(&value) || size != shape.size(value)) {
            return None;
        }
        let directive = match (shape, size) {
            (Shape::Uleb128, _) => ".uleb128",
            (Shape::Sleb128, _) => ".sleb128",
            (_, 1) => ".byte",
            (_, 2) => ".2byte",
            (_, 4) => ".4byte",
            (_, 8) => ".8byte",
            _ if is_relocated => {
                let is_address = self.layout.target(section, number)?.is_address(self.object);
                let name = self.object.odd_relocation_name(is_address, size)?;
                let zeros = vec!["0"; size.into()].join(", ");
                let target = self.expression(number);
                return Some(format!(".reloc ., {name}, {target}\n\t.byte {zeros}"));
            }
            _ => return None,
        };
        let target = number.plus.and_then(|label| self.layout.place(label));
        let number = match target {
            Some((index, _)) if !is_relocated && number.minus.is_none() => {
                number.since(self.object.sections[index].start)
            }
            _ => *number,
        };
        Some(format!("{directive} {}", self.expression(&number)))
    }

    fn bytes(&mut self, mut bytes: &[u8]) -> fmt::Result {
        while !bytes.is_empty() {
            let zeros = bytes
                .iter()
                .take_while(|&&byte| byte == 0 && self.may_fill)
                .count();
            let (line, rest) = bytes.split_at(if zeros >= 4 {
                zeros
            } else {
                bytes.len().min(BYTES_A_LINE)
            });
            let directive = if zeros >= 4 {
                format!(".zero {zeros}")
            } else {
                format!(
                    ".byte {}",
                    line.iter()
                        .map(|byte| format!("{byte:#04x}"))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            };
            self.line(&directive)?;
            bytes = rest;
        }
        Ok(())
    }

    fn line(&mut self, directive: &str) -> fmt::Result {
        match self.comment.take() {
            Some(comment) => writeln!(
                self.out,
                "\t{directive:<0$} /* {1} */",
                COMMENT_COLUMN - 1,
                commented(comment)
            ),
            None => writeln!(self.out, "\t{directive}"),
        }
    }
}

fn string_literal(text: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => literal.extend(['\\', char::from(byte)]),
            b' '..=b'~' => literal.push(byte.into()),
            _ => literal.push_str(&format!("\\{byte:03o}")),
        }
    }
    literal + "\""
}
