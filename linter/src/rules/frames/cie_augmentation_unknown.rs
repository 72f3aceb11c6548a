use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cie-augmentation-unknown",
    severity: Severity::Warning,
    summary: "A CIE has an augmentation that is unknown and cannot be skipped.",
    why: "gdb reads on as if it added no fields, so it misreads the CIE's FDEs if it does.",
    details: "After a leading `z`, a length lets readers skip letters that they do not know, \
        unless the `R` that gives the encoding of addresses comes later. Known are `z` \
        with `R`, `P`, `L`, `S`, `B` and `G`, and those of GCC 2, armcc and LLVM. The \
        CIE's FDEs are not checked.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::UnknownAugmentation, file, report);
}
