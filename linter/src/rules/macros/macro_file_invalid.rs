use super::audit::{Audit, Walk};
use super::entries::Entry;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::rules::names::faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-file-invalid",
    severity: Severity::Error,
    summary: "A `start_file` entry names a file that the unit's line table does not have.",
    why: "A debugger cannot tell where the macros of that file are in scope.",
    details: "A unit of `.debug_macro` that starts a file must have a `debug_line_offset`, and \
        that must be the `DW_AT_stmt_list` of the compilation unit that names it. Before DWARF 5 a \
        line table's files count from 1.",
    reference: "DWARF 5 §6.3.1 and §6.3.3.1",
    checks: &[Check::File(check)],
};

fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    file.analysis::<Audit>().faults.report(&RULE, file, report);
}

pub fn find(walk: &mut Walk<'_, '_>, unit: usize) {
    let (table, owner) = (walk.table, walk.owner(unit));
    let macros = &table.units[unit];
    let mut starts = table
        .entries(macros)
        .filter_map(|(offset, entry)| match entry {
            Entry::StartFile { line, file } => Some((offset, line, file)),
            _ => None,
        })
        .peekable();
    let (Some(header), Some(_)) = (&macros.header, starts.peek()) else {
        return;
    };
    let mut in_header =
        |message: String| walk.add(unit, Fault::new(&RULE, macros.place.start, message));
    if header.format.is_some() && header.debug_line_offset.is_none() {
        return in_header("the macro unit starts files, but has no debug_line_offset".into());
    }
    // A split unit's `DW_AT_stmt_list` is in its skeleton, and is for another table.
    let Some(owner) = owner.filter(|owner| !owner.is_split()) else {
        return;
    };
    let Some(stmt_list) = owner.stmt_list else {
        return in_header(
            "the macro unit starts files, but its compilation unit has no line table".into(),
        );
    };
    let Ok(Some(lines)) = owner.line_header() else {
        return;
    };
    if let Some(other) = header
        .debug_line_offset
        .filter(|&offset| offset != stmt_list.0 as u64)
    {
        // A shared unit has the table of only one of those that import it.
        if walk.imports.named_by[unit].is_some() {
            let message = format!(
                "the macro unit's debug_line_offset is {other:#x}, but its compilation unit's line table is at {:#x}",
                stmt_list.0
            );
            walk.add(unit, Fault::new(&RULE, macros.place.start, message));
        }
        return;
    }
    let (first, count) = (
        u64::from(lines.raw.version() < 5),
        lines.raw.file_names().len() as u64,
    );
    for (offset, line, file) in starts.filter(|start| !(first..first + count).contains(&start.2)) {
        let message = format!(
            "the entry starts file {file}, but the line table's files count from {first} and number {count}"
        );
        let text = format!("start_file line {line}, file {file}");
        walk.add(
            unit,
            Fault::new(&RULE, offset, message).showing(text, "no such file"),
        );
    }
}
