//! Runs each installed DWARF reader on the conformance kit's line tables, and compares the rows.

mod case;
mod parse;
mod process;
mod readers;
mod report;
mod row;
mod verdict;

pub use case::{Case, cases};
pub use readers::{Reader, readers};
pub use report::{detail, table};
pub use row::{Reading, Row};
pub use verdict::{Verdict, judge};

use crate::Result;

/// What one reader made of one case.
pub struct Cell<'a> {
    pub case: &'a Case,
    pub reader: &'a Reader,
    pub verdict: Verdict,
    pub reading: Option<Reading>,
    /// The command and all that it printed.
    pub transcript: String,
}

/// A cell for each reader, case by case.
pub fn measure<'a>(cases: &'a [Case], readers: &'a [Reader]) -> Result<Vec<Cell<'a>>> {
    let directory = tempfile::tempdir()?;
    let mut cells = Vec::new();
    for case in cases {
        std::fs::write(directory.path().join(readers::FILE), &case.elf)?;
        for reader in readers {
            let (verdict, reading, transcript) = match reader.run(case, directory.path()) {
                None => (Verdict::NotInstalled, None, String::new()),
                Some((Err(why), transcript)) => (Verdict::Failed(why), None, transcript),
                Some((Ok(reading), transcript)) => {
                    (judge(&case.expected, &reading), Some(reading), transcript)
                }
            };
            cells.push(Cell {
                case,
                reader,
                verdict,
                reading,
                transcript,
            });
        }
    }
    Ok(cells)
}
