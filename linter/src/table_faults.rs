//! Collects the faults that one walk over an index or a macro section finds, so that each rule can
//! report its own without another walk.

use std::collections::HashMap;

use gimli::SectionId;

use crate::excerpt::hex;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

/// The most bytes of a name that a message quotes.
const MAX_QUOTED: usize = 200;
/// The number of raw bytes that an excerpt shows for an entry that does not decode.
const SHOWN_BYTES: usize = 12;

/// A name from the file, for messages.
pub fn lossy(name: &[u8]) -> String {
    let more = if name.len() > MAX_QUOTED { "..." } else { "" };
    String::from_utf8_lossy(&name[..name.len().min(MAX_QUOTED)]).into_owned() + more
}

/// One fault in a table, with the rule that reports it.
pub struct Fault {
    rule: &'static Rule,
    severity: Severity,
    offset: usize,
    message: String,
    subject: Option<String>,
    unit: Option<usize>,
    /// The entry in words, and what is wrong with it. Without this the excerpt shows bytes.
    shown: Option<Box<(String, &'static str)>>,
}

impl Fault {
    pub fn new(rule: &'static Rule, offset: usize, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity,
            offset,
            message: message.into(),
            subject: None,
            unit: None,
            shown: None,
        }
    }

    pub fn graded(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn about(self, name: &[u8]) -> Self {
        let subject = Some(lossy(name));
        Self { subject, ..self }
    }

    pub fn of_unit(self, unit: Option<usize>) -> Self {
        Self { unit, ..self }
    }

    /// Adds `base` to the fault's offset, for an offset that was relative to a table's start.
    pub fn moved(self, base: usize) -> Self {
        let offset = base + self.offset;
        Self { offset, ..self }
    }

    pub fn showing(self, text: String, label: &'static str) -> Self {
        let shown = Some(Box::new((text, label)));
        Self { shown, ..self }
    }
}

/// The faults in a section's tables. One cause tends to spoil a whole table, so each rule reports only
/// its first fault in each table, with a count of the others.
#[derive(Default)]
pub struct Faults {
    /// Each first fault, with how many more there are like it.
    list: Vec<(SectionId, Fault, usize)>,
    places: HashMap<(&'static str, Severity, SectionId, usize), usize>,
    count: usize,
}

impl Faults {
    /// Records a fault in the table that starts at the offset `table`.
    pub fn add(&mut self, section: SectionId, table: usize, fault: Fault) {
        self.count += 1;
        let key = (fault.rule.name, fault.severity, section, table);
        let place = *self.places.entry(key).or_insert(self.list.len());
        match self.list.get_mut(place) {
            Some((.., more)) => *more += 1,
            None => self.list.push((section, fault, 0)),
        }
    }

    /// The number of faults that were added, including those that are only counted.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Reports the faults that belong to `rule`.
    pub fn report(&self, rule: &Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
        let belongs_to_rule = |fault: &Fault| std::ptr::eq(fault.rule, rule);
        for (section, fault, more) in self
            .list
            .iter()
            .filter(|(_, fault, _)| belongs_to_rule(fault))
        {
            let message = match more {
                0 => fault.message.clone(),
                _ => format!("{} (and {more} more like it)", fault.message),
            };
            let finding = report.of_unit(fault.unit, *section, fault.offset, message);
            finding.graded(fault.severity);
            if let Some(subject) = &fault.subject {
                finding.about(subject);
            }
            let rest = file.section(*section).slice().get(fault.offset..);
            if let Some((text, label)) = fault.shown.as_deref() {
                finding.show(fault.offset, text, Some(label));
            } else if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
                finding.show(
                    fault.offset,
                    hex(&rest[..rest.len().min(SHOWN_BYTES)]),
                    None,
                );
            }
        }
    }
}
