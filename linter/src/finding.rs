//! Findings, and how rules make them.

use std::borrow::Cow;

use gimli::{DwAt, SectionId, UnitOffset};
use opdwarf_reader::internal::{Damage, Die, Position, Row, ScopeId};

use crate::context::Context;
use crate::rule::{Rule, Severity};

/// One fault. Its text holds names from the file, unescaped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: &'static Rule,
    /// How bad it is.
    pub severity: Severity,
    /// The section that holds the fault, such as `.debug_info`.
    pub section: &'static str,
    /// The offset there of the faulty DIE, opcode or entry.
    pub offset: u64,
    /// The innermost function that it concerns, inlined or not.
    pub function: Option<String>,
    /// The place in the source.
    pub source: Option<Source>,
    /// What is wrong, for people.
    pub message: String,
    pub(crate) evidence: Vec<Evidence>,
}

/// A place in a source file. Line 0 and column 0 mean unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Relative to the compilation directory if it lies under it.
    pub file: String,
    /// The line, from 1.
    pub line: u64,
    /// The column, from 1.
    pub column: u64,
}

impl Source {
    fn new(Position { file, line, column }: Position) -> Option<Self> {
        let file = file?.to_string();
        Some(Self { file, line, column })
    }
}

/// What an excerpt shows. It is decoded only on request, since most findings are never shown whole.
#[derive(Clone, Debug)]
pub(crate) enum Evidence {
    Die {
        offset: usize,
        mark: Option<Mark>,
    },
    Row(Row, Option<String>),
    /// Of the line table.
    Bytes {
        offset: usize,
        text: String,
        label: String,
    },
}

/// The attributes to underline where a DIE has one of them, else its tag, and why.
pub(crate) type Mark = (Cow<'static, [DwAt]>, String);

impl Finding {
    fn new(rule: &'static Rule, section: SectionId, offset: usize, message: String) -> Self {
        Self {
            rule,
            severity: rule.severity,
            section: section.name(),
            offset: offset as u64,
            function: None,
            source: None,
            message,
            evidence: Vec::new(),
        }
    }

    pub(crate) fn from_damage(rule: &'static Rule, damage: &Damage) -> Self {
        Self::new(rule, damage.section, damage.offset, damage.message.clone())
    }

    /// Shows a DIE by its tag and name alone.
    pub(crate) fn mention(&mut self, die: Die<'_, '_>) -> &mut Self {
        let offset = die.section_offset();
        self.evidence.push(Evidence::Die { offset, mark: None });
        self
    }

    /// Shows a DIE whole, with the first of `attributes` that it has underlined.
    pub(crate) fn underline(
        &mut self,
        die: Die<'_, '_>,
        attributes: impl Into<Cow<'static, [DwAt]>>,
        label: impl Into<String>,
    ) -> &mut Self {
        let (offset, mark) = (
            die.section_offset(),
            Some((attributes.into(), label.into())),
        );
        self.evidence.push(Evidence::Die { offset, mark });
        self
    }

    pub(crate) fn show_row(&mut self, row: &Row, label: Option<&str>) -> &mut Self {
        self.evidence
            .push(Evidence::Row(*row, label.map(str::to_owned)));
        self
    }
}

/// Where one rule puts its findings for one unit.
pub(crate) struct Report<'r, 'a> {
    rule: &'static Rule,
    context: &'r Context<'r, 'a>,
    findings: &'r mut Vec<Finding>,
}

impl<'r, 'a> Report<'r, 'a> {
    pub fn new(
        rule: &'static Rule,
        context: &'r Context<'r, 'a>,
        findings: &'r mut Vec<Finding>,
    ) -> Self {
        Self {
            rule,
            context,
            findings,
        }
    }

    fn add(&mut self, finding: Finding) -> &mut Finding {
        let index = self.findings.len();
        self.findings.push(finding);
        &mut self.findings[index]
    }

    pub fn damage(&mut self, damage: &Damage) -> &mut Finding {
        self.add(Finding::from_damage(self.rule, damage))
    }

    pub fn scope(&mut self, id: ScopeId, message: String) -> &mut Finding {
        self.die(self.context.scopes.list[id].offset, Some(id), message)
    }

    /// A fault in a DIE, which is `scope` or lies in it.
    pub fn die(
        &mut self,
        offset: UnitOffset,
        scope: Option<ScopeId>,
        message: String,
    ) -> &mut Finding {
        let context = self.context;
        let die = context.unit.die(offset);
        let function = scope.and_then(|id| context.scopes.function(id));
        let own = (function.map(|id| context.die(id).offset) != Some(die.offset))
            .then(|| Source::new(die.declaration(context.units).position()));
        self.add(Finding {
            function: function.and_then(|id| context.declaration(id).name()),
            source: own
                .flatten()
                .or_else(|| Source::new(context.position(function?))),
            ..Finding::new(
                self.rule,
                SectionId::DebugInfo,
                die.section_offset(),
                message,
            )
        })
    }

    /// A fault in these bytes of `.debug_line`, which make no row.
    pub fn line_bytes(&mut self, offset: usize, bytes: &[u8], message: String, label: String) {
        let text = crate::excerpt::hex(bytes);
        self.add(Finding {
            evidence: vec![Evidence::Bytes {
                offset,
                text,
                label,
            }],
            ..Finding::new(self.rule, SectionId::DebugLine, offset, message)
        });
    }

    /// A fault in the opcode that moved to this row.
    pub fn row(&mut self, row: &Row, message: String) -> &mut Finding {
        let context = self.context;
        let position = Position {
            file: context.unit.path(row.file.into()),
            line: row.line.into(),
            column: row.column.into(),
        };
        self.add(Finding {
            function: context
                .subprogram_at(row.address)
                .and_then(|id| context.declaration(id).name()),
            source: Source::new(position),
            ..Finding::new(self.rule, SectionId::DebugLine, row.offset, message)
        })
    }
}
