use super::faults::FaultKind;
use super::tables;
use crate::rule::{Check, Rule, Severity};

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
    checks: &[Check::File(|file, report| {
        tables::report(FaultKind::UnknownAugmentation, file, report)
    })],
};
