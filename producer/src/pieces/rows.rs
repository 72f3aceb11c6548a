//! The rows of a line table whose header the caller keeps.

use super::piece::{Unencodable, Word};
use crate::assembly::{Fragment, Number, Object};
use crate::dwarf::{self, File, Header, LineStep, LineTable, Paths, RowFlags};
use crate::encode::{Parameters, Rows};
use crate::options::Encoding;

/// The registers of a row that do not say where its operation is (§6.2.2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the standard's register of that name")]
pub struct RowState {
    pub file: u64,
    pub line: u32,
    pub column: u32,
    pub is_stmt: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
    pub isa: u32,
    pub discriminator: u32,
}

/// A row of the line table.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the standard's register of that name")]
pub struct Row<A> {
    pub address: Word<A>,
    pub op_index: u8,
    pub end_sequence: bool,
    /// The other registers.
    pub state: RowState,
}

/// The fields of a line table's header that its opcodes depend on (§6.2.4).
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the standard's field of that name")]
pub struct LineParameters {
    pub minimum_instruction_length: u8,
    pub maximum_operations_per_instruction: u8,
    pub default_is_stmt: bool,
    pub line_base: i8,
    pub line_range: u8,
    pub opcode_base: u8,
}

impl RowState {
    pub(super) fn flags(&self) -> RowFlags {
        RowFlags {
            is_stmt: Some(self.is_stmt),
            basic_block: self.basic_block,
            prologue_end: self.prologue_end,
            epilogue_begin: self.epilogue_begin,
            isa: self.isa,
            discriminator: self.discriminator,
        }
    }
}

impl<A> Row<A> {
    pub(super) fn lowered(&self, address: Number) -> LineStep {
        LineStep::Row(dwarf::Row {
            address,
            op_index: self.op_index,
            file: File::Index(self.state.file),
            line: self.state.line,
            column: self.state.column,
            flags: self.state.flags(),
            end_sequence: self.end_sequence,
        })
    }
}

/// Encodes the rows, and sets the `line_base` and `line_range` that suit them.
pub(super) fn program(
    stated: &mut LineParameters,
    program: Vec<LineStep>,
    (unit, encoding): (gimli::Encoding, Encoding),
    object: &mut Object,
) -> Result<Fragment, Unencodable> {
    let table = LineTable {
        label: object.label("lines"),
        span: Default::default(),
        is_stated: true,
        encoding: unit,
        header: Header::default(),
        min_inst_length: stated.minimum_instruction_length,
        max_ops: stated.maximum_operations_per_instruction,
        default_is_stmt: stated.default_is_stmt,
        line_base: None,
        line_range: None,
        opcode_base: Some(stated.opcode_base),
        standard_opcode_lengths: None,
        directories: Paths::default(),
        files: Paths::default(),
        padding: Vec::new(),
        is_portable: encoding == Encoding::Portable,
        is_tuned: encoding == Encoding::Compact,
        program,
    };
    let parameters = Parameters::new(&table);
    (stated.line_base, stated.line_range) = (parameters.line_base, parameters.line_range);
    let mut rows = Rows::new(&table, parameters, object.fragment());
    for step in &table.program {
        if let LineStep::Row(row) = step
            && let File::Index(file) = row.file
        {
            rows.append(row, file);
        }
    }
    match rows.missing {
        Some(_) => Err(Unencodable(
            "the line table lacks an opcode that the rows need",
        )),
        None => Ok(rows.out),
    }
}
