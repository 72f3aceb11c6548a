use gimli::constants::*;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-continues-past-end",
    severity: Severity::Error,
    summary: "An operation follows one that ends a location.",
    why: "gdb refuses the expression, and perf probe reads only its first operation and gives a \
        wrong value.",
    details: "A register, `DW_OP_stack_value`, an implicit value and an implicit pointer may be \
        followed only by a piece. A location with pieces must end in one.",
    reference: "DWARF 5 §2.6.1.1 and §2.6.1.2",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    // GNU's mark for a variable that has no value yet may follow anything.
    let ops = || {
        expression
            .ops
            .iter()
            .filter(|op| !matches!(op.code, DW_OP_GNU_uninit | DW_OP_nop))
    };
    // Each arm of a branch may end a location of its own.
    let branches = || ops().any(|op| op.target().is_some());
    if let Some((end, next)) = ops()
        .zip(ops().skip(1))
        .find(|(op, next)| op.ends_location() && !next.is_piece())
        && !branches()
    {
        return Some(next.fault(format_args!(
            "follows {}, which ends a location",
            end.operation
        )));
    }
    let last = ops().next_back().filter(|last| {
        !last.is_piece()
            && expression.stop.is_none()
            && ops().any(|op| op.is_piece())
            && !branches()
    })?;
    Some(last.fault("comes after the last piece, and is in none"))
}
