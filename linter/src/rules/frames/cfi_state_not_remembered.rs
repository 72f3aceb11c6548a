use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-state-not-remembered",
    severity: Severity::Error,
    summary: "`DW_CFA_restore_state` comes when no state is remembered.",
    why: "Unwinders give up there, or go on with rules that are wrong.",
    details: "States that the CIE remembers count for its FDEs. One that is never restored does \
        no harm.",
    reference: "DWARF 5 §6.4.2.4",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::NothingRemembered, file, report);
}
