//! A finding, and the evidence that its excerpt shows.

use std::borrow::Cow;
use std::sync::Arc;

use gimli::{DwAt, SectionId, UnitOffset};
use opdwarf_dwarf::meaning::{Declaration, Die, Position, Row, SectionPlace, Unit, Units};

use crate::rule::{Rule, Severity};

/// One fault. Its text holds names from the file, unescaped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: &'static Rule,
    /// The severity, after the caller's levels are applied.
    pub severity: Severity,
    /// The section that holds the fault, such as `.debug_info`.
    pub section: &'static str,
    /// The offset of the faulty DIE, opcode or entry in `section`.
    pub offset: u64,
    /// The innermost function that it concerns, inlined or not.
    pub function: Option<String>,
    /// The place in the source.
    pub source: Option<Source>,
    /// What is wrong, for people.
    pub message: String,
    /// The `.dwo` or `.dwp` file that `section` is in. None for the file that was opened.
    pub companion: Option<std::path::PathBuf>,
    /// The `DW_AT_name` of the unit that it concerns.
    pub unit: Option<Arc<str>>,
    /// That unit's `DW_AT_producer`.
    pub producer: Option<Arc<str>>,
    /// The name of the variable, type or other thing that it concerns. Rebuilds do not change it.
    pub subject: Option<String>,
    pub(crate) evidence: Vec<Evidence>,
    /// The faulty table or entry, where several DIEs or units can share it.
    pub(crate) cause: Option<(SectionId, usize, u64)>,
    /// The file that holds the evidence, as an index for `parts::get`.
    pub(crate) part: usize,
}

/// A place in a source file. Line 0 and column 0 mean unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The file's path, relative to the compilation directory if it lies under it.
    pub file: String,
    /// The compilation directory of the unit that names the file. It may itself be relative.
    pub directory: Option<String>,
    /// The line, from 1.
    pub line: u64,
    /// The column, from 1.
    pub column: u64,
}

impl Source {
    /// `unit` is the one whose file table gave the position.
    pub(crate) fn new(unit: &Unit<'_>, Position { file, line, column }: Position) -> Option<Self> {
        let file = file?.to_string();
        let unit = unit.skeleton().unwrap_or(unit);
        // From DWARF 5 on, the line table's first directory repeats `DW_AT_comp_dir` (§6.2.4).
        let in_line_table = || unit.directory(0);
        let directory = unit.comp_dir.or_else(in_line_table);
        Some(Self {
            file,
            directory: directory.map(|path| String::from_utf8_lossy(path).into_owned()),
            line,
            column,
        })
    }

    pub(crate) fn declared(declaration: &Declaration<'_, '_>) -> Option<Self> {
        Self::new(declaration.declaring_unit()?, declaration.position())
    }
}

/// What an excerpt shows. It is decoded only on request, since most findings are never shown whole.
#[derive(Clone, Debug)]
pub(crate) enum Evidence {
    Die {
        is_supplementary: bool,
        unit: usize,
        offset: UnitOffset,
        mark: Option<Mark>,
    },
    Row(Row, Option<String>),
    Text {
        offset: usize,
        text: String,
        label: Option<String>,
    },
}

/// The attributes to underline, and the label for the underline. If the DIE has none of them, its tag
/// is underlined.
pub(crate) type Mark = (Cow<'static, [DwAt]>, String);

impl Finding {
    pub(crate) fn new(rule: &'static Rule, place: SectionPlace<'_>, message: String) -> Self {
        Self {
            rule,
            severity: rule.severity,
            section: place.section,
            offset: place.offset as u64,
            function: None,
            source: None,
            message,
            companion: place.companion.map(Into::into),
            unit: None,
            producer: None,
            subject: None,
            evidence: Vec::new(),
            cause: None,
            part: 0,
        }
    }

    /// Names the shared table or entry that is at fault, so that it is reported only for its first
    /// user. `detail` tells apart several faults at one offset.
    pub(crate) fn caused_by(
        &mut self,
        section: SectionId,
        offset: usize,
        detail: u64,
    ) -> &mut Self {
        self.cause = Some((section, offset, detail));
        self
    }

    /// Calls `caused_by` for the abbreviation table of the unit with this index.
    pub(crate) fn caused_by_abbreviations(
        &mut self,
        units: &Units<'_>,
        unit: usize,
        detail: u64,
    ) -> &mut Self {
        let table = units
            .header(unit)
            .map_or(0, |header| header.debug_abbrev_offset);
        let place = units.place(Some(unit), SectionId::DebugAbbrev, table);
        self.caused_by(SectionId::DebugAbbrev, place.offset, detail)
    }

    pub(crate) fn graded(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// Sets the subject, by which baselines match findings. A finding at a DIE already has that DIE's
    /// name.
    pub(crate) fn about(&mut self, subject: impl Into<String>) -> &mut Self {
        self.subject = Some(subject.into());
        self
    }

    fn show_die(&mut self, die: Die<'_, '_>, mark: Option<Mark>) -> &mut Self {
        let (is_supplementary, unit, offset) =
            (die.unit.is_supplementary(), die.unit.index, die.offset);
        self.evidence.push(Evidence::Die {
            is_supplementary,
            unit,
            offset,
            mark,
        });
        self
    }

    /// Shows a DIE by its tag and name alone.
    pub(crate) fn mention(&mut self, die: Die<'_, '_>) -> &mut Self {
        self.show_die(die, None)
    }

    /// Shows a DIE whole, with the first of `attributes` that it has underlined.
    pub(crate) fn underline(
        &mut self,
        die: Die<'_, '_>,
        attributes: impl Into<Cow<'static, [DwAt]>>,
        label: impl Into<String>,
    ) -> &mut Self {
        self.show_die(die, Some((attributes.into(), label.into())))
    }

    /// Shows an entry of a table in the rule's own words, underlined if it has a label.
    pub(crate) fn show(
        &mut self,
        offset: usize,
        text: impl Into<String>,
        label: Option<&str>,
    ) -> &mut Self {
        let (text, label) = (text.into(), label.map(str::to_owned));
        self.evidence.push(Evidence::Text {
            offset,
            text,
            label,
        });
        self
    }

    pub(crate) fn show_row(&mut self, row: &Row, label: Option<&str>) -> &mut Self {
        self.evidence
            .push(Evidence::Row(*row, label.map(str::to_owned)));
        self
    }
}
