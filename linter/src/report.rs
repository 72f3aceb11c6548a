//! The methods with which a rule reports findings.

use gimli::{DwAt, SectionId, UnitOffset};
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{Position, Row, ScopeId, SectionPlace};

use crate::context::Context;
use crate::file_context::FileContext;
use crate::finding::{Finding, Source};
use crate::first_fault::FirstFault;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

fn add(findings: &mut Vec<Finding>, finding: Finding) -> &mut Finding {
    let index = findings.len();
    findings.push(finding);
    &mut findings[index]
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

    pub fn rule(&self) -> &'static Rule {
        self.rule
    }

    /// Whether a finding of this severity would be shown.
    pub fn wants(&self, severity: Severity) -> bool {
        self.context.options.severity(self.rule, severity).is_some()
    }

    fn finding(&self, section: SectionId, offset: usize, message: String) -> Finding {
        let place = self
            .context
            .units
            .place(Some(self.context.unit.index), section, offset);
        Finding::new(self.rule, place, message)
    }

    /// Reports a fault at an offset of `Unit::section`. Each rule is reported only once for an offset.
    pub fn at(&mut self, section: SectionId, offset: usize, message: String) -> &mut Finding {
        let finding = self.finding(section, offset, message);
        let cause = finding.offset as usize;
        add(self.findings, finding).caused_by(section, cause, 0)
    }

    pub fn damage(&mut self, damage: &Damage) -> &mut Finding {
        self.at(damage.section, damage.offset, damage.message.clone())
    }

    pub fn scope(&mut self, id: ScopeId, message: String) -> &mut Finding {
        self.die(self.context.scopes.list[id].offset, Some(id), message)
    }

    /// Reports a fault in a DIE, which is `scope` or lies in it.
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
            .then(|| die.declaration(context.units));
        let source = own.as_ref().and_then(Source::declared);
        let finding = Finding {
            function: function.and_then(|id| context.declaration(id).name()),
            source: source.or_else(|| context.source(function?)),
            subject: own.and_then(|own| own.name()),
            ..self.finding(context.unit.home, die.section_offset(), message)
        };
        add(self.findings, finding)
    }

    /// Reports a fault in a DIE as a whole. The excerpt underlines its tag.
    pub fn node(
        &mut self,
        die: Node<'_, 'a>,
        message: String,
        label: impl Into<String>,
    ) -> &mut Finding {
        self.die(die.offset, die.scope(), message)
            .underline(die.die(), &[], label)
    }

    /// Reports a fault in one attribute. The excerpt underlines it in its DIE.
    pub fn attribute(
        &mut self,
        die: Node<'_, 'a>,
        name: DwAt,
        message: String,
        label: impl Into<String>,
    ) -> &mut Finding {
        self.die(die.offset, die.scope(), message)
            .underline(die.die(), vec![name], label)
    }

    /// Reports the first of these faults in an attribute of variables, with their count. Each is a
    /// clause that follows the variable's name, and its key is the variable's node in the tree.
    pub fn first_variable(&mut self, faults: &FirstFault<String, u32>, name: DwAt, label: &str) {
        let Some((id, predicate)) = faults.first() else {
            return;
        };
        let context = self.context;
        let die = context.tree.node(*id);
        let (variable, count) = (context.mention(*die), faults.in_all("variables"));
        self.attribute(die, name, format!("{variable} {predicate}{count}"), label);
    }

    /// Reports a fault in an abbreviation, at the first DIE that uses it.
    pub fn abbreviation(
        &mut self,
        die: Node<'_, 'a>,
        name: Option<DwAt>,
        message: String,
        label: impl Into<String>,
    ) -> &mut Finding {
        let units = self.context.units;
        let detail = die.abbreviation.code << 16 | u64::from(name.map_or(0, |name| name.0));
        self.die(die.offset, die.scope(), message)
            .underline(die.die(), Vec::from_iter(name), label)
            .caused_by_abbreviations(units, die.unit.index, detail)
    }

    /// Reports a fault in the entry at `offset` of a list or table that the attribute `name` refers to.
    pub fn entry(
        &mut self,
        die: Node<'_, 'a>,
        name: DwAt,
        (section, offset): (SectionId, usize),
        message: String,
        label: impl Into<String>,
    ) -> &mut Finding {
        let place = self
            .context
            .units
            .place(Some(die.unit.index), section, offset);
        let finding = self.attribute(die, name, message, label);
        (finding.section, finding.offset) = (place.section, place.offset as u64);
        finding.companion = place.companion.map(Into::into);
        finding.caused_by(section, place.offset, 0)
    }

    /// Reports a fault in bytes of `.debug_line` that append no row.
    pub fn line_bytes(&mut self, offset: usize, bytes: &[u8], message: String, label: String) {
        self.at(SectionId::DebugLine, offset, message).show(
            offset,
            crate::excerpt::hex(bytes),
            Some(&label),
        );
    }

    /// Reports a fault in the opcode that appended this row.
    pub fn row(&mut self, row: &Row, message: String) -> &mut Finding {
        let context = self.context;
        let finding = self.at(SectionId::DebugLine, row.offset, message);
        finding.function = context
            .subprogram_at(row.address)
            .and_then(|id| context.declaration(id).name());
        finding.source = Source::new(
            context.unit,
            Position {
                file: context.unit.path(row.file.into()),
                line: row.line.into(),
                column: row.column.into(),
            },
        );
        finding
    }
}

/// Where one rule puts its findings for the tables that belong to no one unit.
pub(crate) struct FileReport<'r, 'a> {
    rule: &'static Rule,
    file: &'r FileContext<'r, 'a>,
    findings: &'r mut Vec<Finding>,
}

impl<'r, 'a> FileReport<'r, 'a> {
    pub fn new(
        rule: &'static Rule,
        file: &'r FileContext<'r, 'a>,
        findings: &'r mut Vec<Finding>,
    ) -> Self {
        Self {
            rule,
            file,
            findings,
        }
    }

    /// Reports a fault at an offset of `Units::section`. Each rule is reported only once for an offset.
    pub fn at(&mut self, section: SectionId, offset: usize, message: String) -> &mut Finding {
        self.of_unit(None, section, offset, message)
    }

    /// Reports a fault in a section that a proposal declares.
    pub fn in_section(
        &mut self,
        section: &'static str,
        offset: usize,
        message: String,
    ) -> &mut Finding {
        let place = SectionPlace {
            companion: None,
            section,
            offset,
        };
        add(self.findings, Finding::new(self.rule, place, message))
    }

    /// Reports a fault as `at` does, and attributes it to the unit with this index.
    pub fn of_unit(
        &mut self,
        unit: Option<usize>,
        section: SectionId,
        offset: usize,
        message: String,
    ) -> &mut Finding {
        let place = self.file.units.place(None, section, offset);
        let finding = add(self.findings, Finding::new(self.rule, place, message));
        if let Some(Some(summary)) = unit.and_then(|index| self.file.summaries().get(index)) {
            summary.sign(finding);
        }
        finding.caused_by(section, offset, 0)
    }

    pub fn damage(&mut self, damage: &Damage) -> &mut Finding {
        self.at(damage.section, damage.offset, damage.message.clone())
    }
}
