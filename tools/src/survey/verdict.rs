//! Judges a reader by what it shows, and by nothing else.

use std::fmt;

use super::{Reading, Row};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    /// The rows at slot 0 and the ends are right, and all the others are missing.
    Drops,
    Wrong,
    /// The reader gave nothing to judge, for this reason.
    Failed(String),
    NotInstalled,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Right => "right",
            Self::Drops => "drops",
            Self::Wrong => "wrong",
            Self::Failed(_) => "failed",
            Self::NotInstalled => "not installed",
        })
    }
}

pub fn judge(expected: &[Row], reading: &Reading) -> Verdict {
    match reading {
        Reading::Rows(actual) => {
            let first_slots = expected
                .iter()
                .filter(|row| row.op_index == Some(0) || row.line.is_none());
            if are_same(expected.iter(), actual) {
                Verdict::Right
            } else if are_same(first_slots, actual) {
                Verdict::Drops
            } else {
                Verdict::Wrong
            }
        }
        Reading::Lookups(answers) => {
            let is_right = |(address, line): &_| lines_at(expected, *address).contains(line);
            if answers.iter().all(is_right) {
                Verdict::Right
            } else {
                Verdict::Wrong
            }
        }
    }
}

/// Whether the reader shows exactly the expected rows. Order is ignored, since elfutils and gdb sort their rows.
fn are_same<'a>(expected: impl Iterator<Item = &'a Row>, actual: &[Row]) -> bool {
    let mut expected: Vec<Row> = expected.map(|row| as_shown(row, actual)).collect();
    let mut actual = actual.to_vec();
    expected.sort();
    actual.sort();
    expected == actual
}

/// An expected row as this reader would show it: without op_index, if the reader never prints one.
pub fn as_shown(row: &Row, actual: &[Row]) -> Row {
    let shows_op_index = actual.iter().any(|row| row.op_index.is_some());
    let op_index = if shows_op_index { row.op_index } else { None };
    Row { op_index, ..*row }
}

fn sequences(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.split_inclusive(|row| row.line.is_none())
}

/// What a lookup is asked for: every byte of each sequence, and the one after it.
pub fn addresses(expected: &[Row]) -> Vec<u64> {
    sequences(expected)
        .flat_map(|rows| rows[0].address..=rows[rows.len() - 1].address)
        .collect()
}

/// The right answers for an address. It names no slot, so any line of its bundle will do.
pub fn lines_at(expected: &[Row], address: u64) -> Vec<Option<u64>> {
    let covers = |rows: &&[Row]| (rows[0].address..rows[rows.len() - 1].address).contains(&address);
    let Some(rows) = sequences(expected).find(covers) else {
        return vec![None];
    };
    let bundle = rows
        .iter()
        .map(|row| row.address)
        .filter(|&start| start <= address)
        .max();
    rows.iter()
        .filter(|row| Some(row.address) == bundle)
        .map(|row| row.line)
        .collect()
}
