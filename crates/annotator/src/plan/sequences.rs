//! The rows that the compiler wrote, which are all encoded again once a bundle has several operations.

use std::collections::BTreeSet;
use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::tables::line_header::LineHeader;
use opdwarf_dwarf::tables::line_program::{LineOpcode, LineProgram, Registers};
use opdwarf_producer::pieces::RowState;

use super::addresses::CodeSections;
use crate::anchor::Word;
use crate::error::Cause;

/// One row, at an offset from the start of its sequence or function.
#[derive(Clone, Copy)]
pub struct CompilerRow {
    pub offset: u64,
    pub op_index: u8,
    pub state: RowState,
}

/// One sequence of a line table (§6.2.5).
pub struct Sequence {
    pub address: u64,
    pub start: Word,
    /// The rows in order, of which the last ends the sequence.
    pub rows: Vec<CompilerRow>,
}

impl Sequence {
    pub fn read_all(header: &LineHeader<'_>, sections: &CodeSections) -> Result<Vec<Self>, Cause> {
        let (mut program, mut sequences) = (LineProgram::new(header), Vec::new());
        let (mut address, mut rows) = (0, Vec::<CompilerRow>::new());
        let mask = opdwarf_dwarf::address_mask(header.encoding.address_size);
        while let Some(executed) = (program.step())
            .map_err(|error| format!("an opcode of its line table cannot be read: {error}"))?
        {
            if !is_kept_by_rows(executed.opcode) {
                return Err("its line table has a vendor's opcode, which would be lost".into());
            }
            if !executed.appends_row {
                continue;
            }
            let registers = &program.registers;
            if rows.is_empty() {
                address = registers.address;
            }
            let offset = registers.address.wrapping_sub(address) & mask;
            if rows.last().is_some_and(|last| offset < last.offset) {
                return Err("the addresses of a sequence in its line table do not ascend".into());
            }
            rows.push(CompilerRow {
                offset,
                op_index: registers.op_index,
                state: state(registers),
            });
            if registers.end_sequence {
                let start = sections.word(address);
                sequences.push(Self {
                    address,
                    start: start.ok_or("its line table has an address in no section of code")?,
                    rows: std::mem::take(&mut rows),
                });
            }
        }
        if !rows.is_empty() {
            return Err("the last sequence of its line table has no end".into());
        }
        Ok(sequences)
    }

    pub fn code(&self) -> Range<u64> {
        let size = self.rows.last().map_or(0, |last| last.offset);
        self.address..self.address.saturating_add(size)
    }

    /// Some of the rows, and a row that repeats the one in force at each of these addresses that has none.
    ///
    /// The compiler leaves out a row that repeats the last. In a unit with op masks, even a function that
    /// keeps its DWARF needs one where an inlined copy begins or ends (`spec/op-masks.md`, rule 7).
    pub fn rows_with_bounds(
        &self,
        indexes: Range<usize>,
        bounds: &BTreeSet<u64>,
    ) -> Vec<CompilerRow> {
        let mut rows = Vec::new();
        for index in indexes {
            let row = self.rows[index];
            rows.push(row);
            let Some(next) = self
                .rows
                .get(index + 1)
                .filter(|next| next.offset > row.offset)
            else {
                continue;
            };
            let between = self.address + row.offset + 1..self.address + next.offset;
            rows.extend(bounds.range(between).map(|address| CompilerRow {
                offset: address - self.address,
                op_index: 0,
                state: continued(row.state),
            }));
        }
        rows
    }

    /// The indexes of the rows that lie at these addresses, which the sequence covers.
    pub fn rows_at(&self, code: &Range<u64>) -> Range<usize> {
        let index =
            |address| (self.rows).partition_point(|row| self.address + row.offset < address);
        index(code.start)..index(code.end)
    }
}

/// Whether all that the opcode says shows in the rows.
fn is_kept_by_rows(opcode: LineOpcode) -> bool {
    match opcode {
        LineOpcode::Special { .. } | LineOpcode::Padding => true,
        LineOpcode::Standard(opcode) => opcode <= DW_LNS_set_isa,
        LineOpcode::Extended(opcode) => [
            DW_LNE_end_sequence,
            DW_LNE_set_address,
            DW_LNE_set_discriminator,
        ]
        .contains(&opcode),
    }
}

/// LLVM keeps each of these registers in 32 bits or fewer.
fn state(registers: &Registers) -> RowState {
    RowState {
        file: registers.file,
        line: registers.line as u32,
        column: registers.column as u32,
        is_stmt: registers.is_stmt,
        basic_block: registers.basic_block,
        prologue_end: registers.prologue_end,
        epilogue_begin: registers.epilogue_begin,
        isa: registers.isa as u32,
        discriminator: registers.discriminator as u32,
    }
}

/// The row that continues another, and so marks no breakpoint.
pub fn continued(row: RowState) -> RowState {
    RowState {
        is_stmt: false,
        basic_block: false,
        prologue_end: false,
        epilogue_begin: false,
        ..row
    }
}
