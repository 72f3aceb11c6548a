//! A unit's rows, in sequences that can be searched by operation pointer.

use std::ops::Range;

use crate::error::Damage;
use crate::intervals::Intervals;
use crate::line_program::{Machine, Row, Step};
use crate::scopes::Scopes;
use crate::unit::Unit;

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
pub(crate) enum Rows {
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
    pub fn parse(unit: &Unit<'_>, scopes: &Scopes<'_>) -> Self {
        Self::parse_with(unit, scopes, Rows::All)
    }

    pub(crate) fn parse_with(unit: &Unit<'_>, scopes: &Scopes<'_>, rows: Rows) -> Self {
        let mut table = Self {
            rows: Vec::new(),
            sequences: Vec::new(),
            index: Intervals::new([]),
            steps_back: Vec::new(),
            damage: None,
        };
        if unit.owns_line_table() {
            table.damage = table.read_rows(unit, rows).err();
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

    fn read_rows(&mut self, unit: &Unit<'_>, rows: Rows) -> Result<(), Damage> {
        let Some(header) = unit.line_header()? else {
            return Ok(());
        };
        let mut machine = Machine::new(unit, header);
        while let Some(step) = machine.next()? {
            let Step::Row(row) = step else {
                self.end_sequence();
                continue;
            };
            if let Some(&last) = self.rows[self.open_start()..].last() {
                if !unit.layout().are_comparable(last.address, row.address) {
                    self.end_sequence();
                } else if row.operation_pointer() < last.operation_pointer() {
                    self.steps_back.push([last, row]);
                    self.end_sequence();
                } else if rows == Rows::Last && row.operation_pointer() == last.operation_pointer()
                {
                    self.rows.pop();
                }
            }
            self.rows.push(row);
            if row.end_sequence {
                self.end_sequence();
            }
        }
        Ok(())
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

    pub(crate) fn sequence(&self, index: usize) -> Sequence<'_> {
        Sequence(&self.rows[self.sequences[index].clone()])
    }

    /// The indexes of `sequences_at`, in order. They do not depend on which rows the table keeps.
    pub(crate) fn indexes_at(&self, address: u64) -> Vec<usize> {
        self.index.at(address)
    }

    /// More than one where the linker folded identical functions.
    pub fn sequences_at(&self, address: u64) -> Vec<Sequence<'_>> {
        let found = self.index.at(address);
        found.into_iter().map(|i| self.sequence(i)).collect()
    }
}
