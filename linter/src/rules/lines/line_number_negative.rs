use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-number-negative",
    severity: Severity::Error,
    summary: "A row's line is below 0.",
    why: "The `line` register is unsigned, so LLVM shows a line near 4294967296 for those \
        addresses.",
    details: "The register may go below 0 between rows. The row that ends a sequence has no \
        position, and is skipped. There is one finding for each table.",
    reference: "DWARF 5 §6.2.2 and §6.2.5.2",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let rows = &table.program.below_zero;
    let (offset, (line, opcode)) = rows.first()?;
    Some(LineFault {
        offset: *offset,
        message: format!("a row is at line {line}{}", rows.in_all("rows")),
        text: table.bytes(opcode.clone()),
        label: "the opcode that makes the row",
    })
}
