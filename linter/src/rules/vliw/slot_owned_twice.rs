use super::shared_bundle_without_masks::has_no_masks;
use crate::context::{Context, MASKS_OR_RANGES};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "slot-owned-twice",
    severity: Severity::Error,
    summary: "Two siblings own the same slot of a bundle.",
    why: "The operation has two chains of inlined calls, and a reader can only report both.",
    details: "A sibling without `DW_AT_VLIW_op_masks` owns every slot that its parent owns. \
        The children of a lexical block without ranges count as that block's siblings.",
    reference: "rule 4 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let ownership = context.ownership();
    for clash in ownership
        .clashes
        .iter()
        .filter(|clash| !has_no_masks(context, clash))
    {
        let (earlier, later) = (
            context.describe(clash.earlier),
            context.describe(clash.later),
        );
        let (slots, address) = (clash.slots, context.address(clash.address));
        let message = format!("{later} and {earlier} both own {slots} of the bundle at {address}");
        let finding = report.scope(clash.later, message);
        for id in [clash.earlier, clash.later] {
            let label = format!(
                "owns {} at {address}",
                ownership.slots_at(id, clash.address)
            );
            finding.underline(context.die(id), MASKS_OR_RANGES, label);
        }
    }
}
