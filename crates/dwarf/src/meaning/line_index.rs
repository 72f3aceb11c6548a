//! Finds single rows of a line table without storing the table (§6.2).
//!
//! One pass over the program saves a row after every few dozen bytes. A search starts the state
//! machine again from the nearest saved row.

use std::ops::Range;

use super::rows::{Continuity, ResumePoint, Row, RowReader, sequence_range};
use super::scopes::{FunctionsAtZero, Scopes};
use super::unit::Unit;
use crate::damage::Damage;
use crate::intervals::Intervals;

/// A search executes at most this many bytes of opcodes.
const CHECKPOINT_BYTES: usize = 64;

/// A saved row, from which the program can be resumed.
struct Checkpoint {
    row: Row,
    resume_point: ResumePoint,
    /// How many more rows the sequence has before its next checkpoint.
    following_rows: u32,
    /// The saved row's discriminator, for which a [`Row`] has no room.
    discriminator: u32,
}

impl Checkpoint {
    /// The saved row, and the rows after it up to the sequence's next checkpoint.
    #[inline]
    fn rows(&self, unit: &Unit<'_>) -> impl Iterator<Item = Row> {
        let resume = |header| RowReader::resume(unit, header, &self.row, self.resume_point);
        let mut reader = unit.line_header().ok().flatten().map(resume);
        let following = (0..self.following_rows).map_while(
            #[inline(always)]
            move |_| Some(reader.as_mut()?.next_row(|_, _| {}).ok()??.0),
        );
        std::iter::once(self.row).chain(following)
    }
}

struct IndexedSequence {
    addresses: Range<u64>,
    /// Its part of `LineIndex::checkpoints`, which starts with its first row.
    checkpoints: Range<usize>,
}

/// The sequences of a unit's line table, with the same indexes as in [`LineTable`](super::LineTable).
pub struct LineIndex {
    checkpoints: Vec<Checkpoint>,
    sequences: Vec<IndexedSequence>,
    by_address: Intervals<usize>,
    /// What ended the program early, if anything did.
    pub damage: Option<Damage>,
}

impl LineIndex {
    /// Runs the unit's line program, and indexes the rows that come before any damage.
    pub fn new(unit: &Unit<'_>, scopes: &Scopes<'_>) -> Self {
        let mut index = Self {
            checkpoints: Vec::new(),
            sequences: Vec::new(),
            by_address: Intervals::new([]),
            damage: None,
        };
        index.damage = index.read_rows(unit).err();
        index.checkpoints.shrink_to_fit();
        let at_zero = FunctionsAtZero::new(scopes);
        (index.sequences).retain(|sequence| !at_zero.is_dropped(sequence.addresses.clone()));
        let ranges = index
            .sequences
            .iter()
            .map(|sequence| sequence.addresses.clone());
        index.by_address = Intervals::new(ranges.zip(0..));
        index
    }

    fn read_rows(&mut self, unit: &Unit<'_>) -> Result<(), Damage> {
        let Some(mut reader) = RowReader::new(unit)? else {
            return Ok(());
        };
        while let Some((row, continuity)) = reader.next_row(|_, _| {})? {
            let (count, resume_point) = (self.checkpoints.len(), reader.resume_point());
            let continues = continuity == Continuity::SameSequence;
            match self.checkpoints.last_mut() {
                Some(last)
                    if continues
                        && resume_point.offset - last.resume_point.offset <= CHECKPOINT_BYTES =>
                {
                    last.following_rows += 1;
                }
                _ => self.checkpoints.push(Checkpoint {
                    row,
                    resume_point,
                    following_rows: 0,
                    discriminator: reader.discriminator(),
                }),
            }
            let addresses = sequence_range(row.address, row.operation_pointer());
            match self.sequences.last_mut() {
                Some(sequence) if continues => {
                    sequence.addresses.end = addresses.end;
                    sequence.checkpoints.end = self.checkpoints.len();
                }
                _ => self.sequences.push(IndexedSequence {
                    addresses,
                    checkpoints: count..count + 1,
                }),
            }
        }
        Ok(())
    }

    /// The indexes of the sequences that hold an address, in order. There are several where the linker
    /// folded identical functions.
    pub fn sequences_at(&self, address: u64) -> Vec<usize> {
        self.by_address.at(address)
    }

    /// The addresses that a sequence describes.
    pub fn range(&self, sequence: usize) -> Range<u64> {
        self.sequences[sequence].addresses.clone()
    }

    /// The last row of a sequence at or before an operation pointer. `unit` is the indexed unit, or
    /// its split unit.
    pub fn row_at(&self, unit: &Unit<'_>, sequence: usize, pointer: (u64, u8)) -> Option<Row> {
        let [before, _] = self.split(unit, sequence, |row| row.operation_pointer() <= pointer);
        before
    }

    /// The discriminator (§6.2.2) of the row that [`row_at`](Self::row_at) finds.
    pub fn discriminator_at(
        &self,
        unit: &Unit<'_>,
        sequence: usize,
        pointer: (u64, u8),
    ) -> Option<u32> {
        let checkpoints = &self.checkpoints[self.sequences[sequence].checkpoints.clone()];
        let count = checkpoints.partition_point(|saved| saved.row.operation_pointer() <= pointer);
        let start = checkpoints[..count].last()?;
        let header = unit.line_header().ok()??;
        let mut reader = RowReader::resume(unit, header, &start.row, start.resume_point);
        let mut discriminator = start.discriminator;
        for _ in 0..start.following_rows {
            let (row, _) = reader.next_row(|_, _| {}).ok()??;
            if row.operation_pointer() > pointer {
                break;
            }
            discriminator = reader.discriminator();
        }
        Some(discriminator)
    }

    /// The first row of a sequence at or after an address.
    pub fn first_row_from(&self, unit: &Unit<'_>, sequence: usize, address: u64) -> Option<Row> {
        let [_, after] = self.split(unit, sequence, |row| row.address < address);
        after
    }

    /// The rows of a sequence whose addresses lie in `range`.
    pub fn rows_in(&self, unit: &Unit<'_>, sequence: usize, range: Range<u64>) -> Vec<Row> {
        let checkpoints = &self.checkpoints[self.sequences[sequence].checkpoints.clone()];
        let before = checkpoints.partition_point(|checkpoint| checkpoint.row.address < range.start);
        let checkpoints = checkpoints[before.saturating_sub(1)..].iter();
        let rows = checkpoints.flat_map(|checkpoint| checkpoint.rows(unit));
        let rows = rows.skip_while(|row| row.address < range.start);
        rows.take_while(|row| row.address < range.end).collect()
    }

    /// The last row of a sequence for which `is_before` holds, and the first for which it does not.
    fn split(
        &self,
        unit: &Unit<'_>,
        sequence: usize,
        is_before: impl Fn(&Row) -> bool,
    ) -> [Option<Row>; 2] {
        let checkpoints = &self.checkpoints[self.sequences[sequence].checkpoints.clone()];
        let count = checkpoints.partition_point(|checkpoint| is_before(&checkpoint.row));
        let next_saved = checkpoints.get(count).map(|checkpoint| checkpoint.row);
        let Some(start) = checkpoints[..count].last() else {
            return [None, next_saved];
        };
        let mut before = None;
        for row in start.rows(unit) {
            if !is_before(&row) {
                return [before, Some(row)];
            }
            before = Some(row);
        }
        [before, next_saved]
    }
}
