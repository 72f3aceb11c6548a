use super::audit::{Audit, Walk};
use super::entries::Entry;
use super::strings::Strings;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-string-invalid",
    severity: Severity::Error,
    summary: "A define or undef entry has an offset or index that leads to no string.",
    why: "A debugger loses that macro, or the rest of the unit's.",
    details: "An index is looked up for the first compilation unit that leads to the entry. A \
        string in a supplementary file is not judged if that file is named but missing.",
    reference: "DWARF 5 §6.3.2.1",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find<'a>(walk: &mut Walk<'_, 'a>, unit: usize, strings: &Strings<'a>) {
    let (table, owner) = (walk.table, walk.owner(unit));
    for (offset, entry) in table.entries(&table.units[unit]) {
        if let Entry::Define(text) | Entry::Undef(text) = entry
            && let Some(Err(what)) = strings.get(text, owner)
        {
            walk.add(
                unit,
                Fault::new(&RULE, offset, format!("the macro's text {what}")),
            );
        }
    }
}
