//! Chooses the opcodes that reach each row (§6.2.5).

use std::collections::HashMap;

use gimli::constants::*;
use opdwarf_vocabulary::Opcode;

use crate::assembly::{Fragment, Number, Shape};
use crate::dwarf::{LineStep, LineTable, Row};

/// The `line_range` that GCC and LLVM use.
const USUAL_LINE_RANGE: i128 = 14;
const USUAL_OPCODE_BASE: u8 = 13;
/// The largest `line_range` that is tried. With a larger one, a special opcode could hardly reach the next bundle.
const MAX_TUNED_RANGE: u8 = 40;

/// The header fields that decide the meaning of special opcodes (§6.2.4).
#[derive(Clone, Copy)]
pub struct Parameters {
    pub opcode_base: u8,
    pub line_base: i8,
    pub line_range: u8,
}

impl Parameters {
    pub fn new(table: &LineTable) -> Self {
        let standard = table.program.iter().filter_map(|step| match step {
            LineStep::Opcode(opcode) => match opcode.operation.opcode {
                Opcode::Byte(code) => Some(code.saturating_add(1)),
                _ => None,
            },
            LineStep::Row(_) => None,
        });
        let stated = table
            .standard_opcode_lengths
            .as_ref()
            .map(|lengths| (lengths.len() + 1).min(255) as u8);
        let opcode_base = table
            .opcode_base
            .or(stated)
            .unwrap_or_else(|| standard.fold(USUAL_OPCODE_BASE, u8::max));
        let line_range = table.line_range.unwrap_or_else(|| {
            // A smaller range lets special opcodes advance further.
            let specials = 256 - i128::from(opcode_base);
            let steps = table.program.windows(2).filter_map(|pair| match pair {
                [LineStep::Row(from), LineStep::Row(to)]
                    if table.is_portable && !from.end_sequence && !to.end_sequence =>
                {
                    operation_advance(table, from, to)
                }
                _ => None,
            });
            let longest = steps
                .filter(|&advance| advance < specials)
                .max()
                .unwrap_or(0);
            (specials / (longest + 1)).min(USUAL_LINE_RANGE) as u8
        });
        let line_base = table
            .line_base
            .unwrap_or(-(i128::from(line_range) * 5 / USUAL_LINE_RANGE) as i8);
        let usual = Self {
            opcode_base,
            line_base,
            line_range,
        };
        let is_free = table.line_base.is_none() && table.line_range.is_none();
        if table.is_tuned && is_free {
            usual.tuned(table)
        } else {
            usual
        }
    }

    /// The `line_base` and `line_range` that give the shortest line program. A tie keeps the current values.
    fn tuned(self, table: &LineTable) -> Self {
        let mut steps = HashMap::<(i128, i128), usize>::new();
        for pair in table.program.windows(2) {
            if let [LineStep::Row(from), LineStep::Row(to)] = pair
                && !from.end_sequence
                && !to.end_sequence
                && let Some(advance) = operation_advance(table, from, to)
            {
                // Larger advances cost about the same with every candidate, so they are counted together.
                let lines = i128::from(to.line) - i128::from(from.line);
                *steps
                    .entry((advance.min(256), lines.clamp(-65, 65)))
                    .or_default() += 1;
            }
        }
        let candidates = (1..=MAX_TUNED_RANGE).flat_map(|line_range| {
            (0..line_range).map(move |below| Self {
                line_base: -(below as i8),
                line_range,
                ..self
            })
        });
        let size = |candidate: &Self| -> usize {
            steps
                .iter()
                .map(|(&(advance, lines), count)| count * candidate.extra_bytes(advance, lines))
                .sum()
        };
        [self]
            .into_iter()
            .chain(candidates)
            .min_by_key(size)
            .unwrap_or(self)
    }

    /// How many bytes `Rows::append` writes for these advances before the special opcode.
    fn extra_bytes(self, advance: i128, lines: i128) -> usize {
        let (for_line, lines) = match self.special(0, lines) {
            Some(_) => (0, lines),
            None => (1 + Shape::Sleb128.size(lines), 0),
        };
        let for_address = if self.special(advance, lines).is_some() {
            0
        } else if self.special(advance - self.const_add(), lines).is_some() {
            1
        } else {
            1 + Shape::Uleb128.size(advance)
        };
        usize::from(for_line + for_address)
    }

    /// The operations that `DW_LNS_const_add_pc` advances by.
    fn const_add(self) -> i128 {
        (255 - self.opcode_base)
            .checked_div(self.line_range)
            .unwrap_or(0)
            .into()
    }

    /// The special opcode for these advances, if there is one (§6.2.5.1).
    pub fn special(self, operations: i128, lines: i128) -> Option<u8> {
        let (line_part, line_range) = (
            lines - i128::from(self.line_base),
            i128::from(self.line_range),
        );
        let code = line_part + line_range * operations + i128::from(self.opcode_base);
        u8::try_from(code)
            .ok()
            .filter(|&code| code > 0 && operations >= 0 && (0..line_range).contains(&line_part))
    }
}

/// The operation advance (§6.2.5.1) from one row to another. None if no advance reaches the second row.
fn operation_advance(table: &LineTable, from: &Row, to: &Row) -> Option<i128> {
    let (bytes, unit) = (
        to.address.distance_from(&from.address)?,
        i128::from(table.min_inst_length),
    );
    if bytes.checked_rem(unit)? != 0 {
        return None;
    }
    let bundles = bytes / unit;
    let advance =
        bundles * i128::from(table.max_ops) + i128::from(to.op_index) - i128::from(from.op_index);
    (advance >= 0 && advance <= u64::MAX.into() && table.max_ops > 0).then_some(advance)
}

pub struct Rows<'t> {
    table: &'t LineTable,
    parameters: Parameters,
    pub out: Fragment,
    /// A standard opcode that was needed, and that `opcode_base` leaves out.
    pub missing: Option<DwLns>,
    /// The sequence's last row, and its file.
    previous: Option<(&'t Row, u64)>,
}

impl<'t> Rows<'t> {
    pub fn new(table: &'t LineTable, parameters: Parameters, out: Fragment) -> Self {
        Self {
            table,
            parameters,
            out,
            missing: None,
            previous: None,
        }
    }

    pub fn append(&mut self, row: &'t Row, file: u64) {
        let (previous, previous_file) = self.previous.unzip();
        if previous.is_none() {
            self.set_address(row.address);
        }
        if file != previous_file.unwrap_or(1) {
            self.standard(DW_LNS_set_file).uleb128(file);
        }
        if row.column != previous.map_or(0, |previous| previous.column) {
            self.standard(DW_LNS_set_column).uleb128(row.column);
        }
        self.set_flags(previous, row);

        let mut lines = i128::from(row.line) - previous.map_or(1, |previous| previous.line.into());
        if lines != 0 && (row.end_sequence || self.parameters.special(0, lines).is_none()) {
            self.standard(DW_LNS_advance_line)
                .number(Number::new(lines), Shape::Sleb128, "");
            lines = 0;
        }
        let reaches = |parameters: Parameters, advance: i128| {
            !row.end_sequence && parameters.special(advance, lines).is_some()
        };
        let mut advance = match previous
            .map(|previous| (previous, operation_advance(self.table, previous, row)))
        {
            None => row.op_index.into(),
            Some((_, Some(advance)))
                if !self.table.is_portable || advance == 0 || reaches(self.parameters, advance) =>
            {
                advance
            }
            Some((previous, advance)) => {
                self.jump(previous, row, advance.is_some());
                row.op_index.into()
            }
        };
        if advance > 0 && !reaches(self.parameters, advance) {
            let const_add = self.parameters.const_add();
            if !self.table.is_portable
                && const_add > 0
                && reaches(self.parameters, advance - const_add)
            {
                self.standard(DW_LNS_const_add_pc);
                advance -= const_add;
            } else {
                self.standard(DW_LNS_advance_pc)
                    .uleb128(Number::new(advance));
                advance = 0;
            }
        }
        match self.parameters.special(advance, lines) {
            _ if row.end_sequence => _ = self.extended(DW_LNE_end_sequence, 0),
            Some(code) => self
                .out
                .comment(format_args!(
                    "special: {advance} operations on, to line {}",
                    row.line
                ))
                .u8(code),
            None => _ = self.standard(DW_LNS_copy),
        }
        self.previous = (!row.end_sequence).then_some((row, file));
    }

    fn set_flags(&mut self, previous: Option<&Row>, row: &Row) {
        let (before, flags) = (previous.map(|row| row.flags).unwrap_or_default(), row.flags);
        let default = self.table.default_is_stmt;
        for (is_needed, opcode) in [
            (
                flags.is_stmt.unwrap_or(default) != before.is_stmt.unwrap_or(default),
                DW_LNS_negate_stmt,
            ),
            (flags.basic_block, DW_LNS_set_basic_block),
            (flags.prologue_end, DW_LNS_set_prologue_end),
            (flags.epilogue_begin, DW_LNS_set_epilogue_begin),
        ] {
            if is_needed {
                self.standard(opcode);
            }
        }
        if flags.isa != before.isa {
            self.standard(DW_LNS_set_isa).uleb128(flags.isa);
        }
        if flags.discriminator != 0 {
            let size = Shape::Uleb128.size(flags.discriminator.into());
            self.extended(DW_LNE_set_discriminator, size)
                .uleb128(flags.discriminator);
        }
    }

    /// Moves to slot 0 of another bundle by its address.
    fn jump(&mut self, from: &Row, to: &Row, is_ahead: bool) {
        match to
            .address
            .distance_from(&from.address)
            .and_then(|bytes| u16::try_from(bytes).ok())
        {
            Some(bytes) if is_ahead => {
                self.standard(DW_LNS_fixed_advance_pc)
                    .number(bytes, Shape::Unsigned(2), "")
            }
            _ => self.set_address(to.address),
        }
    }

    fn set_address(&mut self, address: Number) {
        let size = self.table.encoding.address_size;
        self.extended(DW_LNE_set_address, size)
            .number(address, Shape::Data(size), "an address");
    }

    fn standard(&mut self, opcode: DwLns) -> &mut Fragment {
        if opcode.0 >= self.parameters.opcode_base {
            self.missing = Some(opcode);
        }
        self.out.comment(opcode).u8(opcode.0);
        &mut self.out
    }

    fn extended(&mut self, opcode: DwLne, operands_size: u8) -> &mut Fragment {
        self.out
            .comment(opcode)
            .write(&[0, 1 + operands_size, opcode.0]);
        &mut self.out
    }
}
