use super::faults;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-instruction-malformed",
    severity: Severity::Error,
    summary: "A call frame instruction is unknown, or is cut short by the end of its entry.",
    why: "Unwinders cannot find the caller from there to the end of the function.",
    details: "GNU's, MIPS's, AArch64's and LLVM's instructions are known. Any other in the \
        vendors' range ends the entry's check without a finding. Expressions among the \
        operands are only skipped.",
    reference: "DWARF 5 §6.4.2 and §7.24",
    checks: &[Check::File(|file, report| {
        faults::report(&RULE, file, report)
    })],
};
