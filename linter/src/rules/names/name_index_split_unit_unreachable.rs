use super::audit::{Audit, Walk};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-split-unit-unreachable",
    severity: Severity::Warning,
    summary: "An entry of a name index is for a foreign type unit that cannot be found from \
        it.",
    why: "LLDB finds such a unit only through the entry's compilation unit, and otherwise \
        loses the type.",
    details: "In an index of several compilation units, the entry needs `DW_IDX_compile_unit` \
        too. A split file that is missing has its own finding.",
    reference: "DWARF 5 §6.1.1.2 and §6.1.1.4.4",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(walk: &Walk<'_, '_>, found: &mut Vec<Fault>) {
    let (index, count) = (walk.index, walk.index.compile_units.count());
    for entry in &walk.pool.entries {
        let place = entry
            .type_unit
            .and_then(|place| usize::try_from(place).ok());
        let place = place.and_then(|place| place.checked_sub(index.local_type_units.count()));
        let Some(signature) = place.and_then(|place| index.foreign_type_units.get(place)) else {
            continue;
        };
        if entry.compile_unit.is_none() && count > 1 {
            let what = format!(
                "is in the foreign type unit {:#x}, but does not say which of {count} split files has that",
                signature.value
            );
            found.push(entry.fault(
                &RULE,
                &walk.pool.names[entry.name],
                &what,
                "no compile_unit",
            ));
        }
    }
}
