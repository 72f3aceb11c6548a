use std::ops::Range;

use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::line_header::LineHeader;
use opdwarf_dwarf::tables::macros::MacroDirective;

use super::context::MacroContext;
use crate::rule::{Rule, Severity};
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
};

pub fn find(context: &mut MacroContext<'_, '_>, unit: usize) {
    let (section, owner) = (context.section, context.owner(unit));
    let (macros, is_named) = (
        &section.units[unit],
        context.imports.named_by[unit].is_some(),
    );
    let mut starts = section
        .entries(macros)
        .filter_map(|entry| match entry.directive {
            MacroDirective::StartFile(file) => Some((entry.offset, entry.line, file)),
            _ => None,
        })
        .peekable();
    let (Some(header), Some(_)) = (&macros.header, starts.peek()) else {
        return;
    };
    let mut in_header =
        |message: String| context.add(unit, Fault::new(&RULE, macros.place.start, message));
    if header.format.is_some() && header.debug_line_offset.is_none() {
        return in_header("the macro unit starts files, but has no debug_line_offset".into());
    }
    let Some(owner) = owner else {
        return;
    };
    let files = match (
        header.debug_line_offset.as_ref().map(|field| field.value),
        owner.stmt_list,
    ) {
        // A split unit's `DW_AT_stmt_list` is in its skeleton, and is for another table.
        (Some(offset), _) if owner.is_split() && is_named => split_files(owner, offset),
        _ if owner.is_split() => None,
        (_, None) => {
            return in_header(
                "the macro unit starts files, but its compilation unit has no line table".into(),
            );
        }
        (Some(offset), Some(stmt_list)) if offset != stmt_list as u64 => {
            // A macro unit that several compilation units import names the line table of only one.
            if is_named {
                in_header(format!(
                    "the macro unit's debug_line_offset is {offset:#x}, but its compilation unit's line table is at {stmt_list:#x}"
                ));
            }
            return;
        }
        _ => owner
            .line_header()
            .ok()
            .flatten()
            .map(LineHeader::file_indexes),
    };
    let Some(files) = files else {
        return;
    };
    let (first, count) = (files.start, files.end - files.start);
    for (offset, line, file) in starts.filter(|(.., file)| !files.contains(file)) {
        let message = format!(
            "the entry starts file {file}, but the line table's files count from {first} and number {count}"
        );
        let text = format!("start_file line {line}, file {file}");
        context.add(
            unit,
            Fault::new(&RULE, offset, message).showing(text, "no such file"),
        );
    }
}

/// The indexes of the files in the line table at this offset of `.debug_line.dwo`.
fn split_files(unit: &Unit<'_>, offset: u64) -> Option<Range<u64>> {
    let header = LineHeader::read(
        unit.section(gimli::SectionId::DebugLine),
        offset.try_into().ok()?,
        unit.address_size(),
        None,
    );
    Some(header.and_then(LineHeader::check).ok()?.file_indexes())
}
