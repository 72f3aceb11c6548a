//! Writes a line number program as opcodes or as rows (§6.2.5).

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::tables::line_program::{ExecutedOpcode, LineOpcode, LineProgram, Registers};
use opdwarf_dwarf::tables::operands::Decoded;
use opdwarf_vocabulary::{Kind, Language, Opcode};
use opdwarf_yaml::write::{self as yaml, Mapping, Yaml, hex_bytes};

use crate::dumper::Dumper;
use crate::expressions::Context;
use crate::input::{Address, LineTable};

/// A row of the line table (§6.2.2).
#[derive(Clone)]
struct LineRow {
    /// The address register, with the base that the last `DW_LNE_set_address` gave it.
    address: Address,
    registers: Registers,
}

/// One opcode as the model writes it.
struct WrittenOpcode {
    items: Vec<String>,
    /// Its only effect is on the registers, so a model that has the rows does not need it.
    is_implied_by_rows: bool,
    /// The row that it appends.
    row: Option<LineRow>,
}

/// A row, with the items of the opcodes before it that rows do not imply.
type RowWithOpcodes = (LineRow, Vec<String>);

/// A file's path as a value. It is written as bytes where the producer would take it for an index.
pub fn path_value(path: &[u8]) -> Yaml {
    let before_size = path.split(|&byte| byte == b':').next().unwrap_or_default();
    match opdwarf_yaml::parse_integer(&String::from_utf8_lossy(before_size)) {
        Some(_) => Mapping::default().with("bytes", hex_bytes(path)).into(),
        None => yaml::text(path),
    }
}

impl<'d> Dumper<'d> {
    /// The items of `opcodes`. An opcode that appends a row has that row as its comment.
    pub fn opcodes(&self, table: &LineTable<'_>) -> Vec<Yaml> {
        let mut opcodes = Vec::new();
        for WrittenOpcode { mut items, row, .. } in self.run_program(table) {
            let commented = row.and_then(|row| {
                Some(Yaml::commented(
                    &items.pop()?,
                    self.row_comment(&row, table),
                ))
            });
            opcodes.extend(items.into_iter().map(Yaml::from).chain(commented));
        }
        opcodes
    }

    /// Adds `rows` for the whole table.
    pub fn put_rows(&self, table: &LineTable<'_>, body: &mut Mapping) {
        let (mut rows, mut is_in_sequence) = (Vec::new(), false);
        for opcode in self.run_program(table) {
            if !opcode.is_implied_by_rows {
                rows.extend(opcode.items.into_iter().map(Yaml::from));
            }
            if let Some(row) = opcode.row {
                rows.push(self.row(&row, table.unambiguous_file_name(row.registers.file), table));
                is_in_sequence = !row.registers.end_sequence;
            }
        }
        body.put_some("rows", rows);
        body.put_if(is_in_sequence, "terminator", false);
    }

    /// The items of an excerpt's `rows`: one sequence for each start and size in `code`.
    pub fn rows_of(&self, table: &LineTable<'_>, code: &[(Address, u64)]) -> Vec<Yaml> {
        let (mut rows, mut opcodes) = (Vec::new(), Vec::new());
        for opcode in self.run_program(table) {
            if !opcode.is_implied_by_rows {
                opcodes.extend(opcode.items);
            }
            if let Some(row) = opcode.row {
                rows.push((row, std::mem::take(&mut opcodes)));
            }
        }
        let mut items = Vec::new();
        for (start, size) in code.iter().filter(|(_, size)| *size > 0) {
            let end = start.plus(*size);
            let Some(covering) = rows_covering(&rows, start, &end) else {
                continue;
            };
            for (row, opcodes) in covering {
                let address = row.address.clone().max(start.clone());
                let path = table.file_path(row.registers.file);
                items.extend(opcodes.iter().cloned().map(Yaml::from));
                items.push(self.row(&LineRow { address, ..*row }, path.as_deref(), table));
            }
            let end = Mapping::default().with("address", yaml::number(self.address(&end)));
            items.push(end.with("end_sequence", true).into());
        }
        items
    }

    /// Every opcode of the table. From one that does not decode, the rest is a single run of bytes.
    fn run_program(&self, table: &LineTable<'_>) -> impl Iterator<Item = WrittenOpcode> {
        let (mut program, mut base, mut is_damaged) =
            (LineProgram::new(&table.header), None, false);
        std::iter::from_fn(move || {
            if is_damaged {
                return None;
            }
            let Ok(executed) = program.step() else {
                is_damaged = true;
                return Some(WrittenOpcode {
                    items: self.data(table.section, program.offset()..table.header.program.end),
                    is_implied_by_rows: false,
                    row: None,
                });
            };
            let (executed, registers) = (executed?, program.registers);
            if executed.opcode == LineOpcode::Extended(DW_LNE_set_address) {
                base = self
                    .input
                    .relocated(table.section, &program.extended.place, 0)
                    .0;
            }
            let row = executed.appends_row.then(|| LineRow {
                address: Address(base.clone(), registers.address),
                registers,
            });
            if registers.end_sequence {
                base = None;
            }
            let is_implied_by_rows = match executed.opcode {
                LineOpcode::Special { .. } => true,
                LineOpcode::Standard(opcode) => opcode <= DW_LNS_set_isa,
                LineOpcode::Extended(DW_LNE_define_file) | LineOpcode::Padding => false,
                LineOpcode::Extended(_) => program.extended.needed.is_some(),
            };
            Some(WrittenOpcode {
                items: self.opcode_items(&executed, table),
                is_implied_by_rows,
                row,
            })
        })
    }

    fn opcode_items(&self, executed: &ExecutedOpcode, table: &LineTable<'_>) -> Vec<String> {
        let place = executed.place.clone();
        let named = match executed.opcode {
            // With a `line_range` of 0, the advances do not say which opcode it is.
            LineOpcode::Special { .. } if table.header.line_range == 0 => {
                return vec![format!(
                    "u8 {}",
                    self.input.bytes(table.section)[place.start]
                )];
            }
            LineOpcode::Special { operations, lines } => {
                return vec![format!("special {operations} {lines}")];
            }
            LineOpcode::Standard(opcode) => {
                self.named_standard_opcode(opcode, place.clone(), table)
            }
            LineOpcode::Extended(_) => self.named_extended_opcode(place.clone(), table),
            LineOpcode::Padding => None,
        };
        match named {
            Some(opcode) => self.instruction(
                &opcode,
                Context::outside_units(table.section, table.header.encoding),
            ),
            None => self.data(table.section, place),
        }
    }

    /// The opcode as the standard or a proposal defines it, if the header agrees on its number of operands.
    fn named_standard_opcode(
        &self,
        opcode: DwLns,
        place: Range<usize>,
        table: &LineTable<'_>,
    ) -> Option<Decoded<'d>> {
        let operations = self.options.vocabulary.operations(Language::Line);
        let count = table.header.standard_opcode_lengths[usize::from(opcode.0) - 1];
        let operation = operations.get(Opcode::Byte(opcode.0))?;
        if operation.operands.len() != usize::from(count) {
            return None;
        }
        let mut cursor = self
            .input
            .cursor(table.section, place, table.header.encoding);
        cursor.decode(operation, 1, &operation.operands).ok()
    }

    /// The opcode as the standard or a proposal defines it, unless its length is padded, which only
    /// bytes can show.
    fn named_extended_opcode(
        &self,
        place: Range<usize>,
        table: &LineTable<'_>,
    ) -> Option<Decoded<'d>> {
        let cursor = |start: usize| {
            self.input
                .cursor(table.section, start..place.end, table.header.encoding)
        };
        if cursor(place.start + 1)
            .operand(Kind::Uleb128)?
            .padded_size()
            .is_some()
        {
            return None;
        }
        let operations = self.options.vocabulary.operations(Language::Line);
        cursor(place.start).next_extended(operations)?.ok()
    }

    /// `ADDRESS [op INDEX] FILE:LINE`. The end of a sequence has no file or line.
    fn row_comment(
        &self,
        LineRow { address, registers }: &LineRow,
        table: &LineTable<'_>,
    ) -> String {
        let mut comment = self.address(address);
        if registers.op_index > 0 {
            comment += &format!(" op {}", registers.op_index);
        }
        if !registers.end_sequence {
            let file = String::from_utf8_lossy(table.file_name(registers.file).unwrap_or(b"?"));
            comment += &format!(" {file}:{}", registers.line as u32);
        }
        comment
    }

    /// One item of `rows`. Without a `path`, it gives its file by index.
    fn row(
        &self,
        LineRow { address, registers }: &LineRow,
        path: Option<&[u8]>,
        table: &LineTable<'_>,
    ) -> Yaml {
        // A model's registers have 32 bits, as LLVM's and elfutils' do.
        let narrowed = |value: u64| u64::from(value as u32);
        let (line, column) = (narrowed(registers.line as u64), narrowed(registers.column));
        let (isa, discriminator) = (narrowed(registers.isa), narrowed(registers.discriminator));
        let mut row = Mapping::default().with("address", yaml::number(self.address(address)));
        row.put_if(registers.op_index > 0, "op_index", registers.op_index);
        let path_for_at = path
            .and_then(|path| str::from_utf8(path).ok())
            .filter(|path| !path.is_empty() && !path.contains(':'));
        match path_for_at {
            Some(path) if column == 0 => row.put("at", format!("{path}:{line}")),
            Some(path) => row.put("at", format!("{path}:{line}:{column}")),
            None => {
                row.put("file", path.map_or(registers.file.into(), path_value));
                row.put("line", line);
                row.put("column", column);
            }
        }
        let default_is_stmt = table.header.default_is_stmt != 0;
        row.put_if(
            registers.is_stmt != default_is_stmt,
            "is_stmt",
            registers.is_stmt,
        );
        row.put_if(registers.basic_block, "basic_block", true);
        row.put_if(registers.prologue_end, "prologue_end", true);
        row.put_if(registers.epilogue_begin, "epilogue_begin", true);
        row.put_if(isa != 0, "isa", isa);
        row.put_if(discriminator != 0, "discriminator", discriminator);
        row.put_if(registers.end_sequence, "end_sequence", true);
        row.into()
    }
}

/// The rows that describe the code from `start` to `end`. The first may lie before `start`.
fn rows_covering<'r>(
    rows: &'r [RowWithOpcodes],
    start: &Address,
    end: &Address,
) -> Option<&'r [RowWithOpcodes]> {
    let last_address = |sequence: &'r [RowWithOpcodes]| &sequence[sequence.len() - 1].0.address;
    let sequences = rows.split_inclusive(|(row, _)| row.registers.end_sequence);
    let covering = sequences.filter(|sequence| {
        let last = last_address(sequence);
        sequence[0].0.address <= *start && start < last && last.0 == start.0
    });
    // Folded and discarded functions overlap, so take the sequence that ends nearest.
    let sequence = covering.min_by_key(|sequence| last_address(sequence).1.abs_diff(end.1))?;
    // Every view of the first address counts. If it has no row, the row before it is in effect.
    let mut first = sequence.iter().position(|(row, _)| row.address >= *start)?;
    if first > 0 && sequence[first].0.address != *start {
        first -= 1;
    }
    let is_inside = |(row, _): &&RowWithOpcodes| !row.registers.end_sequence && row.address < *end;
    let count = sequence[first..].iter().take_while(is_inside).count();
    Some(&sequence[first..first + count])
}
