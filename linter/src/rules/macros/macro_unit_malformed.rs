use super::audit::{Audit, Walk};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-unit-malformed",
    severity: Severity::Error,
    summary: "A macro unit does not decode, or runs into the next one.",
    why: "A debugger loses the macros from there on, or takes another unit's for this one's.",
    details: "In `.debug_macro` the version must be 5 or GNU's 4, and each opcode must be the \
        standard's or be described in the unit's table, by the forms allowed there. A unit, and a \
        list in `.debug_macinfo`, must end with a 0. dwlint goes on at the next unit that \
        something refers to.",
    reference: "DWARF 5 §6.3.1 and §7.23, and DWARF 4 §6.3",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(walk: &mut Walk<'_, '_>) {
    for (place, unit) in walk.table.units.iter().enumerate() {
        // Bytes that have no header and that nothing leads to are only unused.
        let is_a_unit = walk.imports.reached_by[place].is_some()
            || unit.header.as_ref().is_some_and(|it| it.format.is_some());
        if let Some((offset, cause)) = unit.damage.as_ref().filter(|_| is_a_unit) {
            let message = format!(
                "the macro unit at {:#x} cannot be read: {cause}",
                walk.base + unit.place.start
            );
            walk.add(place, Fault::new(&RULE, *offset, message));
        }
    }
}
