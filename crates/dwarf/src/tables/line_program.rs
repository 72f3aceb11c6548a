//! Runs a line number program, one opcode at a time (§6.2.5).

use std::hint::select_unpredictable;
use std::ops::Range;

use gimli::constants::*;

use super::line_header::{LineHeader, PathEntry};
use crate::cursor::{Cursor, address_mask};
use crate::damage::DecodeError;

/// The state machine's registers (§6.2.2).
#[derive(Clone, Copy, Debug, Default)]
#[allow(
    missing_docs,
    reason = "each field is the standard's register of that name"
)]
pub struct Registers {
    pub address: u64,
    pub op_index: u8,
    pub file: u64,
    /// Signed, since a program may take it below 0. LLVM and elfutils count modulo 2^32.
    pub line: i64,
    pub column: u64,
    pub is_stmt: bool,
    pub basic_block: bool,
    pub end_sequence: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
    pub isa: u64,
    pub discriminator: u64,
    /// GNU's view register is 0 (`spec/view-masks.md`, §6.2.5.4).
    pub restarts_views: bool,
}

/// What kind of opcode was executed. Its effect is in the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOpcode {
    /// A special opcode, with the two advances that it stands for (§6.2.5.1).
    Special {
        /// How many operations it advances by.
        operations: u8,
        /// What it adds to the line.
        lines: i16,
    },
    /// A standard opcode (§6.2.5.2). Of an unknown one, the header gives the number of operands.
    Standard(DwLns),
    /// An extended opcode (§6.2.5.3). [`LineProgram::extended`] has its operands.
    Extended(DwLne),
    /// An extended opcode of length 0, which assemblers write to align a table's end.
    Padding,
}

/// One opcode that has been executed.
#[derive(Clone, Debug)]
pub struct ExecutedOpcode {
    /// The opcode's bytes in the section, with its operands.
    pub place: Range<usize>,
    /// Which opcode it is.
    pub opcode: LineOpcode,
    /// Whether the registers now make a row.
    pub appends_row: bool,
}

/// The operands of an extended opcode.
#[derive(Clone, Debug, Default)]
pub struct ExtendedOperands<'a> {
    /// The bytes after the opcode that its length covers.
    pub place: Range<usize>,
    /// How many bytes the standard's operands take. None if they are cut short or the opcode is unknown.
    pub needed: Option<usize>,
    /// The file that a `DW_LNE_define_file` adds (DWARF 4 §6.2.5.3).
    pub defined_file: Option<PathEntry<'a>>,
}

/// The state machine, at some opcode of one program.
pub struct LineProgram<'h, 'a> {
    /// The registers after the last opcode. Those that a row resets keep their values until the next.
    pub registers: Registers,
    /// The operands of the last extended opcode.
    pub extended: ExtendedOperands<'a>,
    header: &'h LineHeader<'a>,
    cursor: Cursor<'a>,
    has_appended_row: bool,
    address_mask: u64,
    /// A byte times this, shifted right by 16, is that byte divided by `line_range`. It is 0 if that is.
    line_range_inverse: u32,
}

impl<'h, 'a> LineProgram<'h, 'a> {
    /// The machine in its initial state, before the first opcode.
    pub fn new(header: &'h LineHeader<'a>) -> Self {
        Self {
            registers: initial_registers(header),
            extended: ExtendedOperands::default(),
            header,
            cursor: Cursor::new(header.section, header.program.clone()),
            has_appended_row: false,
            address_mask: address_mask(header.encoding.address_size),
            line_range_inverse: inverse(header.line_range),
        }
    }

    /// The machine with these registers, before the opcode at `offset`.
    #[inline]
    pub fn resume(header: &'h LineHeader<'a>, registers: Registers, offset: usize) -> Self {
        Self {
            registers,
            cursor: Cursor::new(header.section, offset..header.program.end),
            ..Self::new(header)
        }
    }

    /// The offset of the next opcode.
    #[inline]
    pub fn offset(&self) -> usize {
        self.cursor.offset()
    }

    /// Executes the next opcode. None at the end of the table. After an error, `offset` is that of
    /// the opcode that does not decode.
    #[inline(always)]
    pub fn step(&mut self) -> Result<Option<ExecutedOpcode>, DecodeError> {
        let (start, mut cursor) = (self.cursor.offset(), self.cursor);
        let Ok(code) = cursor.read_u8() else {
            return Ok(None);
        };
        if self.has_appended_row {
            self.reset_after_row();
        }
        let (opcode, appends_row) =
            if let Some(adjusted) = code.checked_sub(self.header.opcode_base) {
                (self.execute_special(adjusted), true)
            } else if code != 0 {
                self.execute_standard(DwLns(code), &mut cursor)?;
                (LineOpcode::Standard(DwLns(code)), code == DW_LNS_copy.0)
            } else {
                let length = cursor.read_uleb128()?;
                let opcode = self.execute_extended(cursor.split(length)?)?;
                (opcode, self.registers.end_sequence)
            };
        self.cursor.move_to(cursor.offset());
        self.has_appended_row = appends_row;
        Ok(Some(ExecutedOpcode {
            place: start..cursor.offset(),
            opcode,
            appends_row,
        }))
    }

    /// Executes whichever of `DW_LNS_set_column`, `DW_LNS_negate_stmt` and `DW_LNS_advance_line` come
    /// next in that order, if their operands are short. Assemblers put these before most rows, in no
    /// pattern that a processor could predict, so this has no branch on any of them.
    #[inline(always)]
    pub fn step_over_settings(&mut self) {
        let Some(&bytes) = self.cursor.rest().first_chunk() else {
            return;
        };
        // The end of a sequence is yet to reset the registers, and a low base makes these special opcodes.
        if self.registers.end_sequence || self.header.opcode_base <= DW_LNS_negate_stmt.0 {
            return;
        }
        let (word, registers) = (u64::from_le_bytes(bytes), &mut self.registers);

        let [opcode, column, ..] = bytes;
        let sets_column = (opcode == DW_LNS_set_column.0) & (column < 0x80);
        registers.column = select_unpredictable(sets_column, column.into(), registers.column);
        let mut size = 2 * usize::from(sets_column);

        let negates = (word >> (8 * size)) as u8 == DW_LNS_negate_stmt.0;
        registers.is_stmt ^= negates;
        size += usize::from(negates);

        let [opcode, low, high, ..] = (word >> (8 * size)).to_le_bytes();
        let advances = (opcode == DW_LNS_advance_line.0) & (low & high < 0x80);
        let operand_size = 1 + usize::from(low >> 7);
        let unused_bits = 64 - 7 * operand_size;
        let lines = (i64::from(low & 0x7f) | i64::from(high) << 7) << unused_bits >> unused_bits;
        registers.line = registers.line.wrapping_add(lines * i64::from(advances));
        size += (1 + operand_size) * usize::from(advances);

        self.cursor.move_to(self.cursor.offset() + size);
    }

    #[inline(always)]
    fn reset_after_row(&mut self) {
        let registers = &mut self.registers;
        if registers.end_sequence {
            *registers = initial_registers(self.header);
            return;
        }
        (registers.basic_block, registers.restarts_views) = (false, false);
        (registers.prologue_end, registers.epilogue_begin) = (false, false);
        registers.discriminator = 0;
    }

    /// §6.2.5.1. With a `line_range` of 0 the opcode means nothing, and advances neither register.
    #[inline(always)]
    fn execute_special(&mut self, adjusted: u8) -> LineOpcode {
        let LineHeader {
            line_base,
            line_range,
            ..
        } = *self.header;
        let operations = divided(adjusted, self.line_range_inverse);
        let lines = match line_range {
            0 => 0,
            _ => i16::from(line_base) + i16::from(adjusted - operations * line_range),
        };
        self.registers.line = self.registers.line.wrapping_add(lines.into());
        self.advance(operations.into());
        LineOpcode::Special { operations, lines }
    }

    /// §6.2.5.2
    #[inline(always)]
    fn execute_standard(
        &mut self,
        opcode: DwLns,
        cursor: &mut Cursor<'a>,
    ) -> Result<(), DecodeError> {
        let (registers, header) = (&mut self.registers, self.header);
        let stated_operands = || header.standard_opcode_lengths[usize::from(opcode.0) - 1];
        // DWARF 2 leaves the opcodes from 10 on to vendors, though most mean those of DWARF 3.
        let is_standard = |operands| header.encoding.version > 2 || stated_operands() == operands;
        match opcode {
            DW_LNS_copy => {}
            DW_LNS_advance_pc => self.advance(cursor.read_uleb128()?),
            DW_LNS_advance_line => {
                registers.line = registers.line.wrapping_add(cursor.read_sleb128()?)
            }
            DW_LNS_set_file => registers.file = cursor.read_uleb128()?,
            DW_LNS_set_column => registers.column = cursor.read_uleb128()?,
            DW_LNS_negate_stmt => registers.is_stmt ^= true,
            DW_LNS_set_basic_block => registers.basic_block = true,
            DW_LNS_const_add_pc => {
                let operations = (255 - header.opcode_base).checked_div(header.line_range);
                self.advance(operations.unwrap_or(0).into());
            }
            DW_LNS_fixed_advance_pc => {
                let address = registers.address.wrapping_add(cursor.read_u16()?.into());
                self.move_to(address, 0);
            }
            DW_LNS_set_prologue_end if is_standard(0) => registers.prologue_end = true,
            DW_LNS_set_epilogue_begin if is_standard(0) => registers.epilogue_begin = true,
            DW_LNS_set_isa if is_standard(1) => registers.isa = cursor.read_uleb128()?,
            _ => {
                for _ in 0..stated_operands() {
                    cursor.skip_leb128()?;
                }
            }
        }
        Ok(())
    }

    /// §6.2.5.3. `contents` are the bytes that the opcode's length covers.
    #[inline]
    fn execute_extended(&mut self, mut contents: Cursor<'a>) -> Result<LineOpcode, DecodeError> {
        let Ok(opcode) = contents.read_u8().map(DwLne) else {
            return Ok(LineOpcode::Padding);
        };
        let place = contents.offset()..contents.end();
        let mut defined_file = None;
        let needed = match opcode {
            DW_LNE_end_sequence => {
                self.registers.end_sequence = true;
                Some(0)
            }
            DW_LNE_set_address => {
                // Consumers trust the opcode's length over the header's address size.
                let address = contents.read_unsigned(place.len().try_into().unwrap_or(u8::MAX))?;
                self.registers.restarts_views = true;
                self.move_to(address, 0);
                Some(self.header.encoding.address_size.into())
            }
            DW_LNE_set_discriminator => contents.read_uleb128().ok().map(|discriminator| {
                self.registers.discriminator = discriminator;
                contents.offset() - place.start
            }),
            DW_LNE_define_file => {
                defined_file = self.header.read_defined_file(&mut contents).ok();
                defined_file.as_ref().map(|file| file.place.len())
            }
            _ => None,
        };
        self.extended = ExtendedOperands {
            place,
            needed,
            defined_file,
        };
        Ok(LineOpcode::Extended(opcode))
    }

    /// Advances the operation pointer (§6.2.5.1).
    #[inline(always)]
    fn advance(&mut self, operations: u64) {
        let max_ops = u64::from(self.header.maximum_operations_per_instruction);
        let (bundles, op_index) = if max_ops <= 1 {
            (operations, 0)
        } else {
            let slot = u64::from(self.registers.op_index) + operations % max_ops;
            (operations / max_ops + slot / max_ops, slot % max_ops)
        };
        let bytes = bundles.wrapping_mul(self.header.minimum_instruction_length.into());
        self.registers.restarts_views |= bytes != 0;
        self.move_to(self.registers.address.wrapping_add(bytes), op_index as u8);
    }

    #[inline(always)]
    fn move_to(&mut self, address: u64, op_index: u8) {
        self.registers.address = address & self.address_mask;
        self.registers.op_index = op_index;
    }
}

/// What [`divided`] needs to divide by `divisor`. A division would be the slowest step of a special opcode.
fn inverse(divisor: u8) -> u32 {
    (1_u32 << 16)
        .checked_div(divisor.into())
        .map_or(0, |quotient| quotient + 1)
}

#[inline(always)]
fn divided(byte: u8, inverse: u32) -> u8 {
    ((u32::from(byte) * inverse) >> 16) as u8
}

/// §6.2.2, table 6.4
fn initial_registers(header: &LineHeader<'_>) -> Registers {
    Registers {
        file: 1,
        line: 1,
        is_stmt: header.default_is_stmt != 0,
        restarts_views: true,
        ..Registers::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cursor::Slice;

    fn rows(program: &[u8], opcode_base: u8, is_quick: bool) -> Vec<(usize, i64, u64, bool)> {
        let mut header = vec![1, 1, 0xfb, 14, opcode_base];
        header.extend(&[0, 1, 1, 1, 1, 0, 0, 0, 1][..usize::from(opcode_base) - 1]);
        header.extend([0, 0]);
        let length = |size: usize| (size as u32).to_le_bytes();
        let (total, own) = (
            length(6 + header.len() + program.len()),
            length(header.len()),
        );
        let table = [&total[..], &[3, 0], &own, &header, program].concat();
        let section = Slice::new(&table, gimli::RunTimeEndian::Little);
        let header = LineHeader::read(section, 0, 4, None).unwrap();
        let (mut machine, mut rows) = (LineProgram::new(&header), Vec::new());
        loop {
            if is_quick {
                machine.step_over_settings();
            }
            let Ok(Some(executed)) = machine.step() else {
                return rows;
            };
            let Registers {
                line,
                column,
                is_stmt,
                ..
            } = machine.registers;
            rows.extend(executed.appends_row.then_some((
                executed.place.end,
                line,
                column,
                is_stmt,
            )));
        }
    }

    #[test]
    fn stepping_over_settings_gives_the_same_rows() {
        #[rustfmt::skip]
        let opcodes: [&[u8]; 11] = [
            &[5, 6], &[5, 0x83, 1], &[6], &[3, 0x3f], &[3, 0x7b], &[3, 0x85, 0x3f], &[3, 0x80, 0x40],
            &[3, 0x81, 0x80, 0x7f], &[1], &[0xf0], &[0, 1, 1],
        ];
        for choice in 0..11_usize.pow(4) {
            let chosen = (0..4).map(|place| opcodes[choice / 11_usize.pow(place) % 11]);
            let program = [&chosen.collect::<Vec<_>>().concat()[..], &[1; 8]].concat();
            for opcode_base in [4, 10] {
                assert_eq!(
                    rows(&program, opcode_base, true),
                    rows(&program, opcode_base, false)
                );
            }
        }
    }

    #[test]
    fn multiplying_by_the_inverse_divides_every_byte() {
        for (byte, divisor) in
            (0..=u8::MAX).flat_map(|byte| (0..=u8::MAX).map(move |divisor| (byte, divisor)))
        {
            assert_eq!(
                divided(byte, inverse(divisor)),
                byte.checked_div(divisor).unwrap_or(0)
            );
        }
    }
}
