use crate::bundles::splits_a_bundle;
use crate::context::{Context, MASKS_OR_RANGES};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "op-mask-owns-nothing",
    severity: Severity::Error,
    summary: "A DIE owns no slot in a bundle that its ranges cover.",
    why: "Tools that ignore masks show the DIE at that address, and tools that read them \
        never do.",
    details: "A DIE owns a slot when its own mask has the bit and its parent owns the slot too. \
        So the mask is 0, or shares no bit with what the parent owns, or the bundle lies \
        outside the parent's ranges. Drop the bundle from the DIE's ranges, or mend the \
        masks.",
    reference: "rules 3 and 4 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    let ownership = context.ownership();
    // The scopes at or under a fault that is already reported.
    let mut faulty = std::collections::HashSet::new();
    for (&id, pieces) in &ownership.pieces {
        let parent = context.scopes.list[id].slot_parent();
        let Some(piece) = pieces.iter().find(|piece| piece.slots.is_empty()) else {
            continue;
        };
        faulty.insert(id);
        let is_split = splits_a_bundle(context, &piece.range);
        let Some(parent) = parent else {
            continue;
        };
        if is_split || faulty.contains(&parent) {
            continue;
        }
        let address = context.address(piece.range.start);
        let message = format!(
            "{} owns no slot of the bundle at {address}",
            context.describe(id)
        );
        let label = format!(
            "its parent owns {} there",
            ownership.slots_at(parent, piece.range.start)
        );
        report
            .scope(id, message)
            .mention(context.die(parent))
            .underline(context.die(id), MASKS_OR_RANGES, label);
    }
}
