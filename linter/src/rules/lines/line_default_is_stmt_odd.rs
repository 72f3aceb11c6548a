use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-default-is-stmt-odd",
    severity: Severity::Note,
    summary: "A line table's `default_is_stmt` is neither 0 nor 1.",
    why: "The register is a boolean, so another value suggests that the header's fields are out of \
        place.",
    details: "Readers take any value but 0 for true. A producer that writes \
        `maximum_operations_per_instruction` in a table of version 3, or leaves it out in version \
        4, shifts this field.",
    reference: "DWARF 5 §6.2.2 and §6.2.4",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    // `line_base`, `line_range` and `opcode_base` lie between the field and the opcode lengths.
    let offset = table.header.opcode_lengths_offset() - 4;
    let value = table.header.section[offset];
    (value > 1).then(|| LineFault {
        offset,
        message: format!("default_is_stmt is {value}"),
        text: table.bytes(offset..offset + 1),
        label: "not a boolean",
    })
}
