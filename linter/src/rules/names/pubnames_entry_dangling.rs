use gimli::UnitOffset;

use super::public_names::{PublicSet, name_fault};
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;
use crate::tree::Tree;

pub static RULE: Rule = Rule {
    name: "pubnames-entry-dangling",
    severity: Severity::Error,
    summary: "A public name has an offset at which no DIE of its unit starts.",
    why: "libdw hands that offset to its caller, which reads something else as a \
        DIE.",
    details: "In a file with type units this is a warning: GCC gives a name that it moves to \
        one its offset there, and the linkers that build `.gdb_index` use only the name. A section \
        has one finding of each severity at most.",
    reference: "DWARF 4 §6.1.1",
};

pub fn find(
    set: &PublicSet<'_>,
    tree: &Tree<'_, '_>,
    has_type_units: bool,
    found: &mut Vec<Fault>,
) {
    let has_die =
        |offset: u64| usize::try_from(offset).is_ok_and(|at| tree.at(UnitOffset(at)).is_some());
    let severity = if has_type_units {
        Severity::Warning
    } else {
        Severity::Error
    };
    for name in set.names.iter().filter(|name| !has_die(name.die_offset)) {
        let what = format!(
            "leads to offset {:#x} of its unit, where no DIE starts",
            name.die_offset
        );
        found.push(name_fault(name, &RULE, &what, "no such DIE").graded(severity));
    }
}
