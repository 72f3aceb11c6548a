use super::faults::{self, Fault};
use super::table::Table;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-opcode-length-mismatch",
    severity: Severity::Error,
    summary: "An extended line opcode's length differs from the size of its operands.",
    why: "Readers that know the opcode and readers that trust its length go on at different bytes.",
    details: "The operand of `DW_LNE_set_address` has the table's address size, which before DWARF \
        5 is the unit's. Vendors' opcodes are passed over. Nothing else in such a table is judged.",
    reference: "DWARF 5 §6.2.3 and §6.2.5.3",
    checks: &[Check::Unit(|context, report| {
        faults::report(&RULE, context, report)
    })],
};

pub(super) fn find(table: &Table<'_, '_>) -> Option<Fault> {
    let misfit = table.program.misfit.as_ref()?;
    let (name, stated) = (gimli::DwLne(misfit.code), misfit.stated);
    let message = match misfit.needed {
        Some(needed) => format!("{name} has the length {stated}, but takes {needed}"),
        None => format!("{name} has the length {stated}, which cuts its operands short"),
    };
    Some(Fault {
        offset: misfit.place.start,
        message,
        text: table.bytes(misfit.place.clone()),
        label: "a zero, the length, the opcode and its operands",
    })
}
