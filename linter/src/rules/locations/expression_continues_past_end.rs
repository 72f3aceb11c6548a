use gimli::constants::*;
use opdwarf_dwarf::tables::expression::{DECLARED, Operation};

use super::expression::{Decoded, Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-continues-past-end",
    severity: Severity::Error,
    summary: "An operation follows one that ends a location.",
    why: "gdb refuses the expression, and perf probe reads only its first operation and gives a \
        wrong value.",
    details: "A register, `DW_OP_stack_value`, an implicit value and an implicit pointer may be \
        followed only by a piece. A location with pieces must end in one.\n\n\
        In DWARF 6, and under a proposal with `locations_on_stack`, such a location is an entry of the \
        stack. It is then a fault only if one of the standard's operations takes it as a value.",
    reference: "DWARF 5 §2.6.1.1 and §2.6.1.2",
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    if expression.has_locations_on_stack {
        return location_taken_as_value(expression);
    }
    let (mut previous, mut has_pieces, mut fault) = (None::<&Operation>, false, None);
    for operation in expression.operations {
        match operation.opcode {
            // GNU's mark for a variable that has no value yet may follow anything.
            DW_OP_GNU_uninit | DW_OP_nop => continue,
            // Each arm of a branch may end a location of its own.
            DW_OP_bra | DW_OP_skip => return None,
            // A proposal's operation may qualify a location, as `DW_OP_GNU_uninit` does.
            DECLARED
                if operation
                    .stack_effect()
                    .is_none_or(|effect| effect == (0, 0)) =>
            {
                return fault;
            }
            DW_OP_piece | DW_OP_bit_piece => has_pieces = true,
            _ if fault.is_none() => {
                fault = previous.filter(|end| end.ends_location()).map(|end| {
                    expression.fault(
                        operation,
                        format_args!("follows {}, which ends a location", end.opcode),
                    )
                });
            }
            _ => {}
        }
        previous = Some(operation);
    }
    let last = previous?;
    if fault.is_none() && has_pieces && !last.is_piece() && expression.error.is_none() {
        return Some(expression.fault(last, "comes after the last piece, and is in none"));
    }
    fault
}

/// The first of the standard's operations that needs a value, and gets a register or an implicit location.
/// Only a location in memory converts to a value. The check ends at a branch or a call.
fn location_taken_as_value(expression: &Decoded<'_>) -> Option<Fault> {
    let operations = expression.operations;
    if !(operations.windows(2)).any(|pair| pair[0].ends_location() && !pair[1].is_piece()) {
        return None;
    }
    // The top entries of the stack. Each that is such a location has the operation that pushed it.
    let mut stack: Vec<Option<&Operation>> = Vec::new();
    for operation in operations
        .iter()
        .take_while(|operation| !operation.is_branch())
    {
        let (taken, left) = Decoded::effect_with_locations(operation)?;
        let kept = stack.len().saturating_sub(taken as usize);
        match operation.standard_opcode() {
            DW_OP_piece | DW_OP_bit_piece | DW_OP_dup | DW_OP_over | DW_OP_pick | DW_OP_swap
            | DW_OP_rot => {
                stack.clear();
                continue;
            }
            DECLARED | DW_OP_drop | DW_OP_deref | DW_OP_deref_size | DW_OP_deref_type => {}
            _ => {
                if let Some(location) = stack[kept..].iter().flatten().next() {
                    let cause = format_args!(
                        "needs a value, and gets the location of {}",
                        location.opcode
                    );
                    return Some(expression.fault(operation, cause));
                }
            }
        }
        stack.truncate(kept);
        stack.extend((0..left).map(|_| operation.ends_location().then_some(operation)));
    }
    None
}
