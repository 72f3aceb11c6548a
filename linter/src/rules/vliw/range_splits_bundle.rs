use std::collections::HashSet;

use crate::bundles::split_bundle;
use crate::context::{Context, RANGES};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "range-splits-bundle",
    severity: Severity::Error,
    summary: "A range begins or ends inside a bundle.",
    why: "An address inside the bundle, such as a return address less one, gets another \
        chain than the bundle's start.",
    details: "Ranges cover whole bundles. A bundle with a row past slot 0 reaches to the next \
        row's address, so either the range is wrong, or the bundle that follows lacks its \
        row at slot 0.",
    reference: "rules 1 and 7 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    // A missing row shows in every DIE that has the bundle. It is still one fault.
    let mut reported = HashSet::new();
    for (id, _) in context.live_scopes() {
        let ranges = context.scopes.code(id);
        let mut bounds = ranges.flat_map(|range| [("begins", range.start), ("ends", range.end)]);
        let split = bounds
            .find_map(|(verb, address)| Some((verb, address, split_bundle(context, address)?)));
        if let Some((verb, address, row)) =
            split.filter(|(_, address, _)| reported.insert(*address))
        {
            let (address, bundle) = (context.address(address), context.address(row.address));
            let message = format!(
                "a range of {} {verb} at {address}, inside the bundle at {bundle}",
                context.describe(id)
            );
            let label = format!("no row follows at {address}");
            report
                .scope(id, message)
                .underline(context.die(id), RANGES, format!("{verb} at {address}"))
                .show_row(row, Some(&label));
        }
    }
}
