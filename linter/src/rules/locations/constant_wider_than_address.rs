use gimli::constants::*;

use super::expression::{Expression, Fault, Op};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "constant-wider-than-address",
    severity: Severity::Note,
    summary: "An expression pushes a constant that does not fit the size of an address.",
    why: "The stack's untyped values have that size, so gdb drops the high bits.",
    details: "A wider value needs `DW_OP_const_type`, `DW_OP_implicit_value` or pieces. A negative \
        number that fits once cut is allowed.",
    reference: "DWARF 5 §2.5.1",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let bits = Some(8 * u32::from(context.unit.address_size())).filter(|&bits| bits < 64)?;
    let is_constant = |op: &&Op<'_>| (DW_OP_const1u..=DW_OP_consts).contains(&op.code);
    let op =
        expression.ops.iter().filter(is_constant).find(|op| {
            op.operands[0] >> bits != 0 && (op.operands[0] as i64) >> (bits - 1) != -1
        })?;
    Some(op.fault(format_args!(
        "pushes {:#x}, and an address has {bits} bits",
        op.operands[0]
    )))
}
