//! Finds the bounds of VLIW bundles from the line table's rows (`spec/op-masks.md`, rule 7).

use std::ops::Range;

use opdwarf_dwarf::meaning::{Row, Sequence};

use crate::context::Context;

/// The only line sequence that covers `address`. None if there are several, as where folded or
/// discarded functions overlap, since the rules cannot tell which applies.
pub fn sequence_at<'c>(context: &'c Context<'_, '_>, address: u64) -> Option<Sequence<'c>> {
    match context.lines.sequences_at(address)[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// If `address` lies inside a bundle and past its start, a row of that bundle. A bundle with several
/// rows extends to the next bundle's row. Any other is at least `minimum_instruction_length` long.
pub fn split_bundle<'c>(context: &'c Context<'_, '_>, address: u64) -> Option<&'c Row> {
    let last = sequence_at(context, address)?.row_at(address, u8::MAX)?;
    let header = context.unit.line_header().ok()??;
    let is_near = address - last.address < header.minimum_instruction_length.into();
    (last.address < address && (last.op_index > 0 || is_near)).then_some(last)
}

/// Whether either end of the range lies inside a bundle, which `range-splits-bundle` reports.
pub fn splits_a_bundle(context: &Context<'_, '_>, range: &Range<u64>) -> bool {
    split_bundle(context, range.start).is_some() || split_bundle(context, range.end).is_some()
}
