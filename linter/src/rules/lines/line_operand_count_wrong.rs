use gimli::DW_LNS_fixed_advance_pc;
use opdwarf_vocabulary::Opcode;

use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-operand-count-wrong",
    severity: Severity::Error,
    summary: "`standard_opcode_lengths` gives a standard opcode the wrong number of operands.",
    why: "Readers that know the opcode and readers that skip it go on at different bytes.",
    details: "`DW_LNS_fixed_advance_pc` may have 1, as producers write it, or 0, since its operand \
        is not a LEB128. Opcodes past those of the table's version are vendors', and may have any \
        number. Nothing else in such a table is checked.",
    reference: "DWARF 5 §6.2.4 and §6.2.5.2",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let lengths = table.header.standard_opcode_lengths;
    let last = if table.header.encoding.version == 2 {
        9
    } else {
        12
    };
    (1..=last).zip(lengths).find_map(|(code, &stated)| {
        let operation = table.known(Opcode::Byte(code))?;
        let count = operation.operands.len();
        let is_right =
            usize::from(stated) == count || (code, stated) == (DW_LNS_fixed_advance_pc.0, 0);
        (!is_right).then(|| LineFault {
            offset: table.header.opcode_lengths_offset(),
            message: format!(
                "the standard_opcode_lengths entry for {operation} is {stated}, not {count}"
            ),
            text: crate::excerpt::hex(lengths),
            label: "standard_opcode_lengths",
        })
    })
}
