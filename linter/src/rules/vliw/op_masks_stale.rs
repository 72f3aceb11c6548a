use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Masks};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-masks-stale",
    severity: Severity::Error,
    summary: "The number of op masks differs from the number of range entries.",
    why: "A reader cannot tell which mask belongs to which range, so chains in those bundles \
        are inexact.",
    details: "Each bounded entry takes a mask, empty and discarded ones too. Base-address \
        entries take none, and `DW_AT_low_pc` with `DW_AT_high_pc` is one entry.\n\n\
        A tool that rewrites ranges and copies unknown attributes causes this, as \
        `llvm-dwarfutil` does. Use the file from before that step.",
    reference: "rules 2 and 9 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    for (id, scope) in context.live_scopes() {
        let Masks::Stale { masks } = scope.masks() else {
            continue;
        };
        let entries = context.scopes.entries(id).len();
        // Ranges that cannot be read have their own finding.
        if entries > 0 || context.scopes.damage.is_empty() {
            let counts = format!("masks: {masks}, range entries: {entries}");
            let message = format!(
                "the op masks of {} are stale ({counts})",
                context.describe(id)
            );
            report
                .scope(id, message)
                .underline(context.die(id), &[DW_AT_VLIW_op_masks], counts);
        }
    }
}
