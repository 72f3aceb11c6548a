//! Runs a line number program (DWARF 5 §6.2.5).
//!
//! gimli's `rows()` drops what follows a backwards `set_address`, and gives no opcode's offset.

use gimli::{Reader, SectionId};

use crate::error::Damage;
use crate::file::Slice;
use crate::layout::address_mask;
use crate::line_header::LineHeader;
use crate::unit::Unit;

/// The state machine's registers that lookups need (§6.2.2).
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub address: u64,
    pub op_index: u8,
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// `IS_STMT` and `PROLOGUE_END`. In one byte they make a row a fifth smaller.
    flags: u8,
    pub end_sequence: bool,
    /// GNU's view register is 0 (`spec/view-masks.md`, §6.2.5.4).
    pub restarts_views: bool,
    /// Where in `.debug_line` the opcode lies that last moved the operation pointer.
    pub offset: usize,
}

const IS_STMT: u8 = 1;
const PROLOGUE_END: u8 = 2;

impl Row {
    pub fn is_stmt(&self) -> bool {
        self.flags & IS_STMT != 0
    }

    pub fn prologue_end(&self) -> bool {
        self.flags & PROLOGUE_END != 0
    }

    pub fn operation_pointer(&self) -> (u64, u8) {
        (self.address, self.op_index)
    }
}

pub(crate) enum Step {
    Row(Row),
    /// The rows up to the next `Row` describe code that the linker dropped.
    Discarded,
}

pub(crate) struct Machine<'u, 'a> {
    unit: &'u Unit<'a>,
    header: &'u gimli::LineProgramHeader<Slice<'a>>,
    section: Slice<'a>,
    input: Slice<'a>,
    row: Row,
    discarded: bool,
}

impl<'u, 'a> Machine<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, header: &'u LineHeader<'a>) -> Self {
        Self {
            unit,
            header: &header.raw,
            section: unit
                .skeleton()
                .unwrap_or(unit)
                .section(SectionId::DebugLine),
            input: header.raw.raw_program_buf(),
            row: initial_row(&header.raw, header.raw.offset().0),
            discarded: unit.is_discarded(0),
        }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Step>, Damage> {
        while !self.input.is_empty() {
            let offset = self.input.offset_from(self.section);
            let before = self.row.operation_pointer();
            let appends = self.execute().map_err(|error| {
                Damage::new(SectionId::DebugLine, offset, "a line opcode", error)
            })?;
            if self.row.operation_pointer() != before {
                self.row.offset = offset;
            }
            if appends {
                let step = if self.discarded {
                    Step::Discarded
                } else {
                    Step::Row(self.row)
                };
                self.row.restarts_views = false;
                self.row.flags &= !PROLOGUE_END;
                if self.row.end_sequence {
                    self.row = initial_row(self.header, offset);
                    self.discarded = self.unit.is_discarded(0);
                }
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    /// Executes one opcode, and says whether it appends a row.
    #[inline]
    fn execute(&mut self) -> gimli::Result<bool> {
        let opcode = self.input.read_u8()?;
        let (opcode_base, line_range) = (self.header.opcode_base(), self.header.line_range());
        if opcode >= opcode_base {
            // §6.2.5.1
            let adjusted = opcode - opcode_base;
            self.advance_line(
                i64::from(self.header.line_base()) + i64::from(adjusted % line_range),
            );
            self.advance((adjusted / line_range).into());
            return Ok(true);
        }
        // §6.2.5.2
        match gimli::DwLns(opcode) {
            gimli::DwLns(0) => return self.execute_extended(),
            gimli::DW_LNS_copy => return Ok(true),
            gimli::DW_LNS_advance_pc => {
                let operations = self.input.read_uleb128()?;
                self.advance(operations);
            }
            gimli::DW_LNS_advance_line => {
                let lines = self.input.read_sleb128()?;
                self.advance_line(lines);
            }
            gimli::DW_LNS_set_file => self.row.file = saturate(self.input.read_uleb128()?),
            gimli::DW_LNS_set_column => self.row.column = saturate(self.input.read_uleb128()?),
            gimli::DW_LNS_negate_stmt => self.row.flags ^= IS_STMT,
            gimli::DW_LNS_set_prologue_end => self.row.flags |= PROLOGUE_END,
            gimli::DW_LNS_const_add_pc => self.advance(((255 - opcode_base) / line_range).into()),
            gimli::DW_LNS_fixed_advance_pc => {
                let bytes = self.input.read_u16()?;
                self.move_to(self.row.address.wrapping_add(bytes.into()), 0);
            }
            _ => {
                for _ in 0..self.header.standard_opcode_lengths()[usize::from(opcode) - 1] {
                    self.input.skip_leb128()?;
                }
            }
        }
        Ok(false)
    }

    /// §6.2.5.3
    fn execute_extended(&mut self) -> gimli::Result<bool> {
        let length = self.input.read_uleb128()?;
        let mut operands = self
            .input
            .split(usize::try_from(length).unwrap_or(usize::MAX))?;
        // A length of 0 is padding, which assemblers emit to align a table's end.
        match operands.read_u8().map(gimli::DwLne) {
            Ok(gimli::DW_LNE_end_sequence) => self.row.end_sequence = true,
            Ok(gimli::DW_LNE_set_address) => {
                let size = u8::try_from(operands.len()).unwrap_or(u8::MAX);
                let address = operands.read_address(size)?;
                self.discarded = self.unit.is_discarded(address);
                self.row.restarts_views = true;
                self.move_to(address, 0);
            }
            _ => {}
        }
        Ok(self.row.end_sequence)
    }

    fn advance(&mut self, operations: u64) {
        let max_ops = u64::from(self.header.maximum_operations_per_instruction());
        let (bundles, op_index) = if max_ops == 1 {
            (operations, 0)
        } else {
            let slot = u64::from(self.row.op_index) + operations % max_ops;
            (operations / max_ops + slot / max_ops, slot % max_ops)
        };
        let bytes = bundles.wrapping_mul(self.header.minimum_instruction_length().into());
        self.row.restarts_views |= bytes != 0;
        self.move_to(self.row.address.wrapping_add(bytes), op_index as u8);
    }

    fn move_to(&mut self, address: u64, op_index: u8) {
        self.row.address = address & address_mask(self.header.address_size());
        self.row.op_index = op_index;
    }

    fn advance_line(&mut self, lines: i64) {
        // Modulo 2^32, as LLVM and elfutils count, so that a line may dip below 0 between rows.
        self.row.line = self.row.line.wrapping_add(lines as u32);
    }
}

fn initial_row(header: &gimli::LineProgramHeader<Slice<'_>>, offset: usize) -> Row {
    Row {
        address: 0,
        op_index: 0,
        file: 1,
        line: 1,
        column: 0,
        flags: if header.default_is_stmt() { IS_STMT } else { 0 },
        end_sequence: false,
        restarts_views: true,
        offset,
    }
}

fn saturate(value: u64) -> u32 {
    u32::try_from(value).unwrap_or(u32::MAX)
}
