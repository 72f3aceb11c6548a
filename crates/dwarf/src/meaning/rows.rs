//! A unit's rows, in sequences that can be searched by operation pointer.

use std::ops::Range;

use gimli::SectionId;

use super::scopes::Scopes;
use super::unit::Unit;
use crate::damage::Damage;
use crate::intervals::Intervals;
use crate::tables::line_program::{ExecutedOpcode, LineOpcode, LineProgram, Registers};

/// The registers of a row that lookups and rules need (§6.2.2).
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The address of the instruction or bundle.
    pub address: u64,
    /// The slot in a VLIW bundle.
    pub op_index: u8,
    /// The file's index, or `u32::MAX` if it is larger.
    pub file: u32,
    /// The line modulo 2^32, as LLVM and elfutils count.
    pub line: u32,
    /// The column, or `u32::MAX` if it is larger.
    pub column: u32,
    /// `IS_STMT` and `PROLOGUE_END`. In one byte they make a row a fifth smaller.
    flags: u8,
    /// The row marks the address past its sequence.
    pub end_sequence: bool,
    /// GNU's view register is 0 (`spec/view-masks.md`, §6.2.5.4).
    pub restarts_views: bool,
    /// Where in `.debug_line` the opcode lies that last moved the operation pointer.
    pub offset: usize,
}

const IS_STMT: u8 = 1;
const PROLOGUE_END: u8 = 2;

impl Row {
    #[inline(always)]
    fn new(registers: &Registers, offset: usize) -> Self {
        let saturate = |value: u64| u32::try_from(value).unwrap_or(u32::MAX);
        Self {
            address: registers.address,
            op_index: registers.op_index,
            file: saturate(registers.file),
            line: registers.line as u32,
            column: saturate(registers.column),
            flags: u8::from(registers.is_stmt) * IS_STMT
                + u8::from(registers.prologue_end) * PROLOGUE_END,
            end_sequence: registers.end_sequence,
            restarts_views: registers.restarts_views,
            offset,
        }
    }

    /// Whether the row is a recommended place for a breakpoint.
    pub fn is_stmt(&self) -> bool {
        self.flags & IS_STMT != 0
    }

    /// Whether the row is where a breakpoint on its function's entry should go.
    pub fn prologue_end(&self) -> bool {
        self.flags & PROLOGUE_END != 0
    }

    /// The address and the slot (§6.2.2).
    #[inline]
    pub fn operation_pointer(&self) -> (u64, u8) {
        (self.address, self.op_index)
    }
}

/// Rows whose operation pointers never decrease. The last marks the end.
#[derive(Clone, Copy)]
pub struct Sequence<'t>(pub &'t [Row]);

impl<'t> Sequence<'t> {
    pub fn range(self) -> Range<u64> {
        let last = self.0[self.0.len() - 1];
        // An end past slot 0 leaves that bundle's first slots inside.
        self.0[0].address..last.address.saturating_add((last.op_index > 0).into())
    }

    /// The last row at or before `(address, op_index)`.
    pub fn row_at(self, address: u64, op_index: u8) -> Option<&'t Row> {
        let wanted = (address, op_index);
        let after = self
            .0
            .partition_point(|row| row.operation_pointer() <= wanted);
        self.0[..after].last()
    }

    /// The views of an address: its rows, from the last that restarts the count.
    pub fn views_at(self, address: u64) -> &'t [Row] {
        let rows = self.rows_in(address..address.saturating_add(1));
        let rows = &rows[..rows.partition_point(|row| !row.end_sequence)];
        &rows[rows.iter().rposition(|row| row.restarts_views).unwrap_or(0)..]
    }

    /// The rows whose addresses lie in `range`.
    pub fn rows_in(self, range: Range<u64>) -> &'t [Row] {
        let rows = &self.0[self.0.partition_point(|row| row.address < range.start)..];
        &rows[..rows.partition_point(|row| row.address < range.end)]
    }
}

/// Which rows a table keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowsKept {
    /// Every row.
    All,
    /// The last of each operation pointer, which is all that `row_at` finds. GCC writes twice as many.
    Last,
}

pub struct LineTable {
    rows: Vec<Row>,
    sequences: Vec<Range<usize>>,
    index: Intervals<usize>,
    /// Each row whose operation pointer is below that of the row before it, with that row first.
    pub steps_back: Vec<[Row; 2]>,
    pub damage: Option<Damage>,
}

impl LineTable {
    /// Keeps the rows that come before any damage.
    pub fn parse(unit: &Unit<'_>, scopes: &Scopes<'_>, rows: RowsKept) -> Self {
        Self::parse_watched(unit, scopes, rows, |_, _| {})
    }

    /// The same, and shows each opcode to `watch`, so that a caller need not run the program again.
    #[inline]
    pub fn parse_watched<'a>(
        unit: &Unit<'a>,
        scopes: &Scopes<'_>,
        rows: RowsKept,
        watch: impl FnMut(&ExecutedOpcode, &LineProgram<'_, 'a>),
    ) -> Self {
        let mut table = Self {
            rows: Vec::new(),
            sequences: Vec::new(),
            index: Intervals::new([]),
            steps_back: Vec::new(),
            damage: None,
        };
        if unit.owns_line_table() {
            table.damage = table.read_rows(unit, rows, watch).err();
        }
        table.end_sequence();
        table.rows.shrink_to_fit();
        // Where address 0 is code, a dropped function's sequence is known only by that function.
        let [real, dropped] = scopes.ends_from_zero();
        let rows = &table.rows;
        table.sequences.retain(|sequence| {
            let Range { start, end } = Sequence(&rows[sequence.clone()]).range();
            let is_real = real.contains(&end) || (!real.is_empty() && !dropped.contains(&end));
            start != 0 || dropped.is_empty() || is_real
        });
        table
            .steps_back
            .retain(|[_, row]| row.address != 0 || dropped.is_empty());
        table.index = Intervals::new(table.sequences().map(Sequence::range).zip(0..));
        table
    }

    #[inline]
    fn read_rows<'a>(
        &mut self,
        unit: &Unit<'a>,
        rows: RowsKept,
        mut watch: impl FnMut(&ExecutedOpcode, &LineProgram<'_, 'a>),
    ) -> Result<(), Damage> {
        let Some(header) = unit.line_header()? else {
            return Ok(());
        };
        let mut program = LineProgram::new(header);
        // The operation pointer, and the offset of the opcode that last changed it.
        let (mut pointer, mut moved_at) = ((0, 0), header.start);
        let mut is_discarded = unit.is_discarded(0);
        loop {
            let executed = match program.step() {
                Ok(Some(executed)) => executed,
                Ok(None) => return Ok(()),
                Err(cause) => {
                    return Err(Damage::new(
                        SectionId::DebugLine,
                        program.offset(),
                        "a line opcode",
                        cause,
                    ));
                }
            };
            watch(&executed, &program);
            let registers = &program.registers;
            if (registers.address, registers.op_index) != pointer {
                (pointer, moved_at) = (
                    (registers.address, registers.op_index),
                    executed.place.start,
                );
            }
            if executed.opcode == LineOpcode::Extended(gimli::DW_LNE_set_address) {
                is_discarded = unit.is_discarded(registers.address);
            }
            if !executed.appends_row {
                continue;
            }
            if is_discarded {
                self.end_sequence();
            } else {
                self.add_row(unit, Row::new(registers, moved_at), rows);
            }
            if registers.end_sequence {
                (pointer, moved_at) = ((0, 0), executed.place.start);
                is_discarded = unit.is_discarded(0);
                self.end_sequence();
            }
        }
    }

    #[inline(always)]
    fn add_row(&mut self, unit: &Unit<'_>, mut row: Row, rows: RowsKept) {
        row.address = unit.layout().without_mode_bit(row.address);
        if let Some(&last) = self.rows[self.open_start()..].last() {
            if row.end_sequence {
                row.address = unit.range_end(last.address, row.address);
            }
            if !unit.layout().are_comparable(last.address, row.address) {
                self.end_sequence();
            } else if row.operation_pointer() < last.operation_pointer() {
                self.steps_back.push([last, row]);
                self.end_sequence();
            } else if rows == RowsKept::Last && row.operation_pointer() == last.operation_pointer()
            {
                self.rows.pop();
            }
        }
        self.rows.push(row);
    }

    /// The first row that is in no sequence yet.
    fn open_start(&self) -> usize {
        self.sequences.last().map_or(0, |rows| rows.end)
    }

    fn end_sequence(&mut self) {
        let rows = self.open_start()..self.rows.len();
        if !rows.is_empty() {
            self.sequences.push(rows);
        }
    }

    pub fn sequences(&self) -> impl Iterator<Item = Sequence<'_>> {
        (0..self.sequences.len()).map(|i| self.sequence(i))
    }

    pub fn sequence(&self, index: usize) -> Sequence<'_> {
        Sequence(&self.rows[self.sequences[index].clone()])
    }

    /// The indexes of `sequences_at`, in order. They do not depend on which rows the table keeps.
    pub fn indexes_at(&self, address: u64) -> Vec<usize> {
        self.index.at(address)
    }

    /// More than one where the linker folded identical functions.
    pub fn sequences_at(&self, address: u64) -> Vec<Sequence<'_>> {
        let found = self.index.at(address);
        found.into_iter().map(|i| self.sequence(i)).collect()
    }
}
