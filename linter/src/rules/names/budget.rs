//! Keeps time linear where a file makes many names share one long string or series.

use std::cell::Cell;

use gimli::SectionId;

use crate::file_context::FileContext;
use crate::gaps;

/// Bytes that may still be read. Once they are spent, the rest is not judged.
pub struct Budget(Cell<usize>);

impl Budget {
    /// For tables of this size. Real ones spend a few bytes for each of theirs.
    pub fn new(size: usize) -> Self {
        Self(Cell::new(size.saturating_mul(64).saturating_add(16 << 20)))
    }

    pub fn spend(&self, bytes: usize) {
        self.0.set(self.0.get().saturating_sub(bytes));
    }

    /// Records that the rest of the table was not judged, if that is so.
    pub fn note_gap(&self, file: &FileContext<'_, '_>, section: SectionId) {
        if self.is_spent() {
            let why = "its names share so many strings or entries that it is past dwlint's limit";
            file.gaps.add(gaps::at(file.units, None, (section, 0), why));
        }
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
