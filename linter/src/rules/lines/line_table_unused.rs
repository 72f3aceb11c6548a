use gimli::SectionId::DebugLine;

use super::starts::LineTableBounds;
use crate::file_context::FileContext;
use crate::first_fault::FirstFault;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-table-unused",
    severity: Severity::Note,
    summary: "No unit's `DW_AT_stmt_list` names a line table.",
    why: "It takes space, and consumers that reach lines through units never see its rows.",
    details: "Nothing is reported where a unit is damaged, or has no valid `DW_AT_stmt_list`, \
        since the table may be meant for that unit. Split files are skipped. There is one \
        finding for the file.",
    reference: "DWARF 5 §3.1.1",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let starts = file.analysis::<LineTableBounds>();
    let Some(is_used) = used(file, &starts) else {
        return;
    };
    let mut unused = FirstFault::default();
    for (table, _) in starts
        .tables
        .iter()
        .zip(is_used)
        .filter(|(_, is_used)| !is_used)
    {
        unused.add(table.start, table.clone());
    }
    if let Some((offset, table)) = unused.first() {
        let message = format!(
            "no unit names this line table of {} bytes{}",
            table.len(),
            unused.in_all("tables")
        );
        let bytes = crate::excerpt::hex(&file.section(DebugLine)[table.clone()]);
        report
            .at(DebugLine, *offset, message)
            .show(*offset, bytes, Some("the table"));
    }
}

/// Whether each table is used, if that is known.
fn used(file: &FileContext<'_, '_>, starts: &LineTableBounds) -> Option<Vec<bool>> {
    let mut is_used = vec![false; starts.tables.len()];
    if file.units.is_split() {
        return None;
    }
    for summary in file.sound_summaries()? {
        let index = starts
            .tables
            .binary_search_by_key(&summary.stmt_list?, |table| table.start);
        is_used[index.ok()?] = true;
    }
    Some(is_used)
}
