use std::collections::BTreeMap;

use gimli::constants::*;
use opdwarf_dwarf::tables::expression::{DECLARED, Operation};

use super::expression::{Decoded, Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-stack-underflow",
    severity: Severity::Error,
    summary: "An operation takes more values than the stack holds, or an expression leaves none.",
    why: "Consumers stop with an error, and the value is lost.",
    details: "The stack starts empty, or with the object's address for `DW_AT_data_member_location`, \
        `DW_AT_vtable_elem_location` and `DW_AT_use_location`. In a generic subrange it holds the dimension. \
        A `DW_TAG_dwarf_procedure` is not checked, since it works on its caller's stack. Where branches \
        meet, the deeper stack counts. The check ends at a backward branch or a call.",
    reference: "DWARF 5 §2.5.1",
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let initial_depth = match (expression.die.tag(), expression.attribute) {
        _ if expression.is_nested => 0,
        // A procedure takes its arguments from its caller's stack (§2.5.1.5).
        (DW_TAG_dwarf_procedure, DW_AT_location) => return None,
        // The address of the containing object (§5.7.6, §5.7.8).
        (_, DW_AT_data_member_location | DW_AT_vtable_elem_location) => 1,
        // The pointer to a member, and the address of the object (§5.14).
        (_, DW_AT_use_location) => 2,
        // The number of the dimension (§5.13).
        (DW_TAG_generic_subrange, _) => 1,
        _ => 0,
    };
    find_underflow(expression, initial_depth)
}

/// The depth of the entry that is known to be a composite to which a piece can be added, if any is.
/// Forgetting one only makes the stack seem deeper.
#[derive(Default)]
struct OpenComposite(Option<u64>);

impl OpenComposite {
    /// How many entries the operation takes and leaves on a stack of this depth that can hold locations.
    fn apply(&mut self, operation: &Operation, depth: u64) -> Option<(u64, u64)> {
        if !operation.is_piece() {
            let (taken, left) = Decoded::effect_with_locations(operation)?;
            self.0 = self
                .0
                .filter(|&composite| composite.saturating_add(taken) <= depth);
            return Some((taken, left));
        }
        // A piece adds the top entry to a composite right below it, or else the top entry becomes or
        // stays a composite. On an empty stack it starts one.
        let (taken, left) = match self.0 {
            Some(composite) if composite + 1 == depth => (1, 0),
            _ => (0, u64::from(depth == 0)),
        };
        self.0 = Some(depth - taken + left);
        Some((taken, left))
    }
}

/// The first operation that lacks its operands, when the stack starts with `initial_depth` values.
pub fn find_underflow(expression: &Decoded<'_>, initial_depth: u64) -> Option<Fault> {
    // `None` in code that only a branch can reach.
    let mut depth = Some(initial_depth);
    let mut depth_at_targets: BTreeMap<usize, u64> = BTreeMap::new();
    let mut composite = OpenComposite::default();
    for operation in expression.operations {
        if let Some(at_target) = depth_at_targets.remove(&operation.place.start) {
            depth = depth.max(Some(at_target));
            composite = OpenComposite::default();
        }
        let Some(before) = depth else {
            continue;
        };
        let (taken, left) = if expression.has_locations_on_stack {
            composite.apply(operation, before)?
        } else {
            operation.stack_effect()?
        };
        if before < taken {
            let cause = format_args!("needs {taken} on the stack, which holds {before}");
            return Some(expression.fault(operation, cause));
        }
        let after = before - taken + left;
        if let Some(target) = operation.branch_target() {
            if target < operation.place.end {
                return None;
            }
            let at_target = depth_at_targets.entry(target).or_default();
            *at_target = after.max(*at_target);
        }
        depth = (operation.opcode != DW_OP_skip).then_some(after);
    }
    let last = expression.operations.last()?;
    let needs_value = !last.is_piece()
        && !last.ends_location()
        && !matches!(last.opcode, DW_OP_nop | DW_OP_GNU_uninit)
        && (last.opcode != DECLARED || last.stack_effect() != Some((0, 0)));
    let final_depth = depth.max(depth_at_targets.remove(&last.place.end));
    (needs_value && expression.error.is_none() && final_depth == Some(0))
        .then(|| expression.fault(last, "is the last, and leaves the stack empty"))
}
