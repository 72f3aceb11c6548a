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

mod bundles;
mod context;
mod excerpt;
mod finding;
mod names;
mod ownership;
mod parameters;
mod proposals;
mod rule;
mod rules;
mod self_inlined;
mod view_ownership;

use std::collections::HashSet;

use opdwarf_reader::internal::Units;
use rayon::prelude::*;

pub use excerpt::ExcerptLine;
pub use finding::{Finding, Source};
pub use opdwarf_reader::DebugFile;
pub use opdwarf_vocabulary::{InvalidProposal, Vocabulary};
pub use rule::{Rule, Severity};

use context::Context;
use finding::Report;
use proposals::Proposals;

/// What to report.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Turns on every rule. Without it, notes are left out.
    pub all: bool,
}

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

    /// The findings, unit by unit and then by offset, whatever the number of threads.
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        if let Some(damage) = self.units.unapplied_relocation() {
            return vec![Finding::from_damage(
                &rules::unapplied_relocation::RULE,
                damage,
            )];
        }
        let vocabulary = self.vocabulary.as_ref();
        let proposals = vocabulary.map(|vocabulary| Proposals::new(&self.units, vocabulary));
        let units = (0..self.units.count()).into_par_iter();
        let mut findings: Vec<Finding> = units
            .flat_map_iter(|index| self.check_unit(index, options, proposals.as_ref()))
            .collect();
        // Units can share a line table or an abbreviation table, and so its faults.
        let mut seen = HashSet::new();
        findings.retain(|finding| {
            finding.section == gimli::SectionId::DebugInfo.name()
                || seen.insert((finding.rule.name, finding.section, finding.offset))
        });
        findings
    }

    fn check_unit(
        &self,
        index: usize,
        options: &Options,
        proposals: Option<&Proposals<'_, 'a>>,
    ) -> Vec<Finding> {
        let unit = match self.units.open(index) {
            Ok(unit) => unit,
            Err(damage) => {
                return vec![Finding::from_damage(
                    &rules::unreadable_dwarf::RULE,
                    &damage,
                )];
            }
        };
        let context = Context::new(&self.units, &unit, options, proposals);
        let mut findings = Vec::new();
        for rule in Rule::all() {
            if let Some(check) = rule.check {
                check(&context, &mut Report::new(rule, &context, &mut findings));
            }
        }
        findings.retain(|finding| options.all || finding.severity != Severity::Note);
        findings.sort_by_key(|finding| (finding.section, finding.offset));
        findings
    }

    /// The DIEs and rows involved in one of this file's findings, as text for people.
    pub fn excerpt(&self, finding: &Finding) -> Vec<ExcerptLine> {
        excerpt::lines(&self.units, self.vocabulary.as_ref(), &finding.evidence)
    }
}
