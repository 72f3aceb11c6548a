use opdwarf_dwarf::meaning::{DW_AT_VLIW_entry_op, ScopeKind};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "entry-op-not-owned",
    severity: Severity::Error,
    summary: "`DW_AT_VLIW_entry_op` names a slot that the copy does not own in its entry bundle.",
    why: "A breakpoint on the inlined function stops at another function's operation.",
    details: "The entry bundle is the one at `DW_AT_entry_pc`, else the first of the first range \
        that is not empty. Leave the attribute out where the entry is the lowest slot that \
        the copy owns there. A copy marked `DW_AT_PART_outlined` has no entry, and is skipped.",
    reference: "the attributes of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let (true, Some(max_ops)) = (context.unit.has_op_masks(), context.unit.max_ops()) else {
        return;
    };
    for (id, _) in context
        .live_scopes()
        .filter(|(_, scope)| scope.kind == ScopeKind::Inlined)
    {
        let die = context.die(id);
        let Some(slot) = die
            .entry()
            .and_then(|entry| entry.unsigned(DW_AT_VLIW_entry_op))
        else {
            continue;
        };
        if context.declaration(id).is_outlined() {
            continue;
        }
        let entry = die.entry_address(context.scopes.entries(id));
        let label = match (u8::try_from(slot), entry) {
            (Ok(slot), Some(entry)) if slot < max_ops => {
                let owned = context.ownership().slots_at(id, entry);
                if owned.contains(slot) || !context.ownership().pieces.contains_key(&id) {
                    continue;
                }
                format!("it owns {owned} at {}", context.address(entry))
            }
            (Ok(slot), None) if slot < max_ops => continue,
            _ => format!("maximum_operations_per_instruction is {max_ops}"),
        };
        let message = format!(
            "{} enters at slot {slot}, but {label}",
            context.describe(id)
        );
        report
            .scope(id, message)
            .underline(die, &[DW_AT_VLIW_entry_op], label);
    }
}
