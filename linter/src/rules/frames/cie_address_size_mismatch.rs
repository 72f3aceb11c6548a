use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-address-size-mismatch",
    severity: Severity::Warning,
    summary: "A CIE in `.debug_frame` states an address size that none of the file's units has.",
    why: "Consumers that take the size from the unit misread every FDE of the CIE.",
    details: "Only a CIE of version 4 states the size. A file without units is skipped.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::AddressSizeMismatch, file, report);
}
