use std::collections::HashMap;

use gimli::SectionId;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "abbreviation-table-spans-versions",
    severity: Severity::Note,
    summary: "Units of different versions of DWARF share an abbreviation table.",
    why: "A form can change its size or class between versions, so a consumer that prepares a \
        table once misreads one of the units.",
    details: "The standard allows it. There is one finding for a table.",
    reference: "DWARF 5 §7.5.3",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    // In a package, each unit's offset counts from its own part of the section.
    if file.units.is_split() {
        return;
    }
    let mut versions = HashMap::new();
    for (index, summary) in file.summaries().iter().enumerate() {
        let Some(summary) = summary else {
            continue;
        };
        let first = *versions
            .entry(summary.abbreviation_table)
            .or_insert(summary.version);
        if first != summary.version {
            let message = format!(
                "units of versions {first} and {} use this table",
                summary.version
            );
            report.of_unit(
                Some(index),
                SectionId::DebugAbbrev,
                summary.abbreviation_table,
                message,
            );
        }
    }
}
