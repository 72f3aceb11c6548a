use gimli::constants::*;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};

use super::size_bounds::is_constant;
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "constant-exceeds-type",
    severity: Severity::Warning,
    summary: "An enumerator or a constant has a value that its type is too small for.",
    why: "No object has that value, so a debugger never shows the enumerator, or shows another number.",
    details: "A value may fit either as a signed or as an unsigned number, since DWARF's forms do \
        not say which it is. Only integers and enumerations are checked. There is one finding for a \
        unit, with a count.",
    reference: "DWARF 5 §4.1 and §5.9",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (values, mut faults) = (context.values(), FirstFault::default());
    for column in values.columns(|name, _| name == DW_AT_const_value) {
        if !is_constant(column.form) || column.form == DW_FORM_data1 {
            continue;
        }
        values.each_number(column, |id, number| {
            if !fits(number, 1)
                && let Some(size) = size_of_integer(context, context.tree.node(id))
                && !fits(number, size)
            {
                faults.add(id, (id, number, size));
            }
        });
    }
    if let Some(((id, number, size), rest)) = faults.into_first() {
        let die = context.tree.node(id);
        let message = format!(
            "{} has the value {number:#x}, and its type has {size} bytes{rest}",
            context.mention(*die)
        );
        report.attribute(die, DW_AT_const_value, message, "does not fit");
    }
}

/// Producers extend a negative number to 32 or 64 bits, whatever its type.
fn fits(number: u64, size: u64) -> bool {
    let fits_signed = |signed: i64| signed >> (8 * size - 1) == -1;
    !(1..8).contains(&size)
        || number >> (8 * size) == 0
        || fits_signed(number as i64)
        || u32::try_from(number).is_ok_and(|narrow| fits_signed((narrow as i32).into()))
}

fn size_of_integer<'a>(context: &Context<'_, 'a>, die: Node<'_, 'a>) -> Option<u64> {
    if die.tag() == DW_TAG_enumerator {
        return die.parent()?.unsigned(DW_AT_byte_size);
    }
    let ty = Type::of(context.units, die.die());
    match ty.kind() {
        TypeKind::Enum
        | TypeKind::Base(
            DW_ATE_signed | DW_ATE_unsigned | DW_ATE_signed_char | DW_ATE_unsigned_char,
        ) => ty.size(),
        _ => None,
    }
}
