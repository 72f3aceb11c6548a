use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::tables::expression::Operation;
use opdwarf_vocabulary::Kind;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::indexed_tables::unit_tables::entry_count;
use crate::rule::{Rule, Severity};
use crate::rules::references::type_not_a_type::may_be_type;
use crate::targets::Target;

pub static RULE: Rule = Rule {
    name: "expression-operand-invalid",
    severity: Severity::Error,
    summary: "An operation names a DIE, address or size that cannot be.",
    why: "gdb stops with an error, and the value is lost.",
    details: "A typed operation needs a base type in its own unit, though `DW_OP_convert` and \
        `DW_OP_reinterpret` may have 0. `DW_OP_call4`, `DW_OP_implicit_pointer` and their like \
        need the start of a DIE that is no type. An address index must be in the unit's table. \
        `DW_OP_deref_size` reads no more than an address. The constant of `DW_OP_const_type` has the \
        size of its type. So should the value that `DW_OP_deref_type` reads, but gdb extends it, so \
        that is a warning. An entry value must hold an expression, without \
        `DW_OP_push_object_address`.\n\n\
        GCC leaves each implicit pointer of a split unit to a relocation, which a `.dwo` file \
        cannot have, so that it refers to 0. That is one warning for the unit.",
    reference: "DWARF 5 §2.5.1 and §2.6.1.1.4",
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    expression.operations.iter().find_map(|operation| {
        (operation.typed_operands())
            .find_map(|operand| operand_fault(context, expression, operation, operand))
            .or_else(|| entry_value_fault(expression, operation))
    })
}

/// The fault of an operation that reads a value of the generic type from more bytes than it has.
pub fn oversized_read(operation: &Operation, address_size: u8) -> Option<Fault> {
    let is_sized_read = matches!(operation.opcode, DW_OP_deref_size | DW_OP_xderef_size);
    let size = operation.operands[0];
    (is_sized_read && size > address_size.into()).then(|| {
        let cause = format!("reads {size} bytes, and an address has {address_size}");
        Fault::of(operation, cause)
    })
}

/// Checks what §2.5.1.7 asks of the expression inside `DW_OP_entry_value`.
fn entry_value_fault(expression: &Expression<'_, '_>, operation: &Operation) -> Option<Fault> {
    let cause = if operation.is_entry_value() && operation.block().is_empty() {
        "holds no expression"
    } else if expression.is_nested && operation.opcode == DW_OP_push_object_address {
        "has no object inside an entry value"
    } else {
        return None;
    };
    Some(Fault::of(operation, cause.to_owned()))
}

fn operand_fault(
    context: &Context<'_, '_>,
    expression: &Expression<'_, '_>,
    operation: &Operation,
    (kind, value): (Kind, u64),
) -> Option<Fault> {
    let cause = match kind {
        Kind::ReferenceUleb128 => return base_type_fault(context, operation, value),
        Kind::Reference(_) | Kind::ReferenceInSection => {
            let (target, origin) = match kind {
                Kind::Reference(_) => (context.in_unit(value), "its unit"),
                _ => (context.in_section(value), ".debug_info"),
            };
            // A vendor's tag may give a reference a meaning of its own.
            let is_standard = |tag: DwTag| tag.max(expression.die.tag()) < DW_TAG_lo_user;
            match target {
                Target::Nothing => format!("refers to {value:#x} in {origin}, where no DIE starts"),
                Target::Die(die) if is_standard(die.tag()) && may_be_type(die.tag()) => {
                    format!("refers to a {}, which has no value", context.mention(die))
                }
                _ => return None,
            }
        }
        Kind::AddressIndex => {
            let count = entry_count(context, SectionId::DebugAddr)?;
            if value < count {
                return None;
            }
            format!("has the index {value}, past the unit's {count} addresses")
        }
        Kind::Unsigned(_) => return oversized_read(operation, context.unit.address_size()),
        _ => return None,
    };
    let mut fault = Fault::of(operation, cause);
    // GCC leaves the reference to a relocation, which a `.dwo` file cannot have.
    if kind == Kind::ReferenceInSection && value == 0 && context.unit.is_split() {
        fault.root_cause = Some(context.unit.root().offset);
        fault.severity = Some(Severity::Warning);
    }
    Some(fault)
}

/// Checks the DIE at `offset` in the unit, which a typed operation names as its type.
fn base_type_fault(context: &Context<'_, '_>, operation: &Operation, offset: u64) -> Option<Fault> {
    let opcode = operation.standard_opcode();
    // 0 stands for the generic type (§2.5.1.6).
    if offset == 0 && matches!(opcode, DW_OP_convert | DW_OP_reinterpret) {
        return None;
    }
    let base_type = match context.in_unit(offset) {
        Target::Die(die) if die.tag() == DW_TAG_base_type => die,
        Target::Die(die) => {
            let cause = format!("refers to a {}, not a base type", context.mention(die));
            return Some(Fault::of(operation, cause));
        }
        Target::Nothing => {
            let cause = format!("refers to {offset:#x} in its unit, where no DIE starts");
            return Some(Fault::of(operation, cause));
        }
        _ => return None,
    };
    let (verb, size, severity) = match opcode {
        DW_OP_const_type => ("has", operation.operands[1], None),
        DW_OP_deref_type | DW_OP_xderef_type => {
            ("reads", operation.operands[0], Some(Severity::Warning))
        }
        _ => return None,
    };
    let type_size = base_type.unsigned(DW_AT_byte_size)?;
    (size != type_size).then(|| Fault {
        severity,
        ..Fault::of(
            operation,
            format!("{verb} {size} bytes, and its type has {type_size}"),
        )
    })
}
