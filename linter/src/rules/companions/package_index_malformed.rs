use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "package-index-malformed",
    severity: Severity::Error,
    summary: "A package's index does not decode, or does not fit the package's sections.",
    why: "Only the index says where a unit's tables start, so consumers miss the unit or misread it.",
    details: "Each unit needs a row, in the index for its kind of unit, \
        that a search for its id finds, with its own bytes and its \
        abbreviations. A contribution must lie in its section, and must not overlap another, but \
        rows may have the very same part of a table. The first fault is reported, and nothing \
        else in the package is checked. GNU's version 2 is checked like version 5. Where \
        `.debug_info.dwo` is larger than 4 GiB, a row may hold the low 32 bits of its unit's offset, \
        as llvm-dwp writes it.",
    reference: "DWARF 5 §7.3.5.3",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if let Some(damage) = file.units.package_damage() {
        report.damage(damage);
    }
}
