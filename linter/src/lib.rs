//! Finds what is invalid in a file's DWARF, and what will mislead a debugger or tracer.
//!
//! ```
//! use opdwarf_linter::{DebugFile, Linter, Options, Severity};
//!
//! // The variable's type points into the middle of a DIE.
//! let model = "
//! version: 1
//! target: {machine: x86-64}
//! units:
//!   - dies:
//!       - tag: compile_unit
//!         name: a.c
//!         language: C11
//!         children:
//!           - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
//!           - {tag: variable, name: x, type: int+1}
//! ";
//! let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//!
//! let file = DebugFile::from_bytes(elf)?; // or `DebugFile::open("module.ko")`
//! let findings = Linter::new(&file).check(&Options::default());
//! for finding in &findings {
//!     println!("{}[{}]: {}", finding.severity, finding.rule.name(), finding.message);
//! }
//! assert_eq!(findings[0].severity, Severity::Error);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]
// Patterns use the standard's own names.
#![allow(non_upper_case_globals)]

mod bundles;
mod cascade;
mod check;
mod code;
mod context;
mod contributions;
mod coverage;
mod engine;
mod excerpt;
mod file_context;
mod finding;
mod first_fault;
mod follow;
mod functions;
mod gaps;
mod indexed_tables;
mod levels;
mod line_opcodes;
mod lists;
mod names;
mod options;
mod overlapping_ranges;
mod ownership;
mod parameters;
mod parts;
mod proposals;
mod registry;
mod report;
mod rule;
mod rules;
mod self_inlined;
pub mod statistics;
mod string_sections;
mod table_faults;
mod targets;
mod tree;
mod unit_gaps;
mod unread_code;
mod view_ownership;

use opdwarf_dwarf::meaning::Units;

pub use engine::Checked;
pub use excerpt::ExcerptLine;
pub use finding::{Finding, Source};
pub use levels::{Level, Selector, UnknownName};
pub use opdwarf_reader::DebugFile;
pub use opdwarf_tracers::{Tracer, UnknownTracer};
pub use opdwarf_vocabulary::{InvalidMachine, MachineDescription, read_machine};
pub use opdwarf_vocabulary::{InvalidProposal, Vocabulary};
pub use options::Options;
pub use rule::{Group, Rule, Severity};
pub use unread_code::UnreadCode;

/// Checks one file.
pub struct Linter<'a> {
    units: Units<'a>,
    vocabulary: Option<Vocabulary>,
}

impl<'a> Linter<'a> {
    /// Lists the file's units.
    pub fn new(file: &'a DebugFile) -> Self {
        // The tables of names are built once, and another core can do that meanwhile.
        rayon::spawn(|| drop(Vocabulary::default()));
        let units = Units::new(file);
        Self {
            units,
            vocabulary: None,
        }
    }

    /// Also names and checks what the vocabulary's proposals declare.
    #[must_use]
    pub fn with_vocabulary(mut self, vocabulary: &Vocabulary) -> Self {
        self.units = Units::with_extensions(self.units.file, Some(vocabulary.extensions()));
        self.vocabulary = Some(vocabulary.clone());
        self
    }

    /// Checks the file. The findings come unit by unit, followed by those in other tables, in an order
    /// that does not depend on the number of threads. With [`Options::tracers`], findings about wrong
    /// values come first.
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        self.check_with_gaps(options).findings
    }

    /// Checks the file as [`Linter::check`] does, and also lists what could not be checked: a split or
    /// supplementary file that is missing or stale, a unit that does not decode, or DWARF that is past
    /// a limit.
    pub fn check_with_gaps(&self, options: &Options) -> Checked {
        engine::check(&self.units, options, self.vocabulary.as_ref())
    }

    /// Whether the file defines or inlines a function whose name, as findings give it, is wanted.
    pub fn has_function(&self, is_wanted: impl Fn(&str) -> bool + Sync) -> bool {
        functions::any(&self.units, &is_wanted)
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
