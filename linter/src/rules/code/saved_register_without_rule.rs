use super::frames::{self, Kind};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "saved-register-without-rule",
    severity: Severity::Warning,
    summary: "A preserved register is saved and then overwritten, but has no rule.",
    why: "An unwinder takes the new value for the caller's, so the callers' variables are wrong, \
        and so are their frames if it is the frame pointer.",
    details: "Only a register that the function itself saved on the stack counts, since assembly \
        routines may have their own conventions. An FDE is reported once. Go programs are \
        skipped.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    frames::report(Kind::MissingRule, file, report);
}
