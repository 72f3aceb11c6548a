use std::collections::HashSet;

use opdwarf_dwarf::meaning::{ScopeId, ScopeKind, Slots};

use crate::bundles::{sequence_at, splits_a_bundle};
use crate::context::{Context, MASKS_OR_RANGES};
use crate::ownership::OwnedRange;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "owner-change-without-row",
    severity: Severity::Error,
    summary: "The inlined copy that owns the operations changes where the line table has no row.",
    why: "The operation gets one function's name with another function's line.",
    details: "A row stands wherever the owner changes, even if the line stays the same. The \
        slots after a bundle's last operation go with that operation, so its owner's mask \
        must run on to `maximum_operations_per_instruction`.",
    reference: "rules 6 and 7 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let (true, Some(max_ops)) = (context.unit.has_op_masks(), context.unit.max_ops()) else {
        return;
    };
    let ownership = context.ownership();
    // Where two scopes claim one slot, another rule reports it, and the owner is not known.
    let clashing: HashSet<ScopeId> = ownership
        .clashes
        .iter()
        .flat_map(|clash| [clash.earlier, clash.later])
        .collect();
    let mut reported = HashSet::new();
    for (&id, pieces) in &ownership.pieces {
        if context.scopes.list[id].kind != ScopeKind::Inlined
            || clashing.contains(&id)
            || pieces.iter().any(|piece| piece.slots.is_empty())
        {
            continue;
        }
        let mut changes = pieces
            .iter()
            .flat_map(|piece| changes(context, id, piece, max_ops));
        let Some((address, slot)) =
            changes.find(|&(address, slot)| lacks_row(context, address, slot))
        else {
            continue;
        };
        if reported.insert((address, slot)) {
            let verb = if ownership.slots_at(id, address).contains(slot) {
                "begins"
            } else {
                "ends"
            };
            let place = format!("slot {slot} of the bundle at {}", context.address(address));
            let message = format!(
                "{} {verb} at {place}, which has no row",
                context.describe(id)
            );
            let finding = report.scope(id, message).underline(
                context.die(id),
                MASKS_OR_RANGES,
                format!("{verb} at {place}"),
            );
            if let Some(row) =
                sequence_at(context, address).and_then(|rows| rows.row_at(address, slot))
            {
                finding.show_row(row, Some("this row covers that slot too"));
            }
        }
    }
}

/// The operations at which the copy begins or ends, in and just after one piece.
fn changes(
    context: &Context<'_, '_>,
    id: ScopeId,
    piece: &OwnedRange,
    max_ops: u8,
) -> Vec<(u64, u8)> {
    let (start, end) = (piece.range.start, piece.range.end);
    if splits_a_bundle(context, &piece.range) {
        return Vec::new();
    }
    let mut bundles = vec![start];
    if piece.slots != Slots::below(max_ops)
        && let Some(rows) = sequence_at(context, start)
    {
        bundles.extend(rows.rows_in(start..end).iter().map(|row| row.address));
        bundles.dedup();
    }
    let owns = |address: u64, slot: u8| context.ownership().slots_at(id, address).contains(slot);
    let mut changes = Vec::new();
    for address in bundles {
        let mut owned = address
            .checked_sub(1)
            .is_some_and(|before| owns(before, max_ops - 1));
        for slot in 0..max_ops {
            if std::mem::replace(&mut owned, piece.slots.contains(slot)) != owned {
                changes.push((address, slot));
            }
        }
    }
    if piece.slots.contains(max_ops - 1) && !owns(end, 0) {
        changes.push((end, 0));
    }
    changes
}

/// Whether the line table certainly has no row for this operation.
fn lacks_row(context: &Context<'_, '_>, address: u64, slot: u8) -> bool {
    match context.lines.sequences_at(address)[..] {
        // At slot 0 the code may simply end here.
        [] => {
            slot > 0
                && context.unit.owns_line_table()
                && context.lines.damage.is_none()
                && context.lines.steps_back.is_empty()
        }
        [sequence] => {
            let rows = sequence.rows_in(address..address.saturating_add(1));
            // A bundle that has rows, but none at slot 0, has a rule of its own.
            rows.is_empty()
                || (slot > 0
                    && rows
                        .binary_search_by_key(&slot, |row| row.op_index)
                        .is_err())
        }
        _ => false,
    }
}
