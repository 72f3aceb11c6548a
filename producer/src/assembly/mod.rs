//! A small assembler: sections of bytes and labels, from which both ELF and text are written.

mod fragment;
mod layout;
mod number;

use std::collections::HashMap;
use std::rc::Rc;

use opdwarf_vocabulary::internal::Machine;
use opdwarf_yaml::Span;

pub use fragment::{Fragment, MarkKind};
pub use layout::{Layout, Target};
pub use number::{Label, Number, Shape};

use crate::Format;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SectionKind {
    Code,
    Data,
    /// Takes addresses, and no room in the file.
    Bss,
    /// Not loaded, as debug sections are not.
    Other,
}

pub struct Section {
    pub name: Rc<str>,
    pub kind: SectionKind,
    /// Used only in an executable.
    pub address: u64,
    pub start: Label,
    pub contents: Fragment,
    /// Cuts the contents short, or adds zeros.
    pub size: Option<u64>,
    /// Bytes written over the finished contents, each at an offset.
    pub patches: Vec<(Number, Vec<u8>)>,
    /// Those that the model states, beside those that the contents need.
    pub relocations: Vec<Relocation>,
    /// It is written even if it is empty.
    pub is_wanted: bool,
    /// It is not written. Offsets in it count as offsets in that other section.
    pub replaced_by: Option<usize>,
}

impl Section {
    pub fn is_split(&self) -> bool {
        self.name.ends_with(".dwo")
    }

    /// Whether a linker may merge its strings. It refuses a section that ends inside one.
    pub fn holds_strings(&self) -> bool {
        matches!(
            &*self.name,
            ".debug_str" | ".debug_line_str" | ".debug_str.dwo"
        ) && self.contents.bytes.last() == Some(&0)
    }
}

pub struct Relocation {
    pub at: Number,
    pub r_type: u32,
    pub to: Number,
    pub table: Option<Rc<str>>,
}

pub struct Symbol {
    pub name: Rc<str>,
    pub value: Number,
    pub size: u64,
    pub is_global: bool,
}

/// What a label is called in assembly text.
pub enum Hint {
    Kind(&'static str),
    Name(Rc<str>),
}

pub struct Object {
    pub machine: Machine,
    pub format: Format,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// By `Label::index`.
    pub hints: Vec<Hint>,
    /// The starts of empty ranges in lists before DWARF 5, where two zeros end the list.
    pub nonzero: Vec<Number>,
    by_name: HashMap<Rc<str>, usize>,
}

impl Object {
    pub fn new(machine: Machine, format: Format) -> Self {
        Self {
            machine,
            format,
            sections: Vec::new(),
            symbols: Vec::new(),
            hints: Vec::new(),
            nonzero: Vec::new(),
            by_name: HashMap::new(),
        }
    }

    pub fn label(&mut self, kind: &'static str) -> Label {
        self.hints.push(Hint::Kind(kind));
        Label::new(self.hints.len() - 1)
    }

    pub fn named_label(&mut self, name: Rc<str>) -> Label {
        self.hints.push(Hint::Name(name));
        Label::new(self.hints.len() - 1)
    }

    pub fn fragment(&self) -> Fragment {
        Fragment {
            bytes: Vec::new(),
            marks: Vec::new(),
            is_big_endian: self.machine.endian == gimli::RunTimeEndian::Big,
            is_annotated: self.format == Format::Asm,
        }
    }

    /// A new section, to which its name leads from now on.
    pub fn add_section(&mut self, name: &str, kind: SectionKind) -> usize {
        let name: Rc<str> = name.into();
        let (start, mut contents) = (self.named_label(Rc::clone(&name)), self.fragment());
        contents.label(start);
        self.by_name.insert(Rc::clone(&name), self.sections.len());
        self.sections.push(Section {
            name,
            kind,
            address: 0,
            start,
            contents,
            size: None,
            patches: Vec::new(),
            relocations: Vec::new(),
            is_wanted: kind != SectionKind::Other,
            replaced_by: None,
        });
        self.sections.len() - 1
    }

    pub fn find_section(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The section of this name, which is made if there is none.
    pub fn section(&mut self, name: &str) -> &mut Section {
        let index = self
            .find_section(name)
            .unwrap_or_else(|| self.add_section(name, SectionKind::Other));
        &mut self.sections[index]
    }

    /// A length, then the contents that it measures.
    pub fn counted(&mut self, out: &mut Fragment, contents: Fragment, shape: Shape, span: Span) {
        out.comment("length");
        if let Some(size) = contents.known_size() {
            out.number(Number::from(size).at(span), shape, "the length's field");
            return out.append(contents);
        }
        let (start, end) = (self.label("block"), self.label("block_end"));
        out.number(
            Number::between(start, end).at(span),
            shape,
            "the length's field",
        );
        out.label(start);
        out.append(contents);
        out.label(end);
    }
}
