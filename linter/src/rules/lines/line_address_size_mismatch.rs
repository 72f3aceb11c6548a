use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-address-size-mismatch",
    severity: Severity::Error,
    summary: "A line table's `address_size` differs from its unit's.",
    why: "Both give the size of an address on the target, so consumers disagree about the operand \
        of `DW_LNE_set_address`.",
    details: "Only tables of DWARF 5 have the field. Nothing else in such a table is checked.",
    reference: "DWARF 5 §6.2.4 and §7.5.1",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let (size, header) = (table.header.encoding.address_size, table.header);
    // The field follows the length and the version.
    let offset = header.start + usize::from(header.encoding.format.initial_length_size()) + 2;
    (size != table.unit.address_size).then(|| LineFault {
        offset,
        message: format!(
            "the line table has the address size {size}, but its unit has {}",
            table.unit.address_size
        ),
        text: table.bytes(offset..offset + 1),
        label: "address_size",
    })
}
