//! A checked program: every name is resolved, and every size and address fits.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use gimli::DwTag;
use object::elf;

use crate::assembly::{Label, Number};
use crate::dwarf::{Attribute, FrameEntry, RowFlags, Text, Value};
use crate::options::Encoding;
use crate::overlay::Overlay;

/// The most bytes of code that a built file can hold, counting the padding between functions.
pub const MAX_CODE_BYTES: u64 = 1 << 30;
/// Functions further apart than this get a section each, instead of padding.
pub const MAX_PADDING: u64 = 4096;

pub struct Program {
    pub target: Target,
    /// The functions of all units.
    pub functions: Vec<Function>,
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub max_ops: u8,
    pub min_inst_length: u8,
    pub encoding: Encoding,
}

pub struct Unit {
    /// The unit's index among all of the model's units.
    pub index: usize,
    pub name: Rc<str>,
    pub comp_dir: Rc<str>,
    pub functions: Range<usize>,
    /// The code of the unit's functions, sorted by address.
    pub code: Vec<Code>,
    pub types: Vec<PlainDie>,
    pub variables: Vec<Variable>,
    pub overlay: Option<Box<Overlay>>,
}

/// A DIE that depends on nothing else that is derived, such as a type or a call site.
pub struct PlainDie {
    pub label: Option<Label>,
    pub tag: DwTag,
    pub attributes: Vec<Attribute>,
    pub children: Vec<PlainDie>,
    pub overlay: Option<Box<Overlay>>,
}

pub struct Function {
    pub name: Rc<str>,
    /// The label of the function's abstract instance if it has one, and otherwise of its only DIE.
    pub label: Label,
    pub decl: Option<Position>,
    pub returns: Option<Label>,
    /// The parameters, followed by the local variables.
    pub variables: Vec<Variable>,
    /// The function that this is a clone or a part of, as an index in `Program::functions`.
    pub origin: Option<usize>,
    pub has_code: bool,
    /// The function or one of its variables is the abstract origin of some DIE (§3.3.8.1).
    pub is_origin: bool,
    pub is_called: bool,
    /// The binding of the function's symbol. None is global.
    pub binding: Option<elf::SymbolBind>,
    /// The visibility of the function's symbol, as in st_other.
    pub visibility: u8,
    pub aliases: Vec<Alias>,
    pub is_outlined: bool,
    pub overlay: Option<Box<Overlay>>,
    pub abstract_overlay: Option<Box<Overlay>>,
}

impl Function {
    pub fn binding(&self) -> elf::SymbolBind {
        self.binding.unwrap_or(elf::STB_GLOBAL)
    }
}

/// Another symbol for a function's code.
pub struct Alias {
    pub name: Rc<str>,
    pub binding: elf::SymbolBind,
    pub visibility: u8,
}

pub struct Variable {
    pub tag: DwTag,
    pub name: Rc<str>,
    /// Only a variable that a function declares has a label.
    pub label: Option<Label>,
    /// The abstract origin, if this is a concrete instance of a declared variable.
    pub origin: Option<Label>,
    pub r#type: Option<Label>,
    pub decl: Option<Position>,
    /// `DW_AT_location` or `DW_AT_const_value`.
    pub location_or_value: Option<Attribute>,
    pub overlay: Option<Box<Overlay>>,
}

pub struct Code {
    pub function: usize,
    /// The contiguous stretches of code. The first has the function's own symbol.
    pub parts: Vec<Part>,
    /// The bundles of all parts. There is at least one, and each has at least one operation.
    pub bundles: Vec<Bundle>,
    pub scopes: Vec<Scope>,
    /// Each call site's DIE, paired with the index of the scope that owns it and sorted by that index.
    pub calls: Vec<(Option<usize>, PlainDie)>,
    pub entry: Option<CodePoint>,
    pub entry_points: Vec<EntryPoint>,
    pub frame_base: Option<Attribute>,
    /// A bundle's `ops` are the views of one instruction, and not slots.
    pub has_views: bool,
    /// The largest number of views at any one address.
    pub most_views: u8,
    pub frames: Vec<FrameEntry>,
}

pub struct Part {
    pub name: Rc<str>,
    pub label: Label,
    pub address: u64,
    pub size: u64,
    pub bundles: Range<usize>,
    /// The machine code that is given, each run at its offset.
    pub bytes: Vec<(u64, Vec<u8>)>,
}

pub struct EntryPoint {
    pub name: Rc<str>,
    pub place: CodePoint,
    pub decl: Option<Position>,
    pub overlay: Option<Box<Overlay>>,
}

/// A bundle, or one operation of it.
#[derive(Clone, Copy)]
pub struct CodePoint {
    pub bundle: usize,
    pub slot: Option<u8>,
    pub span: opdwarf_yaml::Span,
}

/// The bundles and operations of one function that have an `id`, by that id.
pub type CodePoints = BTreeMap<Rc<str>, CodePoint>;

/// An inlined copy or a lexical block.
pub struct Scope {
    /// None for a lexical block.
    pub inline: Option<Inline>,
    /// An index in `Code::scopes`. None is the function itself.
    pub parent: Option<usize>,
    /// 1 for a child of the function itself.
    pub depth: usize,
    pub variables: Vec<Variable>,
    pub overlay: Option<Box<Overlay>>,
}

pub struct Inline {
    pub function: usize,
    pub call: Position,
    pub entry: Option<CodePoint>,
    pub is_outlined: bool,
}

pub struct Bundle {
    pub part: usize,
    /// The offset in bytes from the part's start.
    pub offset: u64,
    pub size: u64,
    pub ops: Vec<Op>,
    /// The assembly text of each operation; views have no entry. Empty if no operation has text.
    pub texts: Box<[Option<Rc<str>>]>,
}

#[derive(PartialEq, Eq)]
pub struct Op {
    pub at: Position,
    /// An index in `Code::scopes`. None is the function itself.
    pub owner: Option<usize>,
    pub flags: RowFlags,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: Text,
    pub line: u32,
    pub column: u32,
}

impl Code {
    pub fn address(&self, bundle: usize) -> Number {
        let bundle = &self.bundles[bundle];
        Number::from(self.parts[bundle.part].label).add(bundle.offset.into())
    }

    /// The size in bytes of consecutive bundles of one part.
    pub fn size(&self, bundles: &Range<usize>) -> u64 {
        let all = &self.bundles[bundles.clone()];
        all.first()
            .zip(all.last())
            .map_or(0, |(first, last)| last.offset + last.size - first.offset)
    }
}

impl Position {
    /// The position as the given file, line and column attributes (§2.14). Column 0 is left out.
    pub fn attributes(
        &self,
        [file, line, column]: [gimli::DwAt; 3],
    ) -> impl Iterator<Item = Attribute> {
        use Value::{Constant, File};
        let column = (self.column != 0).then(|| (column, Constant(self.column.into())));
        let all = [
            (file, File(self.file.clone())),
            (line, Constant(self.line.into())),
        ];
        all.into_iter()
            .chain(column)
            .map(|(name, value)| Attribute::new(name, value))
    }
}

/// A DIE's name and where it is declared.
pub fn declaration(name: Option<&str>, decl: Option<&Position>) -> Vec<Attribute> {
    let name =
        name.map(|name| Attribute::new(gimli::DW_AT_name, Value::String(name.as_bytes().into())));
    let names = [
        gimli::DW_AT_decl_file,
        gimli::DW_AT_decl_line,
        gimli::DW_AT_decl_column,
    ];
    name.into_iter()
        .chain(decl.into_iter().flat_map(|decl| decl.attributes(names)))
        .collect()
}
