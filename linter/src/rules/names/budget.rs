//! Keeps time linear where a file makes many names share one long string or series.

use std::cell::Cell;

use gimli::SectionId;

use crate::file_context::FileContext;
use crate::gaps;

/// How many more bytes may be read. Once none are left, the rest of the table is not checked.
pub struct WorkBudget(Cell<usize>);

impl WorkBudget {
    /// The budget for tables of this size. Real tables need only a few times their size.
    pub fn new(size: usize) -> Self {
        Self(Cell::new(size.saturating_mul(64).saturating_add(16 << 20)))
    }

    pub fn spend(&self, bytes: usize) {
        self.0.set(self.0.get().saturating_sub(bytes));
    }

    /// If the budget is spent, records that the rest of the section was not checked.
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
