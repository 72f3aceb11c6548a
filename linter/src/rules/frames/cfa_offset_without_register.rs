use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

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
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::OffsetWithoutRegister, file, report);
}
