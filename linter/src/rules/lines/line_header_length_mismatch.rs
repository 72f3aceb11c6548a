use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-header-length-mismatch",
    severity: Severity::Error,
    summary: "A line table's `header_length` reaches past its last file entry.",
    why: "Consumers that trust the length skip the first opcodes, and those that do not start the \
        program at another byte.",
    details: "The program follows the file names directly, or after zeros that pad the header. Fields \
        that a proposal declares may come between, as may the 4 bytes that go with NVIDIA's opcodes. Nothing \
        else in a table with this fault is checked. A length that ends before the last file entry \
        does is reported as `unreadable-dwarf`.",
    reference: "DWARF 5 §6.2.4",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let (end, program) = (table.header.files.place.end, table.header.program.start);
    let stated = table.header.header_length;
    let (gap, opcodes) = table.header.section[end..].split_at(program - end);
    // A length that is 1 too large takes in the zero with which `DW_LNE_set_address` starts.
    let rest_of_set_address = [table.unit.address_size + 1, gimli::DW_LNE_set_address.0];
    let is_padding =
        gap.iter().all(|&byte| byte == 0) && !opcodes.starts_with(&rest_of_set_address);
    let declared = table.vocabulary.declared().line_header_fields.as_ref();
    let has_more_fields = declared
        .is_some_and(|(fields, _)| table.header.declared_fields(fields).is_some())
        || (table.program.has_nvidia_opcodes && gap.len() == 4);
    (!gap.is_empty() && !is_padding && !has_more_fields).then(|| LineFault {
        offset: end,
        message: format!(
            "header_length is {stated}, but the header's fields take {} bytes",
            stated - (program - end)
        ),
        text: table.bytes(end..program),
        label: "between the file names and the program",
    })
}
