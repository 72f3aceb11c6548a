use std::collections::HashSet;

use super::public_names::{PublicNames, Set};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "pubnames-unit-repeated",
    severity: Severity::Warning,
    summary: "Two sets in one section of public names are for the same unit.",
    why: "libdwarf looks in that unit for the DIEs of both.",
    details: "The usual cause is a `debug_info_offset` without a relocation, which makes every \
        set name the first unit. The names of the later set are not checked.",
    reference: "DWARF 4 §6.1.1",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<PublicNames>()
        .faults
        .report(&RULE, file, report);
}

/// `seen` has the units of the section's earlier sets.
pub fn find(set: &Set<'_>, seen: &mut HashSet<u64>) -> Option<Fault> {
    (!seen.insert(set.debug_info_offset)).then(|| {
        let what = format!(
            "is not the first for the unit at .debug_info+{:#x}",
            set.debug_info_offset
        );
        set.fault(&RULE, &what, "the same unit")
    })
}
