use gimli::UnitOffset;
use opdwarf_dwarf::meaning::Units;

use super::budget::Budget;
use super::described::Described;
use super::public_names::{PublicNames, Set};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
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
        those, and an entry that sets it is passed over. A section has one finding at most.",
    reference: "DWARF 4 §6.1.1",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<PublicNames>()
        .faults
        .report(&RULE, file, report);
}

/// The bit of GNU's flags that marks a name as static.
const IS_STATIC: u8 = 0x80;

pub fn find<'a>(
    set: &Set<'_>,
    tree: &Tree<'_, 'a>,
    units: &Units<'a>,
    budget: &Budget,
    found: &mut Vec<Fault>,
) {
    let global = set
        .pairs
        .iter()
        .filter(|pair| pair.flags.is_none_or(|flags| flags & IS_STATIC == 0));
    for pair in global.take_while(|_| !budget.is_spent()) {
        if let Some(die) = tree.at(UnitOffset(pair.die_offset as usize))
            && matches!(die.tag(), gimli::DW_TAG_subprogram | gimli::DW_TAG_variable)
            && let described = Described::new(die.entry, units, budget)
            && !described.is_external
            && !described.is_partial
        {
            found.push(pair.fault(
                &RULE,
                &format!("is a {} without DW_AT_external", die.tag()),
                "not external",
            ));
        }
    }
}
