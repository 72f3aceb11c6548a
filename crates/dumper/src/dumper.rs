//! The state of one dump. The modules that write the model's parts add their methods to [`Dumper`].

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use gimli::{Encoding, SectionId};
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::Set;
use opdwarf_yaml::write::Mapping;

use crate::input::{Address, ElfFile, Input, LineTable, ListKind, SectionOffset};
use crate::names::Names;
use crate::options::Options;

/// The file that is dumped, and what the parts of the model have to know of each other.
pub struct Dumper<'d> {
    pub input: &'d Input<'d>,
    pub elf: &'d ElfFile<'d>,
    pub options: &'d Options,
    /// The model keeps the file's relocations. For an unknown machine it cannot.
    pub is_relocatable: bool,
    pub names: RefCell<Names>,
    pub selection: RefCell<Selection>,
    /// The tables of addresses and string offsets that the model has, by their bases.
    pub indexes: RefCell<HashMap<SectionOffset, WrittenIndexedTable>>,
    pub lists: RefCell<ListLayout>,
    /// The line tables that the model has, by their offsets.
    pub lines: RefCell<HashMap<SectionOffset, Rc<LineTable<'d>>>>,
    /// The strings that the model has in its DIEs and tables.
    pub used_strings: RefCell<HashSet<SectionOffset>>,
    /// What the units and tables refer to by plain numbers, or may refer to in undecoded bytes.
    pub assumed: RefCell<BTreeSet<Aspect>>,
    /// Line tables are written as rows instead of opcodes.
    pub writes_rows: Cell<bool>,
    /// The file's code and data are small enough for the model to hold them.
    pub keeps_large_contents: Cell<bool>,
    /// The DIEs that have a field with a stated relocation.
    pub relocated_dies: RefCell<HashSet<SectionOffset>>,
    /// For each section, how many of its first bytes the model has as units and tables.
    pub decoded: RefCell<HashMap<usize, usize>>,
    /// For each section that a proposal declares, the offsets of its tables and entries.
    pub declared_places: RefCell<HashMap<usize, Rc<BTreeSet<usize>>>>,
    keeps_abbreviations: OnceCell<bool>,
    pub warnings: RefCell<BTreeSet<String>>,
    /// The harmless differences from the file, for the comment at the model's start.
    pub notes: RefCell<BTreeSet<String>>,
}

/// One unit's contribution to a section, as the model writes it.
pub struct Table {
    /// The index of its unit. Without one, the model gives it a unit of its own that has no DIEs.
    pub owner: Option<usize>,
    pub encoding: Encoding,
    pub is_split: bool,
    /// The key under which the unit has it.
    pub key: &'static str,
    pub body: Mapping,
}

/// A table of `.debug_addr` or `.debug_str_offsets` that the model has.
pub struct WrittenIndexedTable {
    pub encoding: Encoding,
    /// For each index, whether no earlier entry is equal. The producer gives a value its first index.
    pub is_first: Vec<bool>,
}

/// Where the model writes each list that decodes.
#[derive(Default)]
pub struct ListLayout {
    /// The lists that are written in their attributes.
    pub inline: HashSet<SectionOffset>,
    /// The lists that are written in a unit's table, with labels.
    pub labelled: HashMap<SectionOffset, ListKind>,
    /// For the base of each unit's array of offsets: the first index of each list, by its offset.
    pub indexes: HashMap<SectionOffset, HashMap<usize, i128>>,
}

/// What an excerpt has of the file.
#[derive(Default)]
pub struct Selection {
    pub kept: HashMap<SectionOffset, Keep>,
    /// The start and size of each range of the function's code, by the index of its unit.
    pub code: HashMap<usize, Vec<(Address, u64)>>,
    /// The DIEs whose labels have been written since this was last emptied.
    pub referred: Vec<SectionOffset>,
}

/// How much of a DIE an excerpt keeps, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    /// Only its name, as for a struct behind a pointer. Otherwise most of a kernel's types would follow.
    Declaration,
    /// Its attributes, because one of its descendants is kept.
    Container,
    /// As `Needed`, but the structs, unions, classes and enums that it leads to become declarations.
    BehindPointer,
    /// Its attributes, and the children that define it, such as members and parameters.
    Needed,
    /// All its descendants too, as for the function itself.
    Whole,
}

impl<'d> Dumper<'d> {
    pub fn new(input: &'d Input<'d>, elf: &'d ElfFile<'d>, options: &'d Options) -> Self {
        let file = input.file;
        // An excerpt has no code, and so needs only the relocations that the producer derives.
        let can_relocate = match options.function {
            Some(_) => elf.machine.relocations().is_some(),
            None => elf.unrelocatable.is_none(),
        };
        let is_relocatable = file.is_relocatable && can_relocate && !elf.is_final_object;
        let mut warnings: BTreeSet<String> = elf.warnings.iter().cloned().collect();
        for cause in &file.unapplied {
            warnings.insert(format!("{cause}, so its field is dumped as it is stored"));
        }
        if let Some(cause) = &elf.unrelocatable
            && !is_relocatable
        {
            warnings.insert(format!(
                "{cause}; the model is of an executable, with each section at address 0"
            ));
        }
        Self {
            input,
            elf,
            options,
            is_relocatable,
            names: RefCell::new(Names::new(file, elf)),
            selection: RefCell::default(),
            indexes: RefCell::default(),
            lists: RefCell::default(),
            lines: RefCell::default(),
            used_strings: RefCell::default(),
            assumed: RefCell::default(),
            writes_rows: Cell::new(options.rows),
            keeps_large_contents: Cell::new(true),
            relocated_dies: RefCell::default(),
            declared_places: RefCell::default(),
            keeps_abbreviations: OnceCell::new(),
            decoded: RefCell::new(input.ends_of_units.iter().copied().collect()),
            warnings: RefCell::new(warnings),
            notes: RefCell::default(),
        }
    }

    /// Whether the model has only one function and what it refers to. The sections are then laid out
    /// anew, so the model need not keep offsets, indexes or padding.
    pub fn is_excerpt(&self) -> bool {
        self.options.function.is_some()
    }

    /// How much of this DIE an excerpt keeps. None if it leaves the DIE out.
    pub fn kept(&self, die: SectionOffset) -> Option<Keep> {
        self.selection.borrow().kept.get(&die).copied()
    }

    /// Whether `.debug_abbrev` stays as bytes. Undecoded DIEs need their table as it was, and a derived
    /// table would lose a fault or a padded LEB128.
    pub fn keeps_abbreviations(&self) -> bool {
        *self.keeps_abbreviations.get_or_init(|| {
            let input = self.input;
            let has_undecoded_units = |&(section, end): &SectionOffset| {
                input.bytes(section)[end..].iter().any(|&byte| byte != 0)
            };
            input.ends_of_units.iter().any(has_undecoded_units)
                || input
                    .sections(SectionId::DebugAbbrev)
                    .any(|section| self.elf.refers_into(section))
                || input.units.is_empty()
                || input
                    .units
                    .iter()
                    .any(|unit| !input.is_intact(unit, input.tree(unit)))
        })
    }

    /// The name of a tag, form or other code, by the standard or a proposal.
    pub fn code_name(&self, set: Set, code: u16) -> Option<&'d str> {
        self.options.vocabulary.names(set).name(code)
    }

    /// The string at this offset, which is then known to be in the model.
    pub fn string(&self, offset: SectionOffset) -> Option<&'d [u8]> {
        self.used_strings.borrow_mut().insert(offset);
        self.input.string(offset)
    }

    /// Records that the model has a section's tables up to this offset. The rest stays as bytes.
    pub fn decoded_up_to(&self, (section, end): SectionOffset) {
        self.decoded.borrow_mut().insert(section, end);
    }

    /// Records that a unit or a table refers to this aspect by a number, or may do so in bytes.
    pub fn assume(&self, aspect: Aspect) {
        self.assumed.borrow_mut().insert(aspect);
    }

    /// Whether [`assume`](Self::assume) has recorded this aspect.
    pub fn assumes(&self, aspect: Aspect) -> bool {
        self.assumed.borrow().contains(&aspect)
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().insert(warning);
    }

    /// Warns that a section stays as bytes from this offset on. `why` is a clause.
    pub fn warn_of_bytes(&self, (section, offset): SectionOffset, why: &str) {
        let name = &self.input.file.debug[section].name;
        self.warn(format!("{name}+{offset:#x}: {why}, and stays as bytes"));
    }

    pub fn note(&self, note: String) {
        self.notes.borrow_mut().insert(note);
    }
}
