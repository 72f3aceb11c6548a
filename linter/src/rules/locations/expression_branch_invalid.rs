use gimli::constants::*;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-branch-invalid",
    severity: Severity::Error,
    summary: "A branch leaves its expression, lands within an operation, or loops for ever.",
    why: "Evaluation then runs on garbage, or never ends.",
    details: "The end of the expression is a valid target. A branch by 0 does nothing, and is not \
        reported.",
    reference: "DWARF 5 §2.5.1.5",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    // One unconditional branch backwards, and no other that could get past it.
    let mut branches = expression.ops.iter().filter(|op| op.target().is_some());
    let is_lone_skip =
        branches.next().is_some_and(|op| op.code == DW_OP_skip) && branches.next().is_none();
    expression
        .ops
        .iter()
        .filter(|op| matches!(op.code, DW_OP_bra | DW_OP_skip))
        .find_map(|op| {
            let place = match op
                .target()
                .filter(|target| (expression.place.start..=expression.place.end).contains(target))
            {
                None => "out of the expression",
                Some(target) if target < op.place.end && is_lone_skip => "and so never ends",
                // Past a vendor's operation, any byte may start another.
                Some(target)
                    if target > expression.end() || expression.index_at(target).is_some() =>
                {
                    return None;
                }
                Some(_) => "into the middle of an operation",
            };
            Some(op.fault(format_args!(
                "branches by {}, {place}",
                op.operands[0] as i64
            )))
        })
}
