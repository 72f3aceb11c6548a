use super::audit::Audit;
use super::index::Index;
use super::unit_lists::{Listed, UnitLists};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-unit-repeated",
    severity: Severity::Warning,
    summary: "A compilation unit is listed twice in `.debug_names`.",
    why: "`llvm-dwarfdump --find` looks in that unit for the entries of both, and gets a wrong \
        DIE or none.",
    details: "The usual cause is a list without relocations, which makes every index name the \
        first unit. The entries of the later index are not checked. Several indexes may list one \
        type unit, since linkers merge those.",
    reference: "DWARF 5 §6.1.1.3 and §6.1.1.4.2",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

/// `listed_by` has, by unit, the index that lists it first.
pub fn find(
    index: &Index<'_>,
    lists: &UnitLists,
    listed_by: &mut [Option<usize>],
    found: &mut Vec<Fault>,
) {
    for (place, &(item, listed)) in lists.compile.iter().enumerate() {
        let Listed::Unit(unit) = listed else {
            continue;
        };
        if let Some(first) = listed_by[unit] {
            let message = format!(
                "the unit at .debug_info+{:#x} is already listed by the name index at {first:#x}",
                item.value
            );
            let text = format!("compilation unit {place}: {:#x}", item.value);
            found.push(
                Fault::new(&RULE, item.offset, message)
                    .of_unit(Some(unit))
                    .showing(text, "listed again"),
            );
        }
        listed_by[unit].get_or_insert(index.start);
    }
}
