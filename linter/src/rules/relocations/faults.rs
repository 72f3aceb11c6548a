//! The faults of an object's relocations. Those of one rule in one kind of field make one finding.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::container::raw::Relocations;

use super::audit::Audit;
use super::{
    bare_sections, relocated_pair_mismatch, relocation_overwrites_value, relocation_table_repeated,
    table_fields, unit_fields,
};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

/// The first of its kind.
pub struct Fault {
    section: SectionId,
    place: Range<usize>,
    unit: Option<usize>,
    message: String,
    count: usize,
    pub severity: Severity,
    is_in_address: bool,
}

impl Fault {
    /// Says that it leaves a wrong address, or a wrong length of code.
    pub fn spoils_addresses(&mut self) {
        self.is_in_address = true;
    }
}

/// By the names of the rule and of the kind of field.
#[derive(Default)]
pub struct Faults(BTreeMap<(&'static str, &'static str), Fault>);

impl Faults {
    pub fn add(
        &mut self,
        rule: &'static Rule,
        (section, place): (SectionId, Range<usize>),
        kind: &'static str,
        unit: Option<usize>,
        message: &dyn Fn() -> String,
    ) -> &mut Fault {
        let first = || Fault {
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

    fn in_addresses(&self, rule: &Rule) -> impl Iterator<Item = &Fault> {
        let own = self.0.iter().filter(|(key, _)| key.0 == rule.name);
        own.map(|(_, fault)| fault).filter(|it| it.is_in_address)
    }

    pub fn forget_addresses(&mut self, rule: &Rule) {
        self.0
            .retain(|key, fault| key.0 != rule.name || !fault.is_in_address);
    }

    /// Whether the rule has found a wrong address in this section.
    pub fn spoils(&self, rule: &Rule, id: SectionId) -> bool {
        self.in_addresses(rule).any(|it| it.section == id)
    }

    pub fn spoils_any(&self, rule: &Rule) -> bool {
        self.in_addresses(rule).next().is_some()
    }
}

impl FileAnalysis for Faults {
    fn new(file: &FileContext<'_, '_>) -> Self {
        // Split DWARF never meets the linker (§7.3.2.2).
        let relocations = (!file.units.is_split()).then(|| Relocations::read(file.units.elf()));
        // An object with no relocation in its debug sections means its numbers as they stand.
        let has_some = |it: &Relocations| it.sections.values().any(|it| !it.list.is_empty());
        let Some(relocations) = relocations.flatten().filter(has_some) else {
            return Self::default();
        };
        let mut audit = Audit::new(file, &relocations);
        unit_fields::visit(&mut audit);
        table_fields::visit(&mut audit);
        bare_sections::find(&mut audit);
        for (&id, relocated) in &relocations.sections {
            relocated_pair_mismatch::find(&mut audit, id);
            relocation_overwrites_value::find(&mut audit, id, relocated);
            relocation_table_repeated::find(&mut audit, id, relocated);
        }
        audit.faults
    }
}

pub fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let faults = file.analysis::<Faults>();
    for (&(_, kind), fault) in faults.0.iter().filter(|(key, _)| key.0 == rule.name) {
        let message = match fault.count {
            1 => fault.message.clone(),
            count => format!("{} ({count} in all)", fault.message),
        };
        let (bytes, start) = (file.section(fault.section).slice(), fault.place.start);
        let finding = report
            .of_unit(fault.unit, fault.section, start, message)
            .graded(fault.severity)
            .about(kind);
        if let Some(bytes) = bytes.get(fault.place.clone()).filter(|it| !it.is_empty()) {
            let text = crate::excerpt::hex(&bytes[..bytes.len().min(16)]);
            finding.show(start, text, Some("as dwlint reads it"));
        }
    }
}
