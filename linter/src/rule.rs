//! What every rule declares.

use std::fmt;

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

/// The rules about one part of DWARF.
#[derive(Debug)]
pub struct Group {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) rules: &'static [&'static Rule],
}

impl Group {
    /// Its name, such as `lines`. No rule has the same.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What its rules check, in a few words.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its rules, sorted by name.
    pub fn rules(&self) -> &'static [&'static Rule] {
        self.rules
    }
}

/// One kind of fault.
#[derive(Debug)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) summary: &'static str,
    pub(crate) why: &'static str,
    pub(crate) details: &'static str,
    pub(crate) reference: &'static str,
}

impl Rule {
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
}
