use super::faults::FaultKind;
use super::tables;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-address-size-mismatch",
    severity: Severity::Warning,
    summary: "A CIE in `.debug_frame` states an address size that none of the file's units has.",
    why: "Consumers that take the size from the unit misread every FDE of the CIE.",
    details: "Only a CIE of version 4 states the size. A file without units is skipped.",
    reference: "DWARF 5 §6.4.1",
    checks: &[Check::File(|file, report| {
        tables::report(FaultKind::AddressSizeMismatch, file, report)
    })],
};
