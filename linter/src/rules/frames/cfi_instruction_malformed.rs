use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-instruction-malformed",
    severity: Severity::Error,
    summary: "A call frame instruction is unknown, is cut short by the end of its entry, or has \
        an expression that does not decode.",
    why: "Unwinders cannot find the caller from there to the end of the function.",
    details: "GNU's, MIPS's, AArch64's and LLVM's instructions are known. Any other in the \
        vendors' range ends the entry's check without a finding. An expression must have no \
        reserved opcode and must not end within an operation. It is read up to the first \
        vendor's operation that dwlint does not know.",
    reference: "DWARF 5 §6.4.2 and §7.24",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::MalformedInstruction, file, report);
}
