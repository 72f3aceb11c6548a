use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-opcode-unknown",
    severity: Severity::Warning,
    summary: "A line program has an extended opcode that is neither the standard's nor in the \
        vendors' range.",
    why: "gdb stops reading the table there, and loses the rows that follow.",
    details: "An extended opcode of length 0 counts too, unless it is padding after the last sequence. \
        Extended opcodes from `DW_LNE_lo_user` on, and standard opcodes past the standard's own, \
        are vendors': their lengths let readers skip them. `DW_LNE_define_file` is accepted in \
        DWARF 5 too, which deprecates it. There is one finding for each table.",
    reference: "DWARF 5 §6.2.5.3 and §7.22",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let unknown = &table.program.unknown;
    let (offset, (code, opcode)) = unknown.first()?;
    let what = match code {
        Some(code) => format!("the extended opcode {code:#x} is unknown"),
        None => "an extended opcode has the length 0, and so no code".to_owned(),
    };
    Some(LineFault {
        offset: *offset,
        message: what + &unknown.in_all("opcodes"),
        text: table.bytes(opcode.clone()),
        label: "a zero, the length, the opcode and its operands",
    })
}
