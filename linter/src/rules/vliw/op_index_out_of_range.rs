use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::IA64_BUNDLE_SIZE;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-index-out-of-range",
    severity: Severity::Error,
    summary: "A line table places a row at a slot that no bundle has.",
    why: "Readers reject the table, or give the row's line to the wrong operation.",
    details: "The state machine keeps `op_index` below `maximum_operations_per_instruction`, so \
        this takes one of three forms. That maximum is 0. Or a sequence ends at a slot \
        other than 0, in the middle of a bundle, where its end must be the first byte \
        after its last instruction. Or, in an IA-64 table that adds the slot to the \
        address, a row's slot is above 2.",
    reference: "DWARF 5 §6.2.2 and §6.2.4",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if let Some(damage) = context
        .lines
        .damage
        .as_ref()
        .filter(|damage| is_no_slots(damage))
    {
        report.damage(damage).message =
            "maximum_operations_per_instruction is 0, so no op_index is in range".to_owned();
    }
    let Ok(Some(_)) = context.unit.line_header() else {
        return;
    };
    let has_slot_in_address = context.unit.has_slot_in_address();
    if !has_slot_in_address && context.unit.max_ops() == Some(1) {
        return;
    }
    for sequence in context.lines.sequences() {
        for row in sequence.0 {
            let (what, slot) = match row.address % IA64_BUNDLE_SIZE {
                slot @ 3.. if has_slot_in_address && !row.end_sequence => {
                    ("an IA-64 row lies at", slot)
                }
                _ if row.end_sequence && row.op_index > 0 => {
                    ("a sequence ends inside a bundle, at", row.op_index.into())
                }
                _ => continue,
            };
            let message = format!("{what} slot {slot} ({})", context.address(row.address));
            let label = if row.end_sequence {
                "an end has op_index 0"
            } else {
                "a bundle has slots 0 to 2"
            };
            report.row(row, message).show_row(row, Some(label));
            break;
        }
    }
}

/// Whether the damage is a `maximum_operations_per_instruction` of 0, which this rule reports.
pub fn is_no_slots(damage: &Damage) -> bool {
    damage.cause
        == Some(opdwarf_dwarf::DecodeError::ZeroField(
            "maximum_operations_per_instruction",
        ))
}
