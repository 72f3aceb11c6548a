use super::frames::{self, Kind};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "return-address-wrong",
    severity: Severity::Warning,
    summary: "The return address is not where a row says that it is.",
    why: "An unwinder that starts there shows a wrong caller, or the same function again and \
        again.",
    details: "The slot or register that the rule names holds something else, or the link register \
        has no rule and has been overwritten. Code that has no caller should say so with \
        `DW_CFA_undefined`. An FDE is reported once. Go programs are skipped.",
    reference: "DWARF 5 §6.4.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    frames::report(Kind::ReturnAddress, file, report);
}
