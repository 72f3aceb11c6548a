use gimli::constants::*;
use opdwarf_dwarf::tables::expression::Operation;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "tls-offset-after-operator",
    severity: Severity::Warning,
    summary: "The operation that makes a thread-local address comes before the offset that it takes.",
    why: "gdb finds the stack empty or takes another value for the offset, so the variable is lost \
        or wrong there.",
    details: "GCC writes the two in this order wherever a thread-local address is part of a variable's \
        value. It breaks the standard, but no flag avoids it, so it is a warning.",
    reference: "DWARF 5 §2.5.1.3",
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let operations = expression.operations;
    let is_offset = |operation: &Operation| {
        matches!(
            operation.standard_opcode(),
            DW_OP_const4u | DW_OP_const8u | DW_OP_constx | DW_OP_addr | DW_OP_addrx
        )
    };
    let is_swapped = |&index: &usize| {
        operations[index].standard_opcode() == DW_OP_form_tls_address
            && operations.get(index + 1).is_some_and(is_offset)
            && !operations[..index].last().is_some_and(is_offset)
    };
    let index = (0..operations.len()).find(is_swapped)?;
    Some(Fault::of(&operations[index], "comes before its offset"))
}
