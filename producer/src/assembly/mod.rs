//! A small assembler: sections of bytes and labels, from which both ELF and text are written.

mod fragment;
mod layout;
mod number;
mod segment;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use object::elf;
use opdwarf_vocabulary::MachineDescription;
pub use opdwarf_vocabulary::SectionKind;
use opdwarf_vocabulary::{Machine, SectionHeader};
use opdwarf_yaml::Span;

pub use fragment::{Fragment, MarkKind};
pub use layout::{Layout, Target};
pub use number::{Label, Number, Shape};
pub use segment::{Segment, file_offsets};

use crate::options::Format;

pub struct Section {
    pub name: Rc<str>,
    pub kind: SectionKind,
    pub stated: StatedHeader,
    /// Used only in an executable.
    pub address: u64,
    pub start: Label,
    pub contents: Fragment,
    /// Cuts the contents short, or adds zeros.
    pub size: Option<u64>,
    /// Bytes written over the finished contents, each at an offset.
    pub patches: Vec<(Number, Vec<u8>)>,
    /// The relocations that the model states, in addition to those derived from the contents.
    pub relocations: Vec<Relocation>,
    /// The section is written even if it is empty.
    pub is_wanted: bool,
    /// The index of the section that is written instead of this one. Labels here count as offsets there.
    pub replaced_by: Option<usize>,
}

impl Section {
    pub fn is_split(&self) -> bool {
        self.name.ends_with(".dwo")
    }

    pub fn elf_name(&self) -> &[u8] {
        self.stated.name.as_deref().unwrap_or(self.name.as_bytes())
    }
}

/// The fields of a section's header that the model chooses.
#[derive(Default)]
pub struct StatedHeader {
    pub name: Option<Rc<[u8]>>,
    pub sh_type: Option<elf::SectionType>,
    pub flags: Option<elf::SectionFlags>,
    pub alignment: Option<u64>,
    pub entry_size: Option<u64>,
    pub link: Option<Link>,
    pub info: Option<Link>,
    pub group: Option<Group>,
}

/// What sh_link or sh_info holds.
#[derive(Clone, Copy)]
pub enum Link {
    Section(usize),
    SymbolTable,
    Number(u32),
}

/// A section group (gABI, "Section Groups").
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Group {
    /// The model's name for a symbol. If it has no such symbol, the group gets one of its own.
    pub signature: Rc<str>,
    pub is_comdat: bool,
}

pub struct Relocation {
    pub at: Number,
    pub r_type: u32,
    /// The relocation's target, or only its addend if `symbol` is given.
    pub to: Number,
    /// An index in `Object::symbols`.
    pub symbol: Option<usize>,
    pub table: Option<Rc<str>>,
}

pub struct Symbol {
    pub name: Rc<str>,
    pub elf_name: Option<Rc<[u8]>>,
    /// For a symbol that this file does not define, a label that is placed nowhere.
    pub value: Number,
    pub size: u64,
    pub binding: elf::SymbolBind,
    /// None derives the type from the section that holds the symbol.
    pub symbol_type: Option<elf::SymbolType>,
    pub other: u8,
    /// An st_shndx that is no section's index, with the symbol's st_value.
    pub index: Option<(elf::SymbolSection, u64)>,
}

impl Symbol {
    pub fn new(name: Rc<str>, value: Number, size: u64, binding: elf::SymbolBind) -> Self {
        Self {
            name,
            elf_name: None,
            value,
            size,
            binding,
            symbol_type: None,
            other: 0,
            index: None,
        }
    }

    pub fn elf_name(&self) -> &[u8] {
        self.elf_name.as_deref().unwrap_or(self.name.as_bytes())
    }
}

/// The fields of the ELF header that the machine alone does not decide.
pub struct FileHeader {
    pub flags: elf::FileFlags,
    pub os_abi: elf::OsAbi,
    pub abi_version: u8,
    /// e_type, if the format is `exec`.
    pub file_type: elf::FileType,
    pub entry: Option<Number>,
    /// The program headers that the model states, with their span in its text.
    pub segments: Option<(Vec<Segment>, Span)>,
}

/// The kind of file that a model was dumped from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DumpOf {
    Object,
    Linked,
}

/// What a label is called in assembly text.
pub enum Hint {
    Kind(&'static str),
    Name(Rc<str>),
}

pub struct Object {
    pub machine: Machine,
    /// The description that the model gives of its machine.
    pub description: Option<Arc<MachineDescription>>,
    pub format: Format,
    pub header: FileHeader,
    pub dump_of: Option<DumpOf>,

    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// Each label's name in assembly text, indexed by `Label::index`.
    pub hints: Vec<Hint>,
    /// The starts of empty ranges in lists before DWARF 5, where two zeros end the list.
    pub nonzero: Vec<Number>,
    by_name: HashMap<Rc<str>, usize>,
}

impl Object {
    pub fn new(machine: Machine, format: Format) -> Self {
        Self {
            machine,
            description: None,
            format,
            header: FileHeader {
                flags: machine
                    .stated_flags
                    .unwrap_or(machine.usual_flags(format == Format::Exec)),
                os_abi: machine.os_abi(),
                abi_version: 0,
                file_type: elf::ET_EXEC,
                entry: None,
                segments: None,
            },
            dump_of: None,

            sections: Vec::new(),
            symbols: Vec::new(),
            hints: Vec::new(),
            nonzero: Vec::new(),
            by_name: HashMap::new(),
        }
    }

    /// What the assembler's `.reloc` calls a relocation type.
    pub fn relocation_name(&self, r_type: elf::RelocationType) -> Option<&str> {
        let description = self.description.as_deref();
        match description.and_then(|machine| machine.relocations.as_ref()) {
            Some(types) => types.get(r_type.0)?.name.as_deref(),
            // Hexagon's assembler has no `.reloc`.
            None if self.machine.number == elf::EM_HEXAGON => None,
            None => elf::machine_names(self.machine.number).r.name(r_type),
        }
    }

    /// The name of the relocation for a field of a size that no common directive has, such as 3 bytes.
    pub fn odd_relocation_name(&self, is_address: bool, size: u8) -> Option<&str> {
        self.relocation_name(self.machine.relocations()?.get(is_address, size)?)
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

    /// Adds a section and returns its index. Later lookups of its name find this section.
    pub fn add_section(&mut self, name: &str, kind: SectionKind) -> usize {
        let name: Rc<str> = name.into();
        let (start, mut contents) = (self.named_label(Rc::clone(&name)), self.fragment());
        contents.label(start);
        self.by_name.insert(Rc::clone(&name), self.sections.len());
        self.sections.push(Section {
            name,
            kind,
            stated: StatedHeader::default(),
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

    /// The flags for merging depend on the contents, and so are final only after the layout.
    pub fn header_of(&self, section: &Section) -> SectionHeader {
        let usual = SectionHeader::usual(
            &String::from_utf8_lossy(section.elf_name()),
            section.kind,
            &section.contents.bytes,
            self.machine,
            self.format == Format::Exec,
        );
        let stated = &section.stated;
        SectionHeader {
            sh_type: stated.sh_type.unwrap_or(usual.sh_type),
            flags: stated.flags.unwrap_or(usual.flags),
            entry_size: stated.entry_size.unwrap_or(usual.entry_size),
            alignment: stated.alignment.unwrap_or(usual.alignment),
        }
    }

    pub fn is_dump_of_object(&self) -> bool {
        self.dump_of == Some(DumpOf::Object)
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

    /// Writes a length, then the contents that it measures. `width` is the least size of a LEB128.
    pub fn counted(
        &mut self,
        out: &mut Fragment,
        contents: Fragment,
        (shape, width): (Shape, u8),
        span: Span,
    ) {
        let write_length = |out: &mut Fragment, mut length: Number| {
            length.width = width;
            out.comment("length")
                .number(length.at(span), shape, "the length's field");
        };
        if let Some(size) = contents.known_size() {
            write_length(out, size.into());
            return out.append(contents);
        }
        let (start, end) = (self.label("block"), self.label("block_end"));
        write_length(out, Number::between(start, end));
        out.label(start);
        out.append(contents);
        out.label(end);
    }
}
