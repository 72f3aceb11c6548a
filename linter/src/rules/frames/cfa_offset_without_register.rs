use super::faults::FaultKind;
use super::tables;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfa-offset-without-register",
    severity: Severity::Warning,
    summary: "An instruction changes the CFA's offset while the CFA has no register.",
    why: "llvm-dwarfdump refuses to work out the function's rules.",
    details: "`DW_CFA_def_cfa_offset` needs a CFA that is a register and an offset, not an \
        expression and not undefined. The standard asks the same of \
        `DW_CFA_def_cfa_register`, but that is skipped: the GNU tools start with it on \
        several machines, and libdw accepts it after an expression too.",
    reference: "DWARF 5 §6.4.2.2",
    checks: &[Check::File(|file, report| {
        tables::report(FaultKind::OffsetWithoutRegister, file, report)
    })],
};
