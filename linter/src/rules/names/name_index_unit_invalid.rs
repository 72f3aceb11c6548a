use opdwarf_dwarf::tables::name_index::NameIndex;

use super::unit_lists::{ListedUnit, UnitLists};
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-unit-invalid",
    severity: Severity::Error,
    summary: "A name index lists no compilation unit, or an offset at which no unit of that \
        kind starts.",
    why: "The entries for that unit lead to no DIE.",
    details: "A type unit that the linker dropped as a duplicate has the offset -1 or 0, and \
        its entries are skipped. A type unit may lie in `.debug_types`. In a file that has a \
        supplementary file, gdb lists that file's units too, so there the compilation units of an \
        index are checked only if its augmentation string is empty or LLVM's.",
    reference: "DWARF 5 §6.1.1.4.2 and §6.1.1.4.3",
};

pub fn find(index: &NameIndex<'_>, lists: &UnitLists, found: &mut Vec<Fault>) {
    if lists.compile.is_empty() {
        found.push(Fault::new(
            &RULE,
            index.start,
            "the name index lists no compilation unit",
        ));
    }
    for (kind, list) in [
        ("compilation unit", &lists.compile),
        ("type unit", &lists.local),
    ] {
        for (position, (field, _)) in list
            .iter()
            .enumerate()
            .filter(|(_, (_, listed))| *listed == ListedUnit::Nothing)
        {
            let message = format!(
                "the name index lists .debug_info+{:#x}, where no {kind} starts",
                field.value
            );
            let text = format!("{kind} {position}: {:#x}", field.value);
            found.push(Fault::new(&RULE, field.place.start, message).showing(text, "no such unit"));
        }
    }
}
