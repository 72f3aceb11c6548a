//! The one walk over the fields of an object's debug sections.

use opdwarf_dwarf::container::raw::Relocations;

use super::checker::FieldChecker;
use super::faults::RelocationFaults;
use super::{
    bare_sections, relocated_pair_mismatch, relocation_overwrites_value, relocation_table_repeated,
    table_fields, unit_fields,
};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;
use crate::rule::Rule;

pub fn report(rule: &'static Rule, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<RelocationFaults>()
        .report(rule, file, report);
}

impl FileAnalysis for RelocationFaults {
    fn new(file: &FileContext<'_, '_>) -> Self {
        // Split DWARF never meets the linker (§7.3.2.2).
        let relocations = (!file.units.is_split()).then(|| file.units.debug_relocations());
        // An object with no relocation in its debug sections means its numbers as they stand.
        let has_some = |relocations: &Relocations| {
            relocations
                .sections
                .values()
                .any(|section| !section.list.is_empty())
        };
        let Some(relocations) = relocations.flatten().filter(has_some) else {
            return Self::default();
        };
        let mut checker = FieldChecker::new(file, &relocations);
        unit_fields::visit(&mut checker);
        table_fields::visit(&mut checker);
        bare_sections::find(std::mem::take(&mut checker.addresses), &mut checker.faults);
        for (&id, relocated) in &relocations.sections {
            relocated_pair_mismatch::find(&mut checker, id);
            relocation_overwrites_value::find(&mut checker, id, relocated);
            relocation_table_repeated::find(&mut checker, id, relocated);
        }
        checker.faults
    }
}
