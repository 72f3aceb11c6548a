use gimli::UnitOffset;
use opdwarf_dwarf::meaning::Units;

use super::budget::WorkBudget;
use super::die_names::DieNames;
use super::public_names::{PublicSet, name_fault};
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;
use crate::tree::Tree;

pub static RULE: Rule = Rule {
    name: "pubnames-not-external",
    severity: Severity::Note,
    summary: "A function or variable is listed as a public name, but its DIE is not \
        external.",
    why: "The table is for global names, so the entry takes space, and a lookup can find a \
        private name first.",
    details: "GCC, clang and rustc all list static names. `.debug_gnu_pubnames` has a flag for \
        those, and an entry that sets it is skipped. A section has one finding at most.",
    reference: "DWARF 4 §6.1.1",
};

pub fn find<'a>(
    set: &PublicSet<'_>,
    tree: &Tree<'_, 'a>,
    units: &Units<'a>,
    budget: &WorkBudget,
    found: &mut Vec<Fault>,
) {
    let global = set.names.iter().filter(|name| !name.is_static());
    for name in global.take_while(|_| !budget.is_spent()) {
        if let Some(die) = tree.at(UnitOffset(name.die_offset as usize))
            && matches!(die.tag(), gimli::DW_TAG_subprogram | gimli::DW_TAG_variable)
            && let names = DieNames::new(die.entry, units, budget)
            && !names.is_external
            && !names.is_incomplete
        {
            found.push(name_fault(
                name,
                &RULE,
                &format!("is a {} without DW_AT_external", die.tag()),
                "not external",
            ));
        }
    }
}
