use gimli::constants::*;
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::tables::expression::Operation;

use super::expression::{Decoded, Expression, Fault};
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
    if !last.is_piece() || expression.attribute != DW_AT_location || expression.error.is_some() {
        return None;
    }
    let total: u128 = expression
        .operations
        .iter()
        .filter_map(Operation::piece_bits)
        .sum();
    let size = Type::of(context.units, expression.die.die()).size()?;
    if total <= u128::from(size) * 8
        || expression.operations.iter().any(Operation::is_branch)
        || !are_pieces_of_result(expression)
    {
        return None;
    }
    let cause = format!(
        "the pieces have {} bytes, and the type has {size}",
        total.div_ceil(8)
    );
    Some(Fault::at(last.place.start, cause))
}

/// Whether all pieces are parts of the final location. Where locations are entries of the stack, an
/// operation may take the pieces before it, and use only some of their bits.
fn are_pieces_of_result(expression: &Decoded<'_>) -> bool {
    if !expression.has_locations_on_stack && !expression.has_declared_operation() {
        return true;
    }
    let mut parts = expression.operations.split(Operation::is_piece);
    parts.all(|part| {
        let depth = part.iter().try_fold(0, |depth: u64, operation| {
            let (taken, left) = Decoded::effect_with_locations(operation)?;
            Some(depth.checked_sub(taken)? + left)
        });
        // A piece with more entries below it starts a composite of its own.
        depth.is_some_and(|depth| depth <= 1)
    })
}
