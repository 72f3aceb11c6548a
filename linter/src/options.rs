//! Which findings a caller wants, and how bad each is to them.

use crate::rule::{Rule, Severity};

/// What to report.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Turns on every rule. Without it, notes are left out.
    pub all: bool,
}

impl Options {
    /// What a finding of this rule and severity is reported as. None if it is left out.
    pub(crate) fn severity(&self, _rule: &Rule, found: Severity) -> Option<Severity> {
        (self.all || found != Severity::Note).then_some(found)
    }

    /// Called from any thread as each unit is finished, with its size and that of all units.
    pub(crate) fn advance(&self, _bytes: usize, _total: usize) {}
}
