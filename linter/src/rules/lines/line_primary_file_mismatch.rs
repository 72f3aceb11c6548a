use gimli::{DW_AT_comp_dir, DW_AT_name};

use super::faults::OwnTable;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-primary-file-mismatch",
    severity: Severity::Note,
    summary: "File 0 or directory 0 of a DWARF 5 line table is not the unit's own.",
    why: "A consumer that has only the line table takes another file for the primary source, or \
        looks for files in another directory.",
    details: "File 0 is the unit's `DW_AT_name`, and directory 0 its `DW_AT_comp_dir`. Producers \
        split a path between a file and its directory as they like, so only the last part of the \
        file's name is compared. A table with no files is skipped, and so are type units and \
        partial units, which use another unit's table.",
    reference: "DWARF 5 §6.2.4",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let unit = context.unit;
    if !unit.owns_line_table() || context.analysis::<OwnTable>().with_whole_rows().is_none() {
        return;
    }
    let (Some(root), Ok(Some(header))) = (context.tree.root(), unit.line_header()) else {
        return;
    };
    if header.file(0).is_none() {
        return;
    }
    let differing = |path: Option<&[u8]>, name, part: fn(&str) -> &str| {
        let entry = String::from_utf8_lossy(path?);
        let own = String::from_utf8_lossy(root.string(name)?);
        (part(&entry) != part(&own))
            .then(|| (name, format!("`{entry}`, but the unit's {name} is `{own}`")))
    };
    let found = differing(unit.file_name(0), DW_AT_name, last_part)
        .map(|found| ("file", found))
        .or_else(|| {
            Some((
                "directory",
                differing(unit.directory(0), DW_AT_comp_dir, trimmed)?,
            ))
        });
    if let Some((noun, (name, text))) = found {
        let message = format!("{noun} 0 of the line table is {text}");
        report.die(root.offset, None, message).underline(
            root.die(),
            vec![name],
            format!("not {noun} 0"),
        );
    }
}

/// The producer's host may have been Windows, whatever ours is.
const SEPARATORS: [char; 2] = ['/', '\\'];

fn last_part(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

fn trimmed(path: &str) -> &str {
    path.trim_end_matches(SEPARATORS)
}
