use gimli::constants::*;
use opdwarf_dwarf::meaning::Entry;
use opdwarf_dwarf::tables::expression::Operation;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "pieces-exceed-type",
    severity: Severity::Warning,
    summary: "A location's pieces add up to more than the size of its type.",
    why: "One piece is probably wrong or extra, and gdb then shows the members after it from the \
        wrong place.",
    details: "Go once wrote padding twice (golang/go 72053). Types whose size is not a constant are \
        skipped.",
    reference: "DWARF 5 §2.6.1.2",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let last = expression.operations.last()?;
    if !last.is_piece() || expression.attribute != DW_AT_location {
        return None;
    }
    let total: u128 = expression
        .operations
        .iter()
        .filter_map(Operation::piece_bits)
        .sum();
    let kind = context
        .with_origins(*expression.die)
        .find_map(|entry| context.target(entry, DW_AT_type))?;
    let size = size_of(context, kind)?;
    if total <= u128::from(size) * 8 || expression.operations.iter().any(Operation::is_branch) {
        return None;
    }
    let cause = format!(
        "the pieces have {} bytes, and the type has {size}",
        total.div_ceil(8)
    );
    Some(Fault::at(last.place.start, cause))
}

/// In bytes (§5.1 to §5.7).
fn size_of<'c, 'a>(context: &'c Context<'_, 'a>, mut kind: Entry<'c, 'a>) -> Option<u64> {
    const MAX_LINKS: usize = 64;
    const MAX_DIMENSIONS: usize = 16;
    let mut elements: u64 = 1;
    for _ in 0..MAX_LINKS {
        if kind.has(DW_AT_byte_size) {
            return kind.unsigned(DW_AT_byte_size)?.checked_mul(elements);
        }
        match kind.tag() {
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
                return elements.checked_mul(kind.unit.address_size().into());
            }
            DW_TAG_array_type if !kind.has(DW_AT_byte_stride) && !kind.has(DW_AT_bit_stride) => {
                let mut dimensions = context.node(kind)?.children().peekable();
                dimensions.peek()?;
                for (index, dimension) in dimensions.enumerate() {
                    // Where the lower bound is 1, this is too large, which hides a fault but makes none.
                    let from_bound = || {
                        dimension
                            .unsigned(DW_AT_upper_bound)
                            .filter(|_| !dimension.has(DW_AT_lower_bound))?
                            .checked_add(1)
                    };
                    elements = elements.checked_mul(
                        dimension
                            .unsigned(DW_AT_count)
                            .or_else(from_bound)
                            .filter(|_| index < MAX_DIMENSIONS)?,
                    )?;
                }
            }
            DW_TAG_typedef
            | DW_TAG_const_type
            | DW_TAG_volatile_type
            | DW_TAG_restrict_type
            | DW_TAG_enumeration_type => {}
            _ if kind.has(DW_AT_signature) => {}
            _ => return None,
        }
        kind = context
            .target(kind, DW_AT_type)
            .or_else(|| context.target(kind, DW_AT_signature))?;
    }
    None
}
