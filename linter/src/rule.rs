//! What every rule declares.

use std::fmt;

use crate::context::Context;
use crate::finding::Report;

/// How bad a finding is. The order is from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Waste, or lost detail.
    Note,
    /// Legal or arguable, but misleads a consumer.
    Warning,
    /// Breaks the standard or the extension.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

type Check = fn(&Context<'_, '_>, &mut Report<'_, '_>);

/// One kind of fault.
#[derive(Debug)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) summary: &'static str,
    pub(crate) why: &'static str,
    pub(crate) details: &'static str,
    pub(crate) reference: &'static str,
    /// Run once a unit. None for a fault that stops the engine before it has a unit.
    pub(crate) check: Option<Check>,
}

impl Rule {
    /// Every rule, sorted by name.
    pub fn all() -> &'static [&'static Rule] {
        crate::rules::ALL
    }

    /// The rule of this name.
    pub fn named(name: &str) -> Option<&'static Rule> {
        Self::all().iter().copied().find(|rule| rule.name == name)
    }

    /// Its name, such as `inlined-into-itself`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The severity of its findings, unless its explanation names a worse case.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What it finds, in one sentence.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Why that hurts, in one sentence.
    pub fn why(&self) -> &'static str {
        self.why
    }

    /// All that there is to say about it, in paragraphs that are not wrapped.
    pub fn explanation(&self) -> String {
        let Self {
            summary,
            why,
            details,
            reference,
            ..
        } = self;
        format!("{summary} {why}\n\n{details}\n\nSee {reference}.")
    }
}
