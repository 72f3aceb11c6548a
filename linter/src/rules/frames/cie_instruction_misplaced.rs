use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-instruction-misplaced",
    severity: Severity::Warning,
    summary: "A CIE's initial instructions restore a register's rule or move the location.",
    why: "LLVM refuses a CIE that restores a rule, and so cannot unwind any function that uses it.",
    details: "A CIE only sets the rules that each FDE starts with. `DW_CFA_restore` goes back to \
        those same rules, and a CIE has no location to move. GNU as writes such a CIE where \
        `.cfi_restore` comes before a function's first instruction, so this is a warning.",
    reference: "DWARF 5 §6.4.1 and §6.4.2.3",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::MisplacedInstruction, file, report);
}
