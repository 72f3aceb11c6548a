use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-file-out-of-range",
    severity: Severity::Error,
    summary: "A row names a file that its line table lacks.",
    why: "Consumers give those addresses no source position, or reject the table.",
    details: "In DWARF 5 the files count from 0, and in earlier versions from 1. The `file` register starts at \
        1 in both. `DW_LNE_define_file` adds a file. The row that ends a sequence has no position, \
        and is skipped. There is one finding for each table.",
    reference: "DWARF 5 §6.2.2 and §6.2.4",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let rows = &table.program.without_file;
    let (offset, (file, files, opcode)) = rows.first()?;
    let has = if files.is_empty() {
        "lists none".to_owned()
    } else {
        format!("has files {} to {}", files.start, files.end - 1)
    };
    Some(LineFault {
        offset: *offset,
        message: format!(
            "a row is in file {file}, but the table {has}{}",
            rows.in_all("rows")
        ),
        text: table.bytes(opcode.clone()),
        label: "the opcode that makes the row",
    })
}
