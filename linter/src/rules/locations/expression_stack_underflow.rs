use std::collections::BTreeMap;

use gimli::constants::*;

use super::expression::{Expression, Fault, Op};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-stack-underflow",
    severity: Severity::Error,
    summary: "An operation takes more values than the stack holds, or an expression leaves none.",
    why: "Consumers stop with an error, and the value is lost.",
    details: "The stack starts empty, or with the object's address for `DW_AT_data_member_location`, \
        `DW_AT_vtable_elem_location` and `DW_AT_use_location`. In a generic subrange it holds the dimension. Where branches meet, the deeper \
        stack counts. The check ends at a backward branch or a call.",
    reference: "DWARF 5 §2.5.1",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let mut depth = Some(match expression.attribute {
        _ if expression.is_nested => 0,
        DW_AT_data_member_location | DW_AT_vtable_elem_location => 1,
        DW_AT_use_location => 2,
        // The dimension (§5.5).
        _ => u64::from(expression.die.tag() == DW_TAG_generic_subrange),
    });
    // The depths that forward branches bring, by their targets.
    let mut arrivals: BTreeMap<usize, u64> = BTreeMap::new();
    for op in expression.ops {
        depth = depth.max(arrivals.remove(&op.place.start));
        let Some(before) = depth else {
            continue;
        };
        let (needs, leaves) = effect(op)?;
        if before < needs {
            return Some(op.fault(format_args!(
                "needs {needs} on the stack, which holds {before}"
            )));
        }
        let after = before - needs + leaves;
        if let Some(target) = op.target() {
            let arrival = arrivals
                .entry(Some(target).filter(|&target| target >= op.place.end)?)
                .or_default();
            *arrival = after.max(*arrival);
        }
        depth = (op.code != DW_OP_skip).then_some(after);
    }
    let last = expression.ops.last().filter(|last| {
        !last.is_piece()
            && !last.ends_location()
            && !matches!(last.code, DW_OP_nop | DW_OP_GNU_uninit)
    })?;
    (expression.stop.is_none() && depth.max(arrivals.remove(&last.place.end)) == Some(0))
        .then(|| last.fault("is the last, and leaves the stack empty"))
}

/// How many values it takes, and how many it leaves in their place. None where that is unknown.
fn effect(op: &Op<'_>) -> Option<(u64, u64)> {
    Some(match op.code {
        DW_OP_call2 | DW_OP_call4 | DW_OP_call_ref => return None,
        DW_OP_dup => (1, 2),
        DW_OP_drop | DW_OP_bra => (1, 0),
        DW_OP_over => (2, 3),
        DW_OP_pick => (op.operands[0] + 1, op.operands[0] + 2),
        DW_OP_swap => (2, 2),
        DW_OP_rot => (3, 3),
        DW_OP_deref
        | DW_OP_deref_size
        | DW_OP_deref_type
        | DW_OP_GNU_deref_type
        | DW_OP_abs
        | DW_OP_neg
        | DW_OP_not
        | DW_OP_plus_uconst
        | DW_OP_form_tls_address
        | DW_OP_GNU_push_tls_address
        | DW_OP_convert
        | DW_OP_GNU_convert
        | DW_OP_reinterpret
        | DW_OP_GNU_reinterpret
        | DW_OP_stack_value => (1, 1),
        DW_OP_xderef | DW_OP_xderef_size | DW_OP_xderef_type | DW_OP_and | DW_OP_div
        | DW_OP_minus | DW_OP_mod | DW_OP_mul | DW_OP_or | DW_OP_plus | DW_OP_shl | DW_OP_shr
        | DW_OP_shra | DW_OP_xor | DW_OP_eq | DW_OP_ge | DW_OP_gt | DW_OP_le | DW_OP_lt
        | DW_OP_ne => (2, 1),
        DW_OP_skip | DW_OP_nop | DW_OP_GNU_uninit => (0, 0),
        // Consumers differ on whether a piece takes its value off the stack.
        _ if op.is_piece() || op.ends_location() => (0, 0),
        _ => (0, 1),
    })
}
