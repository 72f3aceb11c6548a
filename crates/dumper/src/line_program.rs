//! Runs a line number program (§6.2.5), and writes it as opcodes or as rows.

use opdwarf_dwarf::tables::operands::{Decoded, Instructions};
use opdwarf_vocabulary::{Kind, Language, Opcode};

use crate::expressions::Context;
use crate::line_header::LineHeader;
use crate::model::Dumper;
use crate::names::is_padded;
use crate::parse::Address;
use crate::paths::path_value;
use crate::yaml::{self, Mapping, Yaml};

/// §6.2.2
#[derive(Clone, Default)]
struct Row {
    address: Address,
    op_index: u64,
    file: i128,
    line: u32,
    column: u32,
    is_stmt: bool,
    basic_block: bool,
    prologue_end: bool,
    epilogue_begin: bool,
    end_sequence: bool,
    isa: u32,
    discriminator: u32,
    /// The opcodes before it that rows cannot express.
    others: Vec<String>,
}

/// One opcode.
struct Step {
    items: Vec<String>,
    /// Rows say all that it does.
    is_standard: bool,
    row: Option<Row>,
}

struct Machine<'m, 'd> {
    dumper: &'m Dumper<'d>,
    header: &'m LineHeader<'m>,
    cursor: Instructions<'m>,
    row: Row,
}

impl<'m, 'd> Machine<'m, 'd> {
    fn new(dumper: &'m Dumper<'d>, header: &'m LineHeader<'m>) -> Self {
        let cursor = dumper
            .input
            .cursor(header.section, header.program.clone(), header.encoding);
        Self {
            dumper,
            header,
            cursor,
            row: first_row(header),
        }
    }

    fn advance(&mut self, operations: u64) {
        let (max_ops, slot) = (
            u128::from(self.header.max_ops.max(1)),
            u128::from(self.row.op_index) + u128::from(operations),
        );
        self.move_by(((slot / max_ops) as u64).wrapping_mul(self.header.min_inst_length.into()));
        self.row.op_index = (slot % max_ops) as u64;
    }

    fn move_by(&mut self, bytes: u64) {
        self.row.address.1 = self.row.address.1.wrapping_add(bytes)
            & u64::MAX >> (64 - 8 * self.header.encoding.address_size);
        self.row.op_index = 0;
    }

    fn append(&mut self) -> Option<Row> {
        let kept = Row {
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
            discriminator: 0,
            ..self.row.clone()
        };
        let next = if self.row.end_sequence {
            first_row(self.header)
        } else {
            kept
        };
        Some(std::mem::replace(&mut self.row, next))
    }

    /// None for an opcode that is not the standard's. Otherwise whether it appends a row.
    fn execute(&mut self, opcode: &Decoded<'_>) -> Option<bool> {
        let operand = opcode.operands.first().map_or(0, |operand| operand.value);
        match &*opcode.operation.name {
            "copy" => return Some(true),
            "advance_pc" => self.advance(operand as u64),
            "advance_line" => self.row.line = self.row.line.wrapping_add(operand as u32),
            "set_file" => self.row.file = operand,
            "set_column" => self.row.column = operand as u32,
            "negate_stmt" => self.row.is_stmt ^= true,
            "set_basic_block" => self.row.basic_block = true,
            "const_add_pc" => self.advance(
                (255 - self.header.opcode_base)
                    .checked_div(self.header.line_range)
                    .unwrap_or(0)
                    .into(),
            ),
            "fixed_advance_pc" => self.move_by(operand as u64),
            "set_prologue_end" => self.row.prologue_end = true,
            "set_epilogue_begin" => self.row.epilogue_begin = true,
            "set_isa" => self.row.isa = operand as u32,
            "end_sequence" => self.row.end_sequence = true,
            "set_address" => {
                (self.row.address, self.row.op_index) = (
                    self.dumper
                        .input
                        .address(self.header.section, &opcode.operands[0]),
                    0,
                )
            }
            "set_discriminator" => self.row.discriminator = operand as u32,
            _ => return None,
        }
        Some(self.row.end_sequence)
    }

    /// Moves past a standard or extended opcode. None if it has to stay as bytes.
    fn decode(&mut self, code: u8) -> Option<Decoded<'m>> {
        let operations = self.dumper.options.vocabulary.operations(Language::Line);
        let Some(&count) = usize::from(code)
            .checked_sub(1)
            .and_then(|index| self.header.opcode_lengths.get(index))
        else {
            let decoded = self.cursor.next_extended(operations);
            self.cursor
                .skip(if decoded.is_none() { usize::MAX } else { 0 });
            return decoded?.ok();
        };
        let known = operations
            .get(Opcode::Byte(code))
            .filter(|operation| operation.operands.len() == usize::from(count));
        let decoded =
            known.and_then(|operation| self.cursor.decode(operation, 1, &operation.operands).ok());
        if decoded.is_none() {
            self.cursor.skip(1);
            let is_whole = (0..count).all(|_| self.cursor.operand(Kind::Uleb128).is_some());
            self.cursor.skip(if is_whole { 0 } else { usize::MAX });
        }
        decoded
    }
}

impl Iterator for Machine<'_, '_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let (&code, start, header) = (
            self.cursor.rest().first()?,
            self.cursor.offset(),
            self.header,
        );
        if let Some(adjusted) = code.checked_sub(header.opcode_base) {
            self.cursor.skip(1);
            let Some(operations) = adjusted.checked_div(header.line_range) else {
                return Some(Step {
                    items: vec![format!("u8 {code}")],
                    is_standard: true,
                    row: self.append(),
                });
            };
            let lines = header.line_base + i128::from(adjusted % header.line_range);
            self.advance(operations.into());
            self.row.line = self.row.line.wrapping_add(lines as u32);
            return Some(Step {
                items: vec![format!("special {operations} {lines}")],
                is_standard: true,
                row: self.append(),
            });
        }
        let decoded = self.decode(code);
        let place = start..self.cursor.offset();
        let appends = decoded.as_ref().and_then(|opcode| self.execute(opcode));
        // An extended opcode's length may be padded, which only bytes can show.
        let mut rest =
            self.dumper
                .input
                .cursor(header.section, start + 1..place.end, header.encoding);
        let has_padded_length = code == 0
            && rest
                .operand(Kind::Uleb128)
                .is_some_and(|length| is_padded(&length));
        let items = match decoded {
            Some(opcode) if !has_padded_length => self.dumper.instruction(
                &opcode,
                Context::outside_units(header.section, header.encoding),
            ),
            _ => self.dumper.data(header.section, place),
        };
        Some(Step {
            items,
            is_standard: appends.is_some(),
            row: if appends == Some(true) {
                self.append()
            } else {
                None
            },
        })
    }
}

fn first_row(header: &LineHeader<'_>) -> Row {
    Row {
        file: 1,
        line: 1,
        is_stmt: header.default_is_stmt,
        ..Row::default()
    }
}

impl Dumper<'_> {
    /// Each that appends a row has the row as its comment.
    pub fn opcodes(&self, header: &LineHeader<'_>) -> Vec<Yaml> {
        let mut all = Vec::new();
        for Step { mut items, row, .. } in Machine::new(self, header) {
            let last = row.and_then(|row| {
                let slot = if row.op_index > 0 {
                    format!(" op {}", row.op_index)
                } else {
                    String::new()
                };
                let at = if row.end_sequence {
                    String::new()
                } else {
                    format!(" {}:{}", header.name_for_comment(row.file), row.line)
                };
                Some(Yaml::commented(
                    &items.pop()?,
                    format!("{}{slot}{at}", self.address(&row.address)),
                ))
            });
            all.extend(items.into_iter().map(Yaml::from).chain(last));
        }
        all
    }

    pub fn all_rows(&self, header: &LineHeader<'_>, body: &mut Mapping) {
        let (mut all, mut is_open) = (Vec::new(), false);
        for step in Machine::new(self, header) {
            all.extend(
                step.items
                    .into_iter()
                    .filter(|_| !step.is_standard)
                    .map(Yaml::from),
            );
            if let Some(row) = step.row {
                all.push(self.row(&row, header.exact_name(row.file), header));
                is_open = !row.end_sequence;
            }
        }
        body.put_some("rows", all);
        body.put_if(is_open, "terminator", false);
    }

    /// A sequence for each stretch of code.
    pub fn rows_of(&self, header: &LineHeader<'_>, code: &[(Address, u64)]) -> Vec<Yaml> {
        let mut others = Vec::new();
        let rows = Machine::new(self, header).filter_map(|step| {
            others.extend(step.items.into_iter().filter(|_| !step.is_standard));
            step.row.map(|row| Row {
                others: std::mem::take(&mut others),
                ..row
            })
        });
        let rows: Vec<Row> = rows.collect();
        let mut all = Vec::new();
        for (start, size) in code.iter().filter(|(_, size)| *size > 0) {
            let end = start.plus(*size);
            let covering = rows.split_inclusive(|row| row.end_sequence).filter(|rows| {
                let (first, last) = (&rows[0].address, &rows[rows.len() - 1].address);
                first <= start && start < last && last.0 == start.0
            });
            // Folded and discarded functions overlap, so take the sequence that ends nearest.
            let Some(rows) =
                covering.min_by_key(|rows| rows[rows.len() - 1].address.1.abs_diff(end.1))
            else {
                continue;
            };
            // Every view of the first address counts.
            let first = rows
                .iter()
                .position(|row| row.address >= *start)
                .unwrap_or(0);
            let first = first - usize::from(first > 0 && rows[first].address != *start);
            let kept = rows[first..]
                .iter()
                .take_while(|row| !row.end_sequence && row.address < end);
            let kept = kept.map(|row| Row {
                address: row.address.clone().max(start.clone()),
                ..row.clone()
            });
            for row in kept {
                all.extend(row.others.iter().cloned().map(Yaml::from));
                all.push(self.row(&row, header.full_path(row.file), header));
            }
            all.push(
                Mapping::default()
                    .with("address", yaml::number(self.address(&end)))
                    .with("end_sequence", true)
                    .into(),
            );
        }
        all
    }

    fn row(&self, row: &Row, path: Option<Vec<u8>>, header: &LineHeader<'_>) -> Yaml {
        let mut out = Mapping::default().with("address", yaml::number(self.address(&row.address)));
        out.put_if(row.op_index > 0, "op_index", row.op_index);
        let simple = path
            .as_deref()
            .and_then(|path| str::from_utf8(path).ok())
            .filter(|path| !path.is_empty() && !path.contains(':'));
        match (simple, row.column) {
            (Some(path), 0) => out.put("at", format!("{path}:{}", row.line)),
            (Some(path), column) => out.put("at", format!("{path}:{}:{column}", row.line)),
            (None, column) => {
                let file = path.as_deref().map_or(row.file.into(), path_value);
                out = out
                    .with("file", file)
                    .with("line", u64::from(row.line))
                    .with("column", u64::from(column));
            }
        }
        out.put_if(
            row.is_stmt != header.default_is_stmt,
            "is_stmt",
            row.is_stmt,
        );
        out.put_if(row.basic_block, "basic_block", true);
        out.put_if(row.prologue_end, "prologue_end", true);
        out.put_if(row.epilogue_begin, "epilogue_begin", true);
        out.put_if(row.isa != 0, "isa", u64::from(row.isa));
        out.put_if(
            row.discriminator != 0,
            "discriminator",
            u64::from(row.discriminator),
        );
        out.put_if(row.end_sequence, "end_sequence", true);
        out.into()
    }
}
