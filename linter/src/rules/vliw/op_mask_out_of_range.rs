use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Masks, Slots};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-mask-out-of-range",
    severity: Severity::Error,
    summary: "An op mask has a bit for a slot that no bundle has.",
    why: "The masks and the line table disagree about the machine, so one of them numbers \
        the operations wrongly.",
    details: "No bit is set at or above the line table's `maximum_operations_per_instruction`. A \
        mask for a whole bundle sets exactly that many bits, not every bit of its bytes.",
    reference: "rule 5 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    let Some(max_ops) = context.unit.max_ops() else {
        return;
    };
    for (id, scope) in context
        .live_scopes()
        .filter(|(_, scope)| matches!(scope.masks(), Masks::Valid { .. }))
    {
        let masks =
            (0..context.scopes.entries(id).len()).filter_map(|index| scope.masks().get(index));
        let mut excess = masks
            .map(|mask| mask.without(Slots::below(max_ops)))
            .enumerate();
        if let Some((index, slots)) = excess.find(|(_, slots)| !slots.is_empty()) {
            let message = format!(
                "{} claims {slots}, but maximum_operations_per_instruction is {max_ops}",
                context.describe(id)
            );
            let label = format!("the mask of range entry {index}");
            report
                .scope(id, message)
                .underline(context.die(id), &[DW_AT_VLIW_op_masks], label);
        }
    }
}
