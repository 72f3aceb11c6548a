use super::frames::{self, Kind};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "saved-register-wrong",
    severity: Severity::Warning,
    summary: "A preserved register is not saved where its rule says that it is.",
    why: "A debugger shows wrong values for the callers' variables, and an exception that passes \
        through restores a wrong value.",
    details: "The slot or register that the rule names has not been written yet, or holds something \
        else. A slot stays valid after it is popped, until it is overwritten. An FDE is reported \
        once. Go programs are skipped.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    frames::report(Kind::SavedRegister, file, report);
}
