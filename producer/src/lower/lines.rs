//! Chooses a unit's rows, and the opcodes that reach them (DWARF 5 §6.2.5).

use gimli::LineEncoding;

use super::address;
use super::files::Files;
use crate::Encoding;
use crate::dwarf::LineOpcode;
use crate::program::{Code, Op, Position, Program};

const MAX_ADJUSTED_OPCODE: u64 = 255 - LineOpcode::OPCODE_BASE as u64;
/// What GCC and LLVM use.
const USUAL_LINE_RANGE: u64 = 14;

#[derive(Clone, Copy)]
struct Row<'p> {
    offset: u64,
    op_index: u8,
    at: &'p Position,
}

/// One sequence a function, so that a linker can drop or move each alone.
pub fn lower(
    program: &Program,
    max_ops: u8,
    code: &[(usize, &Code)],
    files: &mut Files,
) -> (LineEncoding, Vec<LineOpcode>) {
    let mut writer = Writer {
        header: LineEncoding {
            minimum_instruction_length: program.target.min_inst_length,
            maximum_operations_per_instruction: max_ops,
            ..LineEncoding::default()
        },
        is_portable: program.encoding == Encoding::Portable && max_ops > 1,
        opcodes: Vec::new(),
    };
    let every_op = program.encoding == Encoding::Portable;
    let sequences: Vec<_> = code
        .iter()
        .map(|(_, code)| rows(code, max_ops, every_op))
        .collect();
    writer.fit_line_range(&sequences);
    for (&(symbol, code), rows) in code.iter().zip(&sequences) {
        writer.sequence(symbol, rows, code.size, files);
    }
    (writer.header, writer.opcodes)
}

/// A row for every operation, or only those that rule 7 of `spec/op-masks.md` needs.
fn rows(code: &Code, max_ops: u8, every_op: bool) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    let mut previous: Option<&Op> = None;
    let mut follows_shared_bundle = false;
    for bundle in &code.bundles {
        let ops = &bundle.ops[..bundle.ops.len().min(max_ops.into())];
        let is_shared = ops.iter().any(|op| *op != ops[0]);
        for (op_index, op) in (0..max_ops).zip(ops) {
            let marks_bound = op_index == 0 && (is_shared || follows_shared_bundle);
            if every_op || marks_bound || previous != Some(op) {
                rows.push(Row {
                    offset: bundle.offset,
                    op_index,
                    at: &op.at,
                });
            }
            previous = Some(op);
        }
        follows_shared_bundle = is_shared;
    }
    rows
}

struct Writer {
    header: LineEncoding,
    /// Avoids `advance_pc` and `const_add_pc`, which several readers get wrong with `op_index`.
    is_portable: bool,
    opcodes: Vec<LineOpcode>,
}

impl Writer {
    /// §6.2.5.1
    fn operation_advance(&self, from: &Row<'_>, to: &Row<'_>) -> u64 {
        let bundles = (to.offset - from.offset) / u64::from(self.header.minimum_instruction_length);
        let max_ops = u64::from(self.header.maximum_operations_per_instruction);
        bundles * max_ops + u64::from(to.op_index) - u64::from(from.op_index)
    }

    /// A smaller `line_range` lets special opcodes advance further.
    fn fit_line_range(&mut self, sequences: &[Vec<Row<'_>>]) {
        let steps = sequences.iter().flat_map(|rows| rows.windows(2));
        let longest = steps
            .map(|pair| self.operation_advance(&pair[0], &pair[1]))
            .filter(|&advance| self.is_portable && advance <= MAX_ADJUSTED_OPCODE)
            .max();
        let line_range =
            ((MAX_ADJUSTED_OPCODE + 1) / (longest.unwrap_or(0) + 1)).min(USUAL_LINE_RANGE);
        self.header.line_range = line_range as u8;
        self.header.line_base = -((line_range * 5 / USUAL_LINE_RANGE) as i8);
    }

    fn sequence(&mut self, symbol: usize, rows: &[Row<'_>], size: u64, files: &mut Files) {
        self.opcodes
            .push(LineOpcode::SetAddress(address(symbol, 0)));
        let (mut file, mut line, mut column) = (1, 1, 0);
        let mut previous = rows[0];
        for row in rows {
            let row_file = files.index(&row.at.file);
            if row_file != file {
                self.opcodes.push(LineOpcode::SetFile(row_file));
            }
            if row.at.column != column {
                self.opcodes
                    .push(LineOpcode::SetColumn(row.at.column.into()));
            }
            self.append_row(
                symbol,
                &previous,
                row,
                i64::from(row.at.line) - i64::from(line),
            );
            (file, line, column, previous) = (row_file, row.at.line, row.at.column, *row);
        }
        let end = Row {
            offset: size,
            op_index: 0,
            ..previous
        };
        match self.is_portable {
            true => self.jump(symbol, &previous, &end),
            false => self.opcodes.push(LineOpcode::AdvancePc(
                self.operation_advance(&previous, &end),
            )),
        }
        self.opcodes.push(LineOpcode::EndSequence);
    }

    fn append_row(&mut self, symbol: usize, from: &Row<'_>, to: &Row<'_>, mut lines: i64) {
        let (line_base, line_range) = (
            i64::from(self.header.line_base),
            u64::from(self.header.line_range),
        );
        if !(0..line_range as i64).contains(&(lines - line_base)) {
            self.opcodes.push(LineOpcode::AdvanceLine(lines));
            lines = 0;
        }
        let line_part = (lines - line_base) as u64;
        let reach = (MAX_ADJUSTED_OPCODE - line_part) / line_range;
        let const_add = MAX_ADJUSTED_OPCODE / line_range;
        let mut advance = self.operation_advance(from, to);
        if advance > reach {
            if self.is_portable {
                self.jump(symbol, from, to);
                advance = to.op_index.into();
            } else if (const_add..=const_add + reach).contains(&advance) {
                self.opcodes.push(LineOpcode::ConstAddPc);
                advance -= const_add;
            } else {
                self.opcodes.push(LineOpcode::AdvancePc(advance));
                advance = 0;
            }
        }
        self.opcodes.push(LineOpcode::Special(
            (line_part + line_range * advance) as u8,
        ));
    }

    /// Moves to slot 0 of a later bundle by its address.
    fn jump(&mut self, symbol: usize, from: &Row<'_>, to: &Row<'_>) {
        self.opcodes
            .push(match u16::try_from(to.offset - from.offset) {
                Ok(bytes) => LineOpcode::FixedAdvancePc(bytes),
                Err(_) => LineOpcode::SetAddress(address(symbol, to.offset)),
            });
    }
}
