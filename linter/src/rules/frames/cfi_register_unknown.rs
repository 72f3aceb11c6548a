use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-register-unknown",
    severity: Severity::Warning,
    summary: "Call frame information names a register that the machine does not have.",
    why: "Unwinders cannot restore the register that was meant, or cannot compute the CFA.",
    details: "It covers the instructions, their expressions and the return address column. The \
        machines and their numbers are those of `register-unknown`.",
    reference: "DWARF 5 §6.4.2, and the machine's ABI",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::UnknownRegister, file, report);
}
