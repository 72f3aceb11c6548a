//! The faults of an object's relocations. Those of one rule in one kind of field make one finding.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::SectionId;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

/// The first fault of one rule in one kind of field, and how many there are.
pub struct RelocationFault {
    section: SectionId,
    place: Range<usize>,
    unit: Option<usize>,
    message: String,
    count: usize,
    pub severity: Severity,
    is_in_address: bool,
}

impl RelocationFault {
    /// Notes that the fault leaves a wrong address, or a wrong length of code.
    pub fn mark_wrong_address(&mut self) {
        self.is_in_address = true;
    }
}

/// The faults so far, by the names of the rule and of the kind of field.
#[derive(Default)]
pub struct RelocationFaults(BTreeMap<(&'static str, &'static str), RelocationFault>);

impl RelocationFaults {
    pub fn add(
        &mut self,
        rule: &'static Rule,
        (section, place): (SectionId, Range<usize>),
        kind: &'static str,
        unit: Option<usize>,
        message: &dyn Fn() -> String,
    ) -> &mut RelocationFault {
        let first = || RelocationFault {
            section,
            place,
            unit,
            message: message(),
            count: 0,
            severity: rule.severity,
            is_in_address: false,
        };
        let fault = self.0.entry((rule.name, kind)).or_insert_with(first);
        fault.count += 1;
        fault
    }

    fn in_addresses(&self, rule: &Rule) -> impl Iterator<Item = &RelocationFault> {
        let own = self.0.iter().filter(|(key, _)| key.0 == rule.name);
        own.map(|(_, fault)| fault)
            .filter(|fault| fault.is_in_address)
    }

    /// Removes the rule's faults that leave a wrong address.
    pub fn forget_addresses(&mut self, rule: &Rule) {
        self.0
            .retain(|key, fault| key.0 != rule.name || !fault.is_in_address);
    }

    /// Whether the rule has found a wrong address in this section.
    pub fn has_wrong_address_in(&self, rule: &Rule, id: SectionId) -> bool {
        self.in_addresses(rule).any(|fault| fault.section == id)
    }

    pub fn has_wrong_address(&self, rule: &Rule) -> bool {
        self.in_addresses(rule).next().is_some()
    }

    /// Reports one rule's faults.
    pub fn report(&self, rule: &Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
        for (&(_, kind), fault) in self.0.iter().filter(|(key, _)| key.0 == rule.name) {
            let message = match fault.count {
                1 => fault.message.clone(),
                count => format!("{} ({count} in all)", fault.message),
            };
            let (bytes, start) = (file.section(fault.section).slice(), fault.place.start);
            let finding = report
                .of_unit(fault.unit, fault.section, start, message)
                .graded(fault.severity)
                .about(kind);
            if let Some(bytes) = bytes
                .get(fault.place.clone())
                .filter(|bytes| !bytes.is_empty())
            {
                let text = crate::excerpt::hex(&bytes[..bytes.len().min(16)]);
                finding.show(start, text, Some("as dwlint reads it"));
            }
        }
    }
}
