use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-version-unknown",
    severity: Severity::Error,
    summary: "A CIE's version is not 1, 3 or 4.",
    why: "Unwinders cannot read it, or any FDE that uses it.",
    details: "The number is not the unit's: DWARF 2 has 1, DWARF 3 has 3, and DWARF 4 and 5 have \
        4. The CIE's FDEs are not checked.",
    reference: "DWARF 5 §7.24 and Appendix G",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::UnknownVersion, file, report);
}
