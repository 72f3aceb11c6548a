use gimli::constants::*;

use super::expression::{Decoded, Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-branch-invalid",
    severity: Severity::Error,
    summary: "A branch leaves its expression, lands within an operation, or loops for ever.",
    why: "Evaluation then runs on garbage, or never ends.",
    details: "The end of the expression is a valid target. A branch by 0 does nothing, and is not \
        reported.",
    reference: "DWARF 5 §2.5.1.5",
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    find_invalid_branch(expression)
}

/// The first branch whose target is not an operation of the expression or its end.
pub fn find_invalid_branch(expression: &Decoded<'_>) -> Option<Fault> {
    let operations = expression.operations;
    let branches = || operations.iter().filter(|operation| operation.is_branch());
    let is_only_branch = branches().nth(1).is_none();
    branches().find_map(|branch| {
        // A loop is certainly endless only if no other branch can leave it.
        let is_lone_skip = branch.opcode == DW_OP_skip && is_only_branch;
        let starts_operation = |target| {
            (operations.binary_search_by_key(&target, |operation| operation.place.start)).is_ok()
        };
        let bounds = expression.place.start..=expression.place.end;
        let outcome = match branch
            .branch_target()
            .filter(|target| bounds.contains(target))
        {
            None => "out of the expression",
            Some(target) if target < branch.place.end && is_lone_skip => "and so never ends",
            // Past a vendor's operation, any byte may start another.
            Some(target) if target >= expression.end() || starts_operation(target) => return None,
            Some(_) => "into the middle of an operation",
        };
        let distance = branch.operands[0] as i64;
        Some(Fault::of(
            branch,
            format_args!("branches by {distance}, {outcome}"),
        ))
    })
}
