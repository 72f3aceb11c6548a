use gimli::constants::*;

use super::expression::{Expression, Fault, Op};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "tls-offset-after-operator",
    severity: Severity::Warning,
    summary: "The operation that makes a thread-local address comes before the offset that it takes.",
    why: "gdb finds the stack empty or takes another value for the offset, so the variable is lost \
        or wrong there.",
    details: "GCC writes the two in this order wherever a thread-local address is part of a variable's \
        value. It breaks the standard, but no flag avoids it, so it is a warning.",
    reference: "DWARF 5 §2.5.1.3",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let ops = expression.ops;
    let is_offset = |op: &Op<'_>| {
        matches!(
            op.code,
            DW_OP_const4u
                | DW_OP_const8u
                | DW_OP_constx
                | DW_OP_GNU_const_index
                | DW_OP_addr
                | DW_OP_addrx
                | DW_OP_GNU_addr_index
        )
    };
    let is_swapped = |&index: &usize| {
        matches!(
            ops[index].code,
            DW_OP_form_tls_address | DW_OP_GNU_push_tls_address
        ) && ops.get(index + 1).is_some_and(is_offset)
            && !ops[..index].last().is_some_and(is_offset)
    };
    Some(ops[(0..ops.len()).find(is_swapped)?].fault("comes before its offset"))
}
