use super::faults::FaultKind;
use super::tables;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "cfi-location-out-of-range",
    severity: Severity::Error,
    summary: "An FDE's location goes backwards or past the end of its code, or cannot advance.",
    why: "The rules that follow apply to the wrong instructions, or to none.",
    details: "A row at the very end is skipped, since assemblers write one for a directive \
        after the last instruction. So is a row at the address of the one before, and code \
        that the linker dropped. A location cannot advance if the code alignment factor is 0.",
    reference: "DWARF 5 §6.4.1 and §6.4.2.1",
};

pub(super) fn check<'a>(file: &FileContext<'_, 'a>, report: &mut FileReport<'_, 'a>) {
    tables::report(FaultKind::LocationOutOfRange, file, report);
}
