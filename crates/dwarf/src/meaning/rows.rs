//! A unit's rows, in sequences that can be searched by operation pointer.

use std::ops::Range;

use gimli::SectionId;

use super::scopes::{FunctionsAtZero, Scopes};
use super::unit::Unit;
use crate::damage::Damage;
use crate::intervals::Intervals;
use crate::tables::line_header::LineHeader;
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
    /// `IS_STMT` and `PROLOGUE_END`, which share a byte to keep a row at 32 bytes.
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

/// The addresses of a sequence that starts at `start`, and whose last row has this operation pointer.
pub(super) fn sequence_range(start: u64, (address, op_index): (u64, u8)) -> Range<u64> {
    // An end past slot 0 leaves that bundle's first slots inside.
    start..address.saturating_add((op_index > 0).into())
}

/// A sequence of rows, whose operation pointers never decrease (§6.2.2). The last row marks the end.
#[derive(Clone, Copy)]
pub struct Sequence<'t>(pub &'t [Row]);

impl<'t> Sequence<'t> {
    /// The addresses that the sequence describes.
    pub fn range(self) -> Range<u64> {
        sequence_range(
            self.0[0].address,
            self.0[self.0.len() - 1].operation_pointer(),
        )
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

/// How a row relates to the row before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Continuity {
    SameSequence,
    NewSequence,
    /// Its operation pointer is lower, which §6.2.5 forbids. It starts a new sequence.
    StepsBack,
}

/// The part of the state machine that its last row does not show.
#[derive(Clone, Copy)]
pub(super) struct ResumePoint {
    /// The offset in `.debug_line` of the next opcode.
    pub offset: usize,
    /// The address register, which unlike the row's address may have a mode bit.
    address: u64,
}

/// Runs a line program, and gives its rows without those of code that the linker dropped.
pub(super) struct RowReader<'u, 'a> {
    unit: &'u Unit<'a>,
    program: LineProgram<'u, 'a>,
    /// The operation pointer, and the offset of the opcode that last changed it.
    pointer: (u64, u8),
    moved_at: usize,
    is_discarded: bool,
    /// The operation pointer of the last row, unless that row's sequence has ended.
    previous: Option<(u64, u8)>,
}

impl<'u, 'a> RowReader<'u, 'a> {
    /// Starts at the first opcode. None if the unit has no line table of its own.
    pub fn new(unit: &'u Unit<'a>) -> Result<Option<Self>, Damage> {
        if !unit.owns_line_table() {
            return Ok(None);
        }
        Ok(unit.line_header()?.map(|header| Self {
            unit,
            program: LineProgram::new(header),
            pointer: (0, 0),
            moved_at: header.start,
            is_discarded: unit.is_discarded(0),
            previous: None,
        }))
    }

    /// Continues within a sequence, from the state that an earlier reader had after giving `row`.
    #[inline]
    pub fn resume(
        unit: &'u Unit<'a>,
        header: &'u LineHeader<'a>,
        row: &Row,
        ResumePoint { offset, address }: ResumePoint,
    ) -> Self {
        let registers = Registers {
            address,
            op_index: row.op_index,
            file: row.file.into(),
            line: row.line.into(),
            column: row.column.into(),
            is_stmt: row.is_stmt(),
            ..Registers::default()
        };
        Self {
            unit,
            program: LineProgram::resume(header, registers, offset),
            pointer: (address, row.op_index),
            moved_at: row.offset,
            is_discarded: false,
            previous: Some(row.operation_pointer()),
        }
    }

    /// What [`resume`](Self::resume) needs besides the last row.
    #[inline]
    pub fn resume_point(&self) -> ResumePoint {
        ResumePoint {
            offset: self.program.offset(),
            address: self.pointer.0,
        }
    }

    /// The last row's discriminator, modulo 2^32.
    #[inline]
    pub fn discriminator(&self) -> u32 {
        self.program.registers.discriminator as u32
    }

    /// Executes opcodes up to the next row, and shows each to `watch`, except some that only set the
    /// line, the column or `is_stmt`. None at the end of the table.
    #[inline(always)]
    pub fn next_row(
        &mut self,
        mut watch: impl FnMut(&ExecutedOpcode, &LineProgram<'_, 'a>),
    ) -> Result<Option<(Row, Continuity)>, Damage> {
        loop {
            self.program.step_over_settings();
            let executed = match self.program.step() {
                Ok(Some(executed)) => executed,
                Ok(None) => return Ok(None),
                Err(cause) => {
                    let (section, offset) = (SectionId::DebugLine, self.program.offset());
                    return Err(Damage::new(section, offset, "a line opcode", cause));
                }
            };
            watch(&executed, &self.program);
            let registers = &self.program.registers;
            let pointer = (registers.address, registers.op_index);
            if pointer != self.pointer {
                (self.pointer, self.moved_at) = (pointer, executed.place.start);
            }
            if executed.opcode == LineOpcode::Extended(gimli::DW_LNE_set_address) {
                self.is_discarded = self.unit.is_discarded(registers.address);
            }
            if !executed.appends_row {
                continue;
            }
            let mut row = Row::new(registers, self.moved_at);
            row.address = self.unit.layout().without_mode_bit(row.address);
            if row.end_sequence
                && let Some((previous, _)) = self.previous
            {
                row.address = self.unit.range_end(previous, row.address);
            }
            let pointer = row.operation_pointer();
            let (is_kept, continuity) = (!self.is_discarded, self.continuity(pointer));
            self.previous = (is_kept && !row.end_sequence).then_some(pointer);
            if row.end_sequence {
                (self.pointer, self.moved_at) = ((0, 0), executed.place.start);
                self.is_discarded = self.unit.is_discarded(0);
            }
            if is_kept {
                return Ok(Some((row, continuity)));
            }
        }
    }

    #[inline(always)]
    fn continuity(&self, pointer: (u64, u8)) -> Continuity {
        match self.previous {
            Some(previous) if self.unit.layout().are_comparable(previous.0, pointer.0) => {
                if pointer < previous {
                    Continuity::StepsBack
                } else {
                    Continuity::SameSequence
                }
            }
            _ => Continuity::NewSequence,
        }
    }
}

/// All rows of a unit's line table, in sequences. [`LineIndex`](super::LineIndex) finds single rows
/// with a fraction of the memory.
pub struct LineTable {
    rows: Vec<Row>,
    /// Each sequence's part of `rows`.
    sequences: Vec<Range<usize>>,
    by_address: Intervals<usize>,
    /// Each row whose operation pointer is below that of the row before it, with that row first.
    pub steps_back: Vec<[Row; 2]>,
    /// What ended the program early, if anything did.
    pub damage: Option<Damage>,
}

impl LineTable {
    /// Runs the unit's line program, and keeps the rows that come before any damage.
    pub fn parse(unit: &Unit<'_>, scopes: &Scopes<'_>) -> Self {
        let mut table = Self::parse_watched(unit, scopes, |_, _| {});
        table.rows.shrink_to_fit();
        table
    }

    /// Like [`parse`](Self::parse), but shows the opcodes to `watch`, so that a caller need not run
    /// the program again. Some that only set the line, the column or `is_stmt` are not shown.
    #[inline]
    pub fn parse_watched<'a>(
        unit: &Unit<'a>,
        scopes: &Scopes<'_>,
        watch: impl FnMut(&ExecutedOpcode, &LineProgram<'_, 'a>),
    ) -> Self {
        let mut table = Self {
            rows: Vec::new(),
            sequences: Vec::new(),
            by_address: Intervals::new([]),
            steps_back: Vec::new(),
            damage: None,
        };
        table.damage = table.read_rows(unit, watch).err();
        table.end_sequence();
        let (at_zero, rows) = (FunctionsAtZero::new(scopes), &table.rows);
        (table.sequences).retain(|part| !at_zero.is_dropped(Sequence(&rows[part.clone()]).range()));
        if at_zero.has_dropped() {
            table.steps_back.retain(|[_, row]| row.address != 0);
        }
        table.by_address = Intervals::new(table.sequences().map(Sequence::range).zip(0..));
        table
    }

    #[inline]
    fn read_rows<'a>(
        &mut self,
        unit: &Unit<'a>,
        mut watch: impl FnMut(&ExecutedOpcode, &LineProgram<'_, 'a>),
    ) -> Result<(), Damage> {
        let Some(mut reader) = RowReader::new(unit)? else {
            return Ok(());
        };
        // Compilers spend 4 to 6 bytes on a row.
        let program = unit.line_header()?.map_or(0, |header| header.program.len());
        self.rows.reserve((program / 4).min(1 << 16));
        while let Some((row, continuity)) = reader.next_row(&mut watch)? {
            if continuity != Continuity::SameSequence {
                self.end_sequence();
            }
            if continuity == Continuity::StepsBack {
                self.steps_back.push([self.rows[self.rows.len() - 1], row]);
            }
            self.rows.push(row);
        }
        Ok(())
    }

    /// Makes a sequence of the rows that are in none yet.
    fn end_sequence(&mut self) {
        let rows = self.sequences.last().map_or(0, |rows| rows.end)..self.rows.len();
        if !rows.is_empty() {
            self.sequences.push(rows);
        }
    }

    /// The sequences, in the order of the program.
    pub fn sequences(&self) -> impl Iterator<Item = Sequence<'_>> {
        (0..self.sequences.len()).map(|index| self.sequence(index))
    }

    /// The sequence with this index in the order of the program.
    pub fn sequence(&self, index: usize) -> Sequence<'_> {
        Sequence(&self.rows[self.sequences[index].clone()])
    }

    /// The sequences that hold an address. There are several where the linker folded identical functions.
    pub fn sequences_at(&self, address: u64) -> Vec<Sequence<'_>> {
        let found = self.by_address.at(address);
        found
            .into_iter()
            .map(|index| self.sequence(index))
            .collect()
    }
}
