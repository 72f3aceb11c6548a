use std::fmt;

use gimli::constants::*;
use opdwarf_dwarf::tables::expression::{DECLARED, Operation};

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};
use crate::targets::Target;

pub static RULE: Rule = Rule {
    name: "expression-type-mismatch",
    severity: Severity::Warning,
    summary: "An operation takes values whose types do not suit it or each other.",
    why: "gdb refuses to evaluate the expression, so the value is lost.",
    details: "The two operands of an arithmetic, logical or relational operation need the same \
        type. As in gdb, types match if they have the same size and are both signed, both \
        unsigned or both floating, and the generic type counts as signed. Logical operations, \
        shifts, `DW_OP_mod` and addresses need an integral type, and `DW_OP_reinterpret` must \
        keep the size. The check ends at the first branch or call, and an entry value may have \
        any type.\n\n\
        Compilers write such expressions and no flag avoids them, so this is a warning.",
    reference: "DWARF 5 §2.5.1.3 to §2.5.1.6",
};

/// The type of a value on the stack (§2.5.1).
#[derive(Clone, Copy, PartialEq, Eq)]
struct StackType {
    class: TypeClass,
    size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TypeClass {
    Generic,
    Signed,
    Unsigned,
    Float,
}

impl StackType {
    /// The base type at this offset in the unit. `None` if its size or encoding is unusual.
    fn at(context: &Context<'_, '_>, offset: u64) -> Option<Self> {
        if offset == 0 {
            let size = context.unit.address_size().into();
            return Some(Self {
                class: TypeClass::Generic,
                size,
            });
        }
        let Target::Die(die) = context.in_unit(offset) else {
            return None;
        };
        let class = match DwAte(die.unsigned(DW_AT_encoding)?.try_into().ok()?) {
            DW_ATE_signed | DW_ATE_signed_char => TypeClass::Signed,
            DW_ATE_unsigned | DW_ATE_unsigned_char => TypeClass::Unsigned,
            DW_ATE_float => TypeClass::Float,
            _ => return None,
        };
        Some(Self {
            class,
            size: die.unsigned(DW_AT_byte_size)?,
        })
    }

    fn matches(self, other: Self) -> bool {
        let is_signed = |class| matches!(class, TypeClass::Generic | TypeClass::Signed);
        self.size == other.size
            && (self.class == other.class || (is_signed(self.class) && is_signed(other.class)))
    }
}

impl fmt::Display for StackType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = match self.class {
            TypeClass::Generic => return f.write_str("the generic type"),
            TypeClass::Signed => "a signed",
            TypeClass::Unsigned => "an unsigned",
            TypeClass::Float => "a floating",
        };
        write!(f, "{class} type of {} bits", u128::from(self.size) * 8)
    }
}

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let operations = expression.operations;
    if operations
        .iter()
        .all(|operation| operation.base_type().is_none())
    {
        return None;
    }
    let generic = StackType::at(context, 0);
    // A value's type is `None` where it is not known.
    let mut stack: Vec<Option<StackType>> = Vec::new();
    for operation in operations
        .iter()
        .take_while(|operation| keeps_types_known(expression, operation))
    {
        let (taken, left) = operation.stack_effect()?;
        let first_taken = stack.len().checked_sub(taken as usize)?;
        let operands = &mut stack[first_taken..];
        let stated = (operation.base_type()).map(|offset| StackType::at(context, offset));
        if let Some(cause) = mismatch(operation, operands, stated.flatten()) {
            return Some(Fault::of(operation, cause));
        }
        let result = match operation.standard_opcode() {
            DW_OP_dup | DW_OP_over | DW_OP_pick => {
                stack.push(stack[first_taken]);
                continue;
            }
            DW_OP_swap | DW_OP_rot => {
                operands.rotate_right(1);
                continue;
            }
            DW_OP_eq | DW_OP_ne | DW_OP_lt | DW_OP_le | DW_OP_gt | DW_OP_ge => generic,
            DW_OP_deref | DW_OP_deref_size | DW_OP_xderef | DW_OP_xderef_size => generic,
            DW_OP_form_tls_address => generic,
            // These take their type from another expression.
            DW_OP_entry_value | DW_OP_GNU_variable_value => None,
            _ => stated.or(operands.first().copied()).unwrap_or(generic),
        };
        stack.truncate(first_taken);
        stack.extend((left > 0).then_some(result));
    }
    None
}

/// Whether the types on the stack are still known after this operation.
fn keeps_types_known(expression: &Expression<'_, '_>, operation: &Operation) -> bool {
    let pushes_location =
        expression.has_locations_on_stack && (operation.ends_location() || operation.is_piece());
    !operation.is_branch() && operation.opcode != DECLARED && !pushes_location
}

/// Why the operation cannot take `operands`. `stated` is the type that it names, if any.
fn mismatch(
    operation: &Operation,
    operands: &[Option<StackType>],
    stated: Option<StackType>,
) -> Option<String> {
    let (needs_same_type, needs_integers) = match operation.standard_opcode() {
        DW_OP_plus | DW_OP_minus | DW_OP_mul | DW_OP_div => (true, false),
        DW_OP_eq | DW_OP_ne | DW_OP_lt | DW_OP_le | DW_OP_gt | DW_OP_ge => (true, false),
        DW_OP_mod | DW_OP_and | DW_OP_or | DW_OP_xor => (true, true),
        DW_OP_shl | DW_OP_shr | DW_OP_shra => (true, true),
        DW_OP_not | DW_OP_plus_uconst | DW_OP_form_tls_address => (false, true),
        DW_OP_deref | DW_OP_deref_size | DW_OP_deref_type => (false, true),
        DW_OP_xderef | DW_OP_xderef_size | DW_OP_xderef_type => (false, true),
        DW_OP_reinterpret => {
            let (from, to) = (operands[0]?, stated?);
            return (from.size != to.size)
                .then(|| format!("changes the size, from {from} to {to}"));
        }
        _ => return None,
    };
    if let (true, &[Some(left), Some(right)]) = (needs_same_type, operands)
        && !left.matches(right)
    {
        return Some(format!("combines {left} with {right}"));
    }
    let float = (operands.iter().flatten()).find(|operand| operand.class == TypeClass::Float)?;
    needs_integers.then(|| format!("needs an integral type, and gets {float}"))
}
