//! Writes GNU assembler text. It keeps to directives and comments that every ELF target has.

use std::collections::HashSet;
use std::fmt::{self, Write};

use crate::assembly::{Hint, Label, Layout, MarkKind, Number, Object, SectionKind, Shape, Symbol};

const COMMENT_COLUMN: usize = 40;
const BYTES_A_LINE: usize = 16;
/// The assemblers have their own flags for sections whose names start so, and refuse others.
const PREDEFINED: [&str; 20] = [
    "text",
    "data",
    "rodata",
    "bss",
    "sdata",
    "sbss",
    "tdata",
    "tbss",
    "eh_frame",
    "gcc_except_table",
    "init_array",
    "fini_array",
    "preinit_array",
    "note",
    "comment",
    "got",
    "debug_str",
    "debug_line_str",
    "interp",
    "dynamic",
];

pub fn write(object: &Object, layout: &Layout) -> Result<String, fmt::Error> {
    let written = super::written_sections(object, layout);
    let mut printer = Printer {
        object,
        layout,
        out: String::new(),
        comment: None,
        is_used: vec![false; object.hints.len()],
        externs: Vec::new(),
    };
    let marks = written
        .iter()
        .flat_map(|&index| &object.sections[index].contents.marks);
    let numbers = marks.filter_map(|mark| match &mark.kind {
        MarkKind::Number { number, .. } => Some(number),
        _ => None,
    });
    for number in numbers.chain(object.symbols.iter().map(|symbol| &symbol.value)) {
        for label in number.plus.into_iter().chain(number.minus) {
            printer.is_used[label.index()] = true;
        }
    }
    let machine = object.machine;
    let name = machine
        .names
        .first()
        .map_or(format!("ELF machine {}", machine.number.0), |name| {
            (*name).to_owned()
        });
    writeln!(
        printer.out,
        "/* Written by dwgen for {name}, with {}-byte addresses. */",
        machine.address_size
    )?;

    // ELF lets sections and local symbols share a name, and an assembler does not.
    let mut taken = HashSet::new();
    let sections: Vec<String> = written
        .iter()
        .map(|&index| unique(&object.sections[index].name, index, &mut taken))
        .collect();
    taken.extend([".text", ".data", ".bss"].map(str::to_owned));
    let names: Vec<String> = (object.symbols.iter().zip(0..))
        .map(|(symbol, index)| unique(&symbol.name, index, &mut taken))
        .collect();
    printer.externs = vec![None; object.hints.len()];
    for (symbol, name) in object.symbols.iter().zip(&names) {
        if let Some(label) = symbol
            .value
            .plus
            .filter(|&label| layout.place(label).is_none())
        {
            printer.externs[label.index()] = Some(name);
        }
    }
    for (&index, name) in written.iter().zip(&sections) {
        printer.section(index, name)?;
    }
    printer.unwritten_labels(&written)?;
    for (symbol, name) in object.symbols.iter().zip(&names) {
        printer.symbol(symbol, name)?;
    }
    writeln!(printer.out, "\n\t.section .note.GNU-stack,\"\",%progbits")?;
    Ok(printer.out)
}

/// A name that needs no quotes, which gas and llvm-mc read differently.
fn plain(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '.';
    let name: String = name
        .chars()
        .map(|c| if is_plain(c) { c } else { '_' })
        .collect();
    let is_odd =
        name == "." || name.starts_with(|c: char| c.is_ascii_digit()) || name.starts_with(".L");
    if is_odd { format!("_{name}") } else { name }
}

fn unique(name: &str, index: usize, taken: &mut HashSet<String>) -> String {
    let mut name = plain(name);
    while !taken.insert(name.clone()) {
        name = format!("{name}.{index}");
    }
    name
}

struct Printer<'p> {
    object: &'p Object,
    layout: &'p Layout,
    out: String,
    /// For the next directive.
    comment: Option<&'p str>,
    is_used: Vec<bool>,
    /// The names of undefined symbols, by label.
    externs: Vec<Option<&'p String>>,
}

impl<'p> Printer<'p> {
    fn section(&mut self, index: usize, name: &str) -> fmt::Result {
        let section = &self.object.sections[index];
        let flags = match section.kind {
            SectionKind::Code => "\"ax\",%progbits",
            SectionKind::Data => "\"aw\",%progbits",
            SectionKind::Bss => "\"aw\",%nobits",
            SectionKind::Other if section.is_split() && section.holds_strings() => {
                "\"eMS\",%progbits,1"
            }
            SectionKind::Other if section.is_split() => "\"e\",%progbits",
            SectionKind::Other if section.holds_strings() => "\"MS\",%progbits,1",
            SectionKind::Other => "\"\",%progbits",
        };
        let stem = name
            .split('.')
            .nth(1)
            .filter(|_| name.starts_with('.'))
            .unwrap_or_default();
        match PREDEFINED.contains(&stem)
            && !(stem == "text" && section.kind == SectionKind::Code)
            && !section.holds_strings()
        {
            true => writeln!(self.out, "\n\t.section {name}")?,
            false => writeln!(self.out, "\n\t.section {name},{flags}")?,
        }
        if section.kind != SectionKind::Other {
            writeln!(self.out, "\t.balign 16")?;
        }
        let (bytes, mut done) = (&section.contents.bytes[..], 0);
        for mark in section
            .contents
            .marks
            .iter()
            .filter(|mark| mark.at <= bytes.len())
        {
            self.bytes(&bytes[done..mark.at])?;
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
                    self.string(&bytes[mark.at..done - 1])?;
                }
                MarkKind::Number {
                    number,
                    shape,
                    size,
                    ..
                } => {
                    done += usize::from(*size);
                    match self.number(index, number, *shape, *size) {
                        Some(directive) => self.line(&directive)?,
                        None => self.bytes(&bytes[mark.at..done])?,
                    }
                }
            }
        }
        self.bytes(&bytes[done..])?;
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

    fn symbol(&mut self, symbol: &Symbol, name: &str) -> fmt::Result {
        writeln!(self.out)?;
        if symbol.is_global {
            writeln!(self.out, "\t.globl {name}")?;
        }
        let home = symbol.value.plus.map(|label| self.layout.place(label));
        if let Some(Some((section, _))) = home {
            let is_code = self.object.sections[section].kind == SectionKind::Code;
            writeln!(
                self.out,
                "\t.type {name},%{}",
                if is_code { "function" } else { "object" }
            )?;
        }
        if home != Some(None) {
            writeln!(
                self.out,
                "\t.set {name}, {}\n\t.size {name}, {}",
                self.expression(&symbol.value),
                symbol.size
            )?;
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

    /// None where no directive gives these bytes.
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
            _ => return None,
        };
        let home = number.plus.and_then(|label| self.layout.place(label));
        let number = match home.filter(|_| !is_relocated && number.minus.is_none()) {
            Some((home, _)) => number.since(self.object.sections[home].start),
            None => *number,
        };
        Some(format!("{directive} {}", self.expression(&number)))
    }

    fn string(&mut self, text: &[u8]) -> fmt::Result {
        let mut directive = ".asciz \"".to_owned();
        for &byte in text {
            match byte {
                b'"' | b'\\' => write!(directive, "\\{}", char::from(byte))?,
                b' '..=b'~' => directive.push(byte.into()),
                _ => write!(directive, "\\{byte:03o}")?,
            }
        }
        self.line(&(directive + "\""))
    }

    fn bytes(&mut self, mut bytes: &[u8]) -> fmt::Result {
        while !bytes.is_empty() {
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let (line, rest) = bytes.split_at(if zeros >= 4 {
                zeros
            } else {
                bytes.len().min(BYTES_A_LINE)
            });
            let directive = match zeros >= 4 {
                true => format!(".zero {zeros}"),
                false => format!(
                    ".byte {}",
                    line.iter()
                        .map(|byte| format!("{byte:#04x}"))
                        .collect::<Vec<_>>()
                        .join(", ")
                ),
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

/// Text that can neither end its comment nor start another line.
fn commented(text: &str) -> String {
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
