use opdwarf_dwarf::meaning::{DW_AT_VLIW_op_masks, Masks, ScopeId};

use crate::context::{Context, RANGES};
use crate::ownership::SlotConflict;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "shared-bundle-without-masks",
    severity: Severity::Warning,
    summary: "Two sibling DIEs cover the same VLIW bundle, and neither has op masks.",
    why: "Nothing says which owns which operation: LLVM takes the last sibling, elfutils the \
        first and GNU addr2line the smallest.",
    details: "Give each `DW_AT_VLIW_op_masks`, or give the whole bundle to one of them. In a \
        unit with `DW_AT_VLIW_version` this is an error, because both then own every slot. \
        Units with one operation in each instruction are not checked.",
    reference: "rules 3 and 4 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    for clash in context
        .ownership()
        .clashes
        .iter()
        .filter(|clash| has_no_masks(context, clash))
    {
        let (earlier, later) = (
            context.describe(clash.earlier),
            context.describe(clash.later),
        );
        let address = context.address(clash.address);
        let has_mask_attribute = |id: ScopeId| {
            context
                .die(id)
                .entry()
                .is_some_and(|entry| entry.has(DW_AT_VLIW_op_masks))
        };
        let cause = if has_mask_attribute(clash.earlier) || has_mask_attribute(clash.later) {
            "masks do not count in a unit without DW_AT_VLIW_version"
        } else {
            "neither has op masks"
        };
        let message = format!("{later} shares the bundle at {address} with {earlier}, and {cause}");
        let finding = report.scope(clash.later, message);
        for id in [clash.earlier, clash.later] {
            finding.underline(context.die(id), RANGES, format!("covers {address}"));
        }
        if context.unit.has_op_masks() {
            finding.severity = Severity::Error;
        }
    }
}

/// Whether neither of two overlapping siblings has op masks that are in force.
pub fn has_no_masks(context: &Context<'_, '_>, clash: &SlotConflict) -> bool {
    [clash.earlier, clash.later]
        .iter()
        .all(|&id| matches!(context.scopes.list[id].masks(), Masks::Absent))
}
