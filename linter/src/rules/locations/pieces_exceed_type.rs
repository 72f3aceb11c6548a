use gimli::constants::*;
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::tables::expression::Operation;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "pieces-exceed-type",
    severity: Severity::Warning,
    summary: "A location's pieces add up to more than the size of its type.",
    why: "One piece is probably wrong or extra, and gdb then shows the members after it from the \
        wrong place.",
    details: "Go once wrote padding twice (golang/go 72053). Types whose size is not a constant are \
        skipped.",
    reference: "DWARF 5 §2.6.1.2",
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let last = expression.operations.last()?;
    if !last.is_piece()
        || expression.attribute != DW_AT_location
        || expression.has_declared_operation()
    {
        return None;
    }
    let total: u128 = expression
        .operations
        .iter()
        .filter_map(Operation::piece_bits)
        .sum();
    let size = Type::of(context.units, expression.die.die()).size()?;
    if total <= u128::from(size) * 8 || expression.operations.iter().any(Operation::is_branch) {
        return None;
    }
    let cause = format!(
        "the pieces have {} bytes, and the type has {size}",
        total.div_ceil(8)
    );
    Some(Fault::at(last.place.start, cause))
}
