//! Checks that an expression in call frame information can be evaluated there (DWARF 5 §6.4.2).

use gimli::constants::*;
use opdwarf_dwarf::tables::expression::Operation;

use crate::rules::locations::expression::{Decoded, Fault};
use crate::rules::locations::expression_branch_invalid::find_invalid_branch;
use crate::rules::locations::expression_operand_invalid::oversized_read;
use crate::rules::locations::expression_stack_underflow::find_underflow;

/// What is wrong with the expression, as a clause that follows "an expression".
pub fn why_invalid(
    expression: &Decoded<'_>,
    initial_depth: u64,
    address_size: u8,
) -> Option<String> {
    if expression.place.is_empty() && initial_depth == 0 {
        return Some("that is empty".to_owned());
    }
    // LLVM's extension for GPUs allows any location description here.
    if expression.has_locations_on_stack {
        let mut operations = expression.operations.iter();
        let fault = operations
            .find_map(|operation| Some(Fault::of(operation, missing_context(operation)?)))
            .or_else(|| find_invalid_branch(expression))
            .or_else(|| find_underflow(expression, initial_depth))?;
        return Some(format!("in which {}", fault.cause));
    }
    let mut operations = expression.operations.iter();
    let fault = operations
        .find_map(|operation| Some(Fault::of(operation, why_forbidden(operation)?)))
        .or_else(|| {
            let mut operations = expression.operations.iter();
            operations.find_map(|operation| oversized_read(operation, address_size))
        })
        .or_else(|| find_invalid_branch(expression))
        .or_else(|| {
            let has_register =
                (expression.operations.iter()).any(|operation| operation.register().is_some());
            if has_register {
                None
            } else {
                find_underflow(expression, initial_depth)
            }
        })?;
    Some(format!("in which {}", fault.cause))
}

fn why_forbidden(operation: &Operation) -> Option<&'static str> {
    match operation.opcode {
        DW_OP_stack_value | DW_OP_implicit_value => {
            Some("describes a location, where a value is needed")
        }
        _ => missing_context(operation),
    }
}

/// What the operation needs that an unwinder does not have.
fn missing_context(operation: &Operation) -> Option<&'static str> {
    Some(match operation.standard_opcode() {
        DW_OP_addrx | DW_OP_constx => "needs a unit's table in .debug_addr",
        DW_OP_call2 | DW_OP_call4 | DW_OP_call_ref | DW_OP_implicit_pointer => {
            "needs a unit's DIEs"
        }
        DW_OP_GNU_parameter_ref | DW_OP_GNU_variable_value => "needs a unit's DIEs",
        _ if operation.base_type().is_some() => "needs a unit's base types",
        DW_OP_push_object_address => "needs an object",
        DW_OP_fbreg => "needs a function's frame base",
        DW_OP_call_frame_cfa => "would be circular",
        _ => return None,
    })
}
