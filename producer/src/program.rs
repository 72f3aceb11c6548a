//! A checked program: every name is resolved, and every size and address fits.

use std::rc::Rc;

use crate::machine::Machine;
use crate::{Encoding, Format};

/// The most code that a file holds, with the padding between functions.
pub const MAX_CODE_BYTES: u64 = 1 << 30;
/// Functions further apart than this get a section each, instead of padding.
pub const MAX_PADDING: u64 = 4096;

pub struct Program {
    pub target: Target,
    pub format: Format,
    pub encoding: Encoding,
    pub units: Vec<Unit>,
    /// By address. An index here is also the symbol that DWARF's addresses are relative to.
    pub code: Vec<Code>,
}

#[derive(Clone, Copy)]
pub struct Target {
    /// With the model's address size and byte order.
    pub machine: Machine,
    pub max_ops: u8,
    pub min_inst_length: u8,
}

pub struct Unit {
    pub name: Rc<str>,
    pub comp_dir: Rc<str>,
    pub functions: Vec<Function>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId {
    pub unit: usize,
    pub index: usize,
}

pub struct Function {
    pub name: Rc<str>,
    pub decl: Option<Position>,
    /// It is inlined somewhere or has no code, and so gets an abstract instance (§3.3.8.1).
    pub is_abstract: bool,
    /// No other unit has a function of this name.
    pub is_external: bool,
}

pub struct Code {
    pub function: FunctionId,
    pub address: u64,
    pub size: u64,
    pub inlines: Vec<Inline>,
    /// Not empty, and neither is any bundle.
    pub bundles: Vec<Bundle>,
}

pub struct Inline {
    pub function: FunctionId,
    pub call: Position,
    /// An index in `Code::inlines`. None is the function itself.
    pub parent: Option<usize>,
    /// 1 for a copy that the function itself calls.
    pub depth: usize,
}

pub struct Bundle {
    /// From the function's start.
    pub offset: u64,
    pub ops: Vec<Op>,
}

#[derive(PartialEq, Eq)]
pub struct Op {
    pub at: Position,
    /// An index in `Code::inlines`. None is the function itself.
    pub owner: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: Rc<str>,
    pub line: u32,
    pub column: u32,
}

impl Program {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.units[id.unit].functions[id.index]
    }
}

impl Code {
    /// The offset of a bundle, or of the function's end.
    pub fn offset_of(&self, bundle: usize) -> u64 {
        self.bundles
            .get(bundle)
            .map_or(self.size, |bundle| bundle.offset)
    }
}
