use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-entry-unaligned",
    severity: Severity::Note,
    summary: "The size of a CIE or FDE in `.debug_frame` is not a multiple of the address size.",
    why: "The standard asks for padding, though readers go by the length.",
    details: "One finding counts them all. `.eh_frame` is skipped, since its entries are \
        aligned to 4 bytes on 64-bit machines too.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::UnalignedEntry, file, report);
}
