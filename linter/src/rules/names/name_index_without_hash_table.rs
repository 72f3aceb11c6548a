use super::audit::Audit;
use super::index::Index;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-without-hash-table",
    severity: Severity::Note,
    summary: "A name index has names, but no hash table.",
    why: "A consumer must scan every name for a lookup, or build a table of its own.",
    details: "The standard allows this. gdb 18 writes such indexes, and reads them whole.",
    reference: "DWARF 5 §6.1.1.4.5",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(index: &Index<'_>) -> Option<Fault> {
    let count = index.string_offsets.count();
    (count > 0 && index.buckets.count() == 0).then(|| {
        Fault::new(
            &RULE,
            index.start,
            format!("the name index has a name_count of {count}, but no buckets"),
        )
    })
}
