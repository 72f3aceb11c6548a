use gimli::constants::*;
use opdwarf_dwarf::tables::expression::{DECLARED, Operation};

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expression-continues-past-end",
    severity: Severity::Error,
    summary: "An operation follows one that ends a location.",
    why: "gdb refuses the expression, and perf probe reads only its first operation and gives a \
        wrong value.",
    details: "A register, `DW_OP_stack_value`, an implicit value and an implicit pointer may be \
        followed only by a piece. A location with pieces must end in one.",
    reference: "DWARF 5 §2.6.1.1 and §2.6.1.2",
};

pub fn judge<'a>(_: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    if expression.has_locations_on_stack {
        return None;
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
