use gimli::UnitOffset;

use super::public_names::{PublicNames, Set};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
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
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<PublicNames>()
        .faults
        .report(&RULE, file, report);
}

pub fn find(set: &Set<'_>, tree: &Tree<'_, '_>, has_type_units: bool, found: &mut Vec<Fault>) {
    let has_die =
        |offset: u64| usize::try_from(offset).is_ok_and(|at| tree.at(UnitOffset(at)).is_some());
    let severity = if has_type_units {
        Severity::Warning
    } else {
        Severity::Error
    };
    for pair in set.pairs.iter().filter(|pair| !has_die(pair.die_offset)) {
        let what = format!(
            "leads to offset {:#x} of its unit, where no DIE starts",
            pair.die_offset
        );
        found.push(pair.fault(&RULE, &what, "no such DIE").graded(severity));
    }
}
