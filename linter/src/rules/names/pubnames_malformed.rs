use super::public_names::PublicNames;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "pubnames-malformed",
    severity: Severity::Error,
    summary: "A set in `.debug_pubnames`, `.debug_pubtypes` or one of their GNU forms does not \
        decode.",
    why: "A consumer loses its names, as does a linker that builds `.gdb_index` from them.",
    details: "The length must fit the section, the version must be 2, and the names must end \
        with an offset of 0. Zeros may follow that. Anything else there is a warning, since GCC \
        writes an offset of 0 for some types that it moves to a type unit: LLVM and lld then lose \
        the names that follow. The section may not hold only zeros.",
    reference: "DWARF 4 §6.1.1 and §7.19",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<PublicNames>()
        .faults
        .report(&RULE, file, report);
}

pub fn malformed(offset: usize, cause: &str) -> Fault {
    Fault::new(
        &RULE,
        offset,
        format!("the set of public names cannot be read: {cause}"),
    )
}
