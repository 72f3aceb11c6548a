//! The parts of a line table that the survey compares.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub address: u64,
    /// None where the reader does not show it.
    pub op_index: Option<u64>,
    /// None at the end of a sequence, where not every reader shows a line.
    pub line: Option<u64>,
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.address)?;
        if let Some(op_index) = self.op_index {
            write!(f, "[{op_index}]")?;
        }
        match self.line {
            Some(line) => write!(f, " line {line}"),
            None => write!(f, " end"),
        }
    }
}

/// What a reader shows of a line table.
#[derive(Debug)]
pub enum Reading {
    Rows(Vec<Row>),
    /// Each address that it was asked for, with the line that it gave.
    Lookups(Vec<(u64, Option<u64>)>),
}

pub fn hex(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        // C's `%#x` writes zero without the prefix.
        None => text.parse().ok().filter(|&value| value == 0),
    }
}

/// Reads `0x1000[2]`, or `0x1000` as slot 0.
pub fn operation_pointer(text: &str) -> Option<(u64, u64)> {
    let (address, op_index) = text.split_once('[').unwrap_or((text, "0]"));
    Some((hex(address)?, op_index.strip_suffix(']')?.parse().ok()?))
}
