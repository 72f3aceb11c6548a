use gimli::SectionId;

use super::table::AbbreviationAudit;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "abbreviation-unused",
    severity: Severity::Note,
    summary: "Abbreviations are used by no DIE.",
    why: "They cost space, and time whenever a consumer opens the unit.",
    details: "There is one finding for each table with unused declarations, and one for each stretch \
        of the section that no unit names. Split files are not checked.",
    reference: "DWARF 5 §7.5.3",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let tables = file.analysis::<AbbreviationAudit>();
    // `attribute-repeated` already reports a table whose unused declaration repeats an attribute.
    for (unit, unused) in tables.unused.iter().filter(|(_, unused)| {
        unused
            .iter()
            .all(|declaration| declaration.repeated.is_none())
    }) {
        let size: usize = unused.iter().map(|declaration| declaration.size).sum();
        let message = format!(
            "no DIE uses {} of the table's abbreviations ({size} bytes), from code {} on",
            unused.len(),
            unused[0].code
        );
        report.of_unit(
            Some(*unit),
            SectionId::DebugAbbrev,
            unused[0].offset,
            message,
        );
    }
    for &(start, size) in &tables.unreferenced {
        report.at(
            SectionId::DebugAbbrev,
            start,
            format!("these {size} bytes are in no unit's table"),
        );
    }
}
