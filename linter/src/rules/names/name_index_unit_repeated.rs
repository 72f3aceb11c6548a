use opdwarf_dwarf::tables::name_index::NameIndex;

use super::unit_lists::{ListedUnit, UnitLists};
use crate::rule::{Rule, Severity};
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
};

/// `listed_by` has, for each unit, the offset of the first index that lists it.
pub fn find(
    index: &NameIndex<'_>,
    lists: &UnitLists,
    listed_by: &mut [Option<usize>],
    found: &mut Vec<Fault>,
) {
    for (position, (field, listed)) in lists.compile.iter().enumerate() {
        let ListedUnit::Unit(unit) = *listed else {
            continue;
        };
        if let Some(first) = listed_by[unit] {
            let message = format!(
                "the unit at .debug_info+{:#x} is already listed by the name index at {first:#x}",
                field.value
            );
            let text = format!("compilation unit {position}: {:#x}", field.value);
            found.push(
                Fault::new(&RULE, field.place.start, message)
                    .of_unit(Some(unit))
                    .showing(text, "listed again"),
            );
        }
        listed_by[unit].get_or_insert(index.start);
    }
}
