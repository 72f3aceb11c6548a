use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-opcode-length-mismatch",
    severity: Severity::Error,
    summary: "An extended line opcode's length differs from the size of its operands.",
    why: "Readers that know the opcode and readers that trust its length go on at different bytes.",
    details: "The operand of `DW_LNE_set_address` has the table's address size, which before DWARF \
        5 is the unit's. Vendors' opcodes are skipped. Nothing else in such a table is checked.",
    reference: "DWARF 5 §6.2.3 and §6.2.5.3",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let wrong_length = table.program.wrong_length.as_ref()?;
    let (name, stated) = (gimli::DwLne(wrong_length.code), wrong_length.stated);
    let message = match wrong_length.needed {
        Some(needed) => format!("{name} has the length {stated}, but takes {needed}"),
        None => format!("{name} has the length {stated}, which cuts its operands short"),
    };
    Some(LineFault {
        offset: wrong_length.place.start,
        message,
        text: table.bytes(wrong_length.place.clone()),
        label: "a zero, the length, the opcode and its operands",
    })
}
