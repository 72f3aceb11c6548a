//! Keeps time linear where a file makes many names share one long string or series.

use std::cell::Cell;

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

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
