use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-entry-malformed",
    severity: Severity::Error,
    summary: "The length or header of a CIE or FDE does not decode.",
    why: "Unwinders lose that entry, and after a wrong length all that follow it.",
    details: "The length runs past the section or ends inside the header, or a CIE has an \
        impossible address size or pointer encoding. Both `.debug_frame` and `.eh_frame` \
        are read, and a length of 0 is skipped. The FDEs of a faulty CIE are not \
        checked.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::MalformedEntry, file, report);
}
