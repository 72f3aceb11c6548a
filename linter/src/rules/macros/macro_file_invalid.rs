use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::line_header::LineHeader;

use super::audit::{Audit, Walk};
use super::entries::Entry;
use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Check, Rule, Severity};
use crate::table_faults::Fault;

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
    let (macros, is_named) = (&table.units[unit], walk.imports.named_by[unit].is_some());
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
    let Some(owner) = owner else {
        return;
    };
    let files = match (header.debug_line_offset, owner.stmt_list) {
        // A split unit's `DW_AT_stmt_list` is in its skeleton, and is for another table.
        (offset, _) if owner.is_split() => offset
            .filter(|_| is_named)
            .and_then(|offset| split_files(owner, offset)),
        (_, None) => {
            return in_header(
                "the macro unit starts files, but its compilation unit has no line table".into(),
            );
        }
        (Some(offset), Some(its)) if offset != its as u64 => {
            // A shared unit has the table of only one of those that import it.
            if is_named {
                in_header(format!(
                    "the macro unit's debug_line_offset is {offset:#x}, but its compilation unit's line table is at {its:#x}"
                ));
            }
            return;
        }
        _ => owner.line_header().ok().flatten().map(files),
    };
    let Some((first, count)) = files else {
        return;
    };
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

/// The number of the first file, and how many there are.
fn files(header: &LineHeader<'_>) -> (u64, u64) {
    (header.first_index(), header.files.len() as u64)
}

fn split_files(unit: &Unit<'_>, offset: u64) -> Option<(u64, u64)> {
    let header = LineHeader::read(
        unit.section(gimli::SectionId::DebugLine),
        offset.try_into().ok()?,
        unit.address_size(),
    );
    Some(files(&header.and_then(LineHeader::check).ok()?))
}
