//! Finds what is invalid in a file's DWARF, and what will mislead a debugger or tracer.
//!
//! ```no_run
//! use opdwarf_linter::{DebugFile, Linter, Options};
//!
//! let file = DebugFile::open("module.ko")?;
//! for finding in Linter::new(&file).check(&Options::default()) {
//!     println!("{}[{}]: {}", finding.severity, finding.rule.name(), finding.message);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]
// Patterns use the standard's own names.
#![allow(non_upper_case_globals)]

mod bundles;
mod cascade;
mod context;
mod contributions;
mod coverage;
mod die_starts;
mod engine;
mod excerpt;
mod file_context;
mod finding;
mod follow;
mod levels;
mod lists;
mod names;
mod options;
mod ownership;
mod parameters;
mod parts;
mod proposals;
mod reach;
mod report;
mod rule;
mod rules;
mod self_inlined;
mod table_faults;
mod tally;
mod tree;
mod view_ownership;

use opdwarf_reader::internal::Units;

pub use excerpt::ExcerptLine;
pub use finding::{Finding, Source};
pub use levels::{Level, Selector, UnknownName};
pub use opdwarf_reader::DebugFile;
pub use opdwarf_vocabulary::{InvalidProposal, Vocabulary};
pub use options::Options;
pub use rule::{Group, Rule, Severity};

/// Checks one file.
pub struct Linter<'a> {
    units: Units<'a>,
    vocabulary: Option<Vocabulary>,
}

impl<'a> Linter<'a> {
    /// Lists the file's units.
    pub fn new(file: &'a DebugFile) -> Self {
        let units = Units::new(file);
        Self {
            units,
            vocabulary: None,
        }
    }

    /// Also names and checks what the vocabulary's proposals declare.
    #[must_use]
    pub fn with_vocabulary(mut self, vocabulary: &Vocabulary) -> Self {
        self.vocabulary = Some(vocabulary.clone());
        self
    }

    /// The findings, unit by unit and then those of other tables, whatever the number of threads.
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        engine::check(&self.units, options, self.vocabulary.as_ref())
    }

    /// The DIEs and rows involved in one of this file's findings, as text for people.
    pub fn excerpt(&self, finding: &Finding) -> Vec<ExcerptLine> {
        let known = Vocabulary::default();
        let vocabulary = self.vocabulary.as_ref().unwrap_or(&known);
        let units = parts::get(&self.units, finding.part);
        units.map_or_else(Vec::new, |units| {
            excerpt::lines(units, vocabulary, &finding.evidence)
        })
    }
}
