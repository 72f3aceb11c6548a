use gimli::SectionId;

use super::table::{AbbreviationAudit, are_all_plain};
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "abbreviation-table-unterminated",
    severity: Severity::Error,
    summary: "An abbreviation table has no null entry at its end.",
    why: "Once a linker appends another table, the two read as one with every code defined twice.",
    details: "Only the section's last table can be seen to lack it. Any other table runs on into the next, \
        and `unreadable-dwarf` then finds a code defined twice.",
    reference: "DWARF 5 §7.5.3",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    if are_all_plain(file) {
        return;
    }
    for &(start, unit) in &file.analysis::<AbbreviationAudit>().unterminated {
        report.of_unit(
            Some(unit),
            SectionId::DebugAbbrev,
            start,
            "the table reaches the end of the section without its null entry".to_owned(),
        );
    }
}
