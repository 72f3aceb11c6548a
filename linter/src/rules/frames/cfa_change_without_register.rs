use super::faults;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfa-change-without-register",
    severity: Severity::Warning,
    summary: "An instruction changes the CFA's register or offset while the CFA has neither.",
    why: "libdw, which perf and eu-stack unwind with, refuses the function's rules from there \
        on.",
    details: "The standard allows `DW_CFA_def_cfa_offset` and `DW_CFA_def_cfa_register` only \
        while the CFA is a register and an offset, but hand-written assembly uses them \
        after `DW_CFA_def_cfa_expression`. `DW_CFA_def_cfa_register` as the first \
        definition is passed over, since the GNU tools start so on several machines.",
    reference: "DWARF 5 §6.4.2.2",
    checks: &[Check::File(|file, report| {
        faults::report(&RULE, file, report)
    })],
};
