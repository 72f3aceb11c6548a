use opdwarf_dwarf::tables::expression::Operation;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "constant-wider-than-address",
    severity: Severity::Note,
    summary: "An expression pushes a constant that does not fit the size of an address.",
    why: "The stack's untyped values have that size, so gdb drops the high bits.",
    details: "A wider value needs `DW_OP_const_type`, `DW_OP_implicit_value` or pieces. A negative \
        number that fits once cut is allowed.",
    reference: "DWARF 5 §2.5.1",
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let bits = 8 * u32::from(context.unit.address_size());
    if !(8..64).contains(&bits) {
        return None;
    }
    let is_too_wide = |operation: &&Operation| {
        let value = operation.operands[0];
        operation.constant().is_some() && value >> bits != 0 && (value as i64) >> (bits - 1) != -1
    };
    let operation = expression.operations.iter().find(is_too_wide)?;
    let value = operation.operands[0];
    Some(Fault::of(
        operation,
        format_args!("pushes {value:#x}, and an address has {bits} bits"),
    ))
}
