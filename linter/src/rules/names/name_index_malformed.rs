use super::audit::Audit;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "name-index-malformed",
    severity: Severity::Error,
    summary: "A name index in `.debug_names` does not decode.",
    why: "A debugger that trusts the index cannot look up the names in it.",
    details: "The length must fit the section, the version must be 5, and the parts that the \
        header counts must fit the length. The abbreviations table must end within its size. Each \
        name's entries must start in the pool, use codes of that table and end there. An index is \
        checked up to its first damage. Zeros between indexes are passed over, but the section may \
        not hold only zeros.",
    reference: "DWARF 5 §6.1.1.4 and §7.19",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn malformed(offset: usize, cause: &str) -> Fault {
    Fault::new(
        &RULE,
        offset,
        format!("the name index cannot be read: {cause}"),
    )
}
