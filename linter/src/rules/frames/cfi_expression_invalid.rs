use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-expression-invalid",
    severity: Severity::Error,
    summary: "An expression in call frame information cannot be evaluated there.",
    why: "Unwinders stop with an error or abort, so a backtrace or an exception ends in this function.",
    details: "Call frame information belongs to no unit, object or function. So its expressions \
        cannot refer to a DIE or to `.debug_addr`, or use `DW_OP_push_object_address`, \
        `DW_OP_fbreg` or `DW_OP_call_frame_cfa`. They compute a value, so they cannot be implicit \
        location descriptions. A register location is accepted, since gdb and libgcc read it as \
        the register's contents.\n\n\
        Branches, the sizes of reads and the stack are checked as in other expressions. The stack starts empty for \
        the CFA, and with the CFA for a register.",
    reference: "DWARF 5 §6.4.2",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::InvalidExpression, file, report);
}
