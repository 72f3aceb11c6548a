use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-pointer-invalid",
    severity: Severity::Error,
    summary: "An FDE's CIE pointer leads to no CIE.",
    why: "Unwinders cannot read the FDE, so a backtrace stops in its function.",
    details: "In `.debug_frame` the pointer is an offset in the section, and in `.eh_frame` a \
        distance back from itself. FDEs that share one wrong target are reported once.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::InvalidCiePointer, file, report);
}
