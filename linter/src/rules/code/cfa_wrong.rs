use super::frames::{self, Kind};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfa-wrong",
    severity: Severity::Warning,
    summary: "A row's rule for the CFA contradicts what the instructions did to its register.",
    why: "A debugger, profiler or signal handler that unwinds from there reads the return \
        address from the wrong place, so it loses or invents callers.",
    details: "Each path is followed from the first row of the FDE. A row is wrong if its register is \
        at another distance from the CFA, or is a frame pointer that has been overwritten. Only the \
        first such row of an FDE is reported, and it hides what the other frame rules would say of \
        that FDE. Signal frames, CFA expressions and rows with an undefined return address are \
        skipped.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    frames::report(Kind::Cfa, file, report);
}
