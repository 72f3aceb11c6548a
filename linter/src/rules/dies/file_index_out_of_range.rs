use gimli::constants::*;
use opdwarf_vocabulary::{Class, names_a_file};

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "file-index-out-of-range",
    severity: Severity::Error,
    summary: "`DW_AT_decl_file` or `DW_AT_call_file` names no file of the unit's line table.",
    why: "The declaration or call has no source file, and perf probe skips such a function.",
    details: "There is one finding for a unit, with a count. Before DWARF 5, files count from 1 and 0 \
        means none. dwz once moved DIEs to a unit with another table and kept their indexes (dwz \
        bug 27212).",
    reference: "DWARF 5 §2.14 and §6.2.4",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let unit = context.unit;
    // A split unit uses its skeleton's table.
    let header = match unit.line_header() {
        Ok(None)
            if unit.is_split()
                || context
                    .tree
                    .root()
                    .is_none_or(|root| root.has(DW_AT_stmt_list)) =>
        {
            return;
        }
        Ok(header) => header,
        Err(_) => return,
    };
    // 0 means no file wherever the table lacks a file 0 (§2.14).
    let mut end = header.map_or(1, |header| header.file_indexes().end.max(1));
    let wrong = |end: u64| {
        let mut wrong = FirstFault::default();
        context.values().each_suspect(
            |name, _| names_a_file(name),
            |column| context.values().max(column) >= end,
            |die, value| {
                if value.number >= end && value.is(Class::Constant, 5) {
                    wrong.add(die.id, (die, value));
                }
            },
        );
        wrong.into_first()
    };
    let mut first = wrong(end);
    // Finding the files of `DW_LNE_define_file` means running the line program, so that is done only
    // when an index is past the header's files.
    if first.is_some()
        && let Some(files) = unit.file_indexes()
    {
        end = end.max(files.end);
        first = wrong(end);
    }
    if let Some(((die, value), rest)) = first {
        let limit = match header {
            Some(header) if end > 1 || !header.files.is_empty() => {
                format!("the line table's last file is {}", end - 1)
            }
            Some(_) => "the line table has no files".to_owned(),
            None => "the unit has no line table".to_owned(),
        };
        let message = format!(
            "{} of {} is {}, and {limit}{rest}",
            value.name,
            context.mention(*die),
            value.number
        );
        let finding = report.attribute(die, value.name, message, "no such file");
        // Units that share an abbreviation lack their tables for one cause.
        if header.is_none()
            && !unit.is_split()
            && let Some(root) = context.tree.root()
        {
            finding.caused_by_abbreviations(context.units, unit.index, root.abbreviation.code);
        }
    }
}
