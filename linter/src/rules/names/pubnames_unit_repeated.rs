use std::collections::HashSet;

use super::public_names::PublicSet;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "pubnames-unit-repeated",
    severity: Severity::Warning,
    summary: "Two sets in one section of public names are for the same unit.",
    why: "libdwarf looks in that unit for the DIEs of both.",
    details: "The usual cause is a `debug_info_offset` without a relocation, which makes every \
        set name the first unit. The names of the later set are not checked.",
    reference: "DWARF 4 §6.1.1",
};

/// `seen` has the units of the section's earlier sets.
pub fn find(set: &PublicSet<'_>, seen: &mut HashSet<u64>) -> Option<Fault> {
    (!seen.insert(set.header.debug_info_offset.value)).then(|| {
        let what = format!(
            "is not the first for the unit at .debug_info+{:#x}",
            set.header.debug_info_offset.value
        );
        set.fault(&RULE, &what, "the same unit")
    })
}
