use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-sequence-unterminated",
    severity: Severity::Error,
    summary: "A line program ends with rows that no `DW_LNE_end_sequence` follows.",
    why: "Nothing says where the last row's code ends, so consumers drop the sequence or stretch \
        it.",
    details: "Opcodes after the last sequence that make no row are harmless, and are ignored.",
    reference: "DWARF 5 §6.2.5.3",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let opcode = table.program.unterminated.as_ref()?;
    Some(LineFault {
        offset: opcode.start,
        message: "the line table's last sequence has no DW_LNE_end_sequence".to_owned(),
        text: table.bytes(opcode.clone()),
        label: "makes the first row of the last sequence",
    })
}
