//! DWARF as DIEs, lists and rows, with labels in place of offsets.
//!
//! The program model lowers to this form, the DIE-level layer states it, and the encoder takes it.

use std::rc::Rc;
use std::sync::Arc;

use gimli::{DwAt, DwForm, DwLnct, DwTag, DwUt, Encoding};
use opdwarf_vocabulary::{HeaderField, Language, Operation, Vocabulary};
use opdwarf_yaml::Span;

use crate::assembly::{Label, Number};

/// A string's bytes, without its NUL.
pub type Text = Rc<[u8]>;

pub struct Dwarf {
    pub units: Vec<Unit>,
    pub frames: Vec<FrameEntry>,
    pub raw: Vec<RawContents>,
}

/// Values to write in a header's fields in place of the true ones.
#[derive(Clone, Default)]
pub struct Header(pub Vec<Override>);

#[derive(Clone)]
pub struct Override {
    pub field: Rc<str>,
    pub span: Span,
    pub value: Number,
    /// `value` is added to the computed value instead of replacing it.
    pub is_relative: bool,
}

pub struct Unit {
    pub label: Label,
    /// For a proposal's type, the standard one that the unit is treated as.
    pub kind: DwUt,
    /// The proposal's type.
    pub declared_kind: Option<DwUt>,
    pub encoding: Encoding,
    pub header: Header,
    /// `type_signature` or `dwo_id`.
    pub id: Option<Number>,
    /// A type unit's type.
    pub type_die: Option<Number>,
    pub abbreviations: Abbreviations,
    /// The DIEs in order, or None for a unit that has only tables. The list is flat, so no nesting can overflow the stack.
    pub entries: Option<Vec<InfoEntry>>,
    pub lines: LineTable,
    pub aranges: Option<Aranges>,
    pub range_lists: ListTable,
    pub location_lists: ListTable,
    pub addresses: Table<Number>,
    pub string_offsets: Table<Text>,
}

impl Unit {
    pub fn is_split(&self) -> bool {
        matches!(
            self.kind,
            gimli::DW_UT_split_compile | gimli::DW_UT_split_type
        )
    }

    pub fn is_type(&self) -> bool {
        matches!(self.kind, gimli::DW_UT_type | gimli::DW_UT_split_type)
    }

    pub fn root(&self) -> Option<&Die> {
        self.dies().next()
    }

    pub fn dies(&self) -> impl Iterator<Item = &Die> {
        self.entries
            .iter()
            .flatten()
            .filter_map(|entry| match entry {
                InfoEntry::Die(die) => Some(&**die),
                _ => None,
            })
    }
}

#[derive(Clone, Default)]
pub struct Abbreviations {
    /// Units that give the same name share a table.
    pub table: Option<Rc<str>>,
    pub lacks_terminator: bool,
    pub allows_duplicates: bool,
}

/// One item in a unit's flat list of DIEs.
#[derive(Clone)]
pub enum InfoEntry {
    Label(Label),
    Die(Box<Die>),
    /// The null entry that ends a list of siblings (§7.5.2).
    End,
    Raw(Vec<Instruction>),
}

#[derive(Clone)]
pub struct Die {
    pub tag: DwTag,
    pub has_children: bool,
    pub attributes: Vec<Attribute>,
    /// The code of the DIE's abbreviation, if the model chooses it.
    pub abbrev: Option<Number>,
    /// A code to write in the DIE instead of its abbreviation's.
    pub code: Option<Number>,
}

impl Die {
    pub fn value(&self, name: DwAt) -> Option<&Value> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
            .map(|attribute| &attribute.value)
    }
}

#[derive(Clone)]
pub struct Attribute {
    pub name: DwAt,
    /// None lets the encoder choose the form.
    pub form: Option<DwForm>,
    /// For each `DW_FORM_indirect`, the least size of the LEB128 that then gives the form.
    pub indirections: Box<[u8]>,
    /// Written in place of a block's true length.
    pub length: Option<Box<Number>>,
    /// The least size of the LEB128 that holds a block's length.
    pub length_size: u8,
    pub value: Value,
    pub span: Span,
}

impl Attribute {
    pub fn new(name: DwAt, value: Value) -> Self {
        Self {
            name,
            form: None,
            indirections: Box::default(),
            length: None,
            length_size: 0,
            value,
            span: Span::default(),
        }
    }

    pub fn constant(name: DwAt, value: impl Into<Number>) -> Self {
        Self::new(name, Value::Constant(value.into()))
    }

    pub fn flag(name: DwAt) -> Self {
        Self::new(name, Value::Flag(1.into()))
    }

    pub fn reference(name: DwAt, target: Label) -> Self {
        Self::new(name, Value::Reference(target.into()))
    }
}

/// An attribute's value: one variant for each class (§7.5.5), plus `File`, `Opaque`, `Raw` and `Absent`.
#[derive(Clone)]
pub enum Value {
    Address(Number),
    Block(Vec<u8>),
    Constant(Number),
    Expression(Vec<Instruction>),
    Flag(Number),
    /// A range or location list that is written out in the attribute, including its terminator.
    List(Language, Vec<Instruction>),
    Offset(Number),
    Reference(Number),
    String(Text),
    /// A path, to be written as its index in the line table's files.
    File(Text),
    /// The fields of a proposal's form that is like no standard one.
    Opaque(Vec<Instruction>),
    /// Written in the form's field as it is.
    Raw(Number),
    /// Suppresses an attribute that would otherwise be derived.
    Absent,
}

#[derive(Clone)]
pub struct Instruction {
    pub operation: Arc<Operation>,
    pub operands: Box<[Operand]>,
    pub span: Span,
}

impl Instruction {
    /// An instruction that the producer generates. `name` is a standard name, which no proposal can remove.
    pub fn derived(
        vocabulary: &Vocabulary,
        language: Language,
        name: &str,
        operands: impl Into<Box<[Operand]>>,
    ) -> Self {
        let operation = vocabulary
            .operations(language)
            .named(name)
            .expect("a standard name");
        Self {
            operation: Arc::clone(operation),
            operands: operands.into(),
            span: Span::default(),
        }
    }
}

#[derive(Clone)]
pub enum Operand {
    Number(Number),
    /// Written as it is, where a number would become an index or a distance.
    Raw(Number),
    Bytes(Vec<u8>),
    Expression(Vec<Instruction>),
}

/// A unit's contribution to `.debug_addr` or `.debug_str_offsets`, or what a list table starts with.
pub struct Table<T> {
    /// After the header, where the unit's base attribute points.
    pub label: Label,
    pub header: Header,
    /// The entries that the model states. The encoder appends any others that the DIEs need.
    pub entries: Vec<T>,
    /// The model states the table, so it is written even if nothing uses it.
    pub is_stated: bool,
}

pub struct ListTable {
    pub table: Table<Instruction>,
    pub offsets: Vec<Number>,
    /// DIEs whose lists are the same get one copy.
    pub shares_lists: bool,
}

#[derive(Default)]
pub struct Aranges {
    pub header: Header,
    /// The start address and length of each range.
    pub ranges: Vec<[Number; 2]>,
    /// The byte that pads the header.
    pub fill: u8,
    pub lacks_terminator: bool,
}

/// A directory or a file (§6.2.4.1).
pub type PathEntry = Vec<(DwLnct, Value)>;

#[derive(Default)]
pub struct Paths {
    pub format: Option<Vec<(DwLnct, DwForm)>>,
    pub entries: Option<Vec<PathEntry>>,
    /// Whether some field is stored as an index into `.debug_str_offsets`.
    pub is_indexed: bool,
    pub span: Span,
}

pub struct LineTable {
    pub label: Label,
    pub span: Span,
    pub is_stated: bool,
    pub encoding: Encoding,
    pub header: Header,
    pub min_inst_length: u8,
    pub max_ops: u8,
    pub default_is_stmt: bool,
    pub line_base: Option<i8>,
    pub line_range: Option<u8>,
    pub opcode_base: Option<u8>,
    pub standard_opcode_lengths: Option<Vec<u8>>,
    pub directories: Paths,
    pub files: Paths,
    /// Bytes between the file names and the line program.
    pub padding: Vec<u8>,
    /// Rows avoid `advance_pc` and `const_add_pc`, which several readers get wrong with `op_index`.
    pub is_portable: bool,
    /// The special opcodes are chosen to suit the rows, unless the model states them.
    pub is_tuned: bool,
    pub program: Vec<LineStep>,
}

/// A row for the encoder to choose opcodes for, or an opcode that the model states.
pub enum LineStep {
    Row(Row),
    Opcode(Instruction),
}

#[derive(Clone)]
pub enum File {
    Index(u64),
    Path(Text),
}

/// A row of the line table (§6.2.2).
#[derive(Clone)]
pub struct Row {
    pub address: Number,
    pub op_index: u8,
    pub file: File,
    pub line: u32,
    pub column: u32,
    pub flags: RowFlags,
    pub end_sequence: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RowFlags {
    /// None is the table's `default_is_stmt`.
    pub is_stmt: Option<bool>,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
    pub isa: u32,
    pub discriminator: u32,
}

/// A CIE or an FDE (§6.4.1).
pub struct FrameEntry {
    pub label: Label,
    /// The format and address size. Its version is the CIE's.
    pub encoding: Encoding,
    pub header: Header,
    pub kind: FrameKind,
    pub instructions: Vec<Instruction>,
    pub lacks_padding: bool,
}

pub enum FrameKind {
    Cie {
        augmentation: Text,
        code_alignment_factor: Number,
        data_alignment_factor: Number,
        return_address_register: Number,
    },
    Fde {
        cie: Number,
        address: Number,
        size: Number,
    },
}

/// What a model puts in a section by itself.
pub struct RawContents {
    pub section: usize,
    /// The data go after the section's derived contents instead of before them.
    pub is_last: bool,
    pub data: Vec<Instruction>,
    /// If a proposal declares the section, these are its derived contents.
    pub tables: Vec<DeclaredTable>,
}

/// One table of a section that a proposal declares.
pub struct DeclaredTable {
    pub label: Label,
    pub format: gimli::Format,
    /// The fields after the length. None if the section's tables have no length.
    pub fields: Option<Vec<HeaderField>>,
    pub header: Header,
    pub entries: Vec<Instruction>,
}
