use std::collections::HashSet;

use opdwarf_dwarf::meaning::ScopeId;

use crate::bundles::splits_a_bundle;
use crate::context::{Context, RANGES};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "sibling-ranges-not-split",
    severity: Severity::Error,
    summary: "Range entries of two siblings overlap without being identical.",
    why: "LLVM's verifier accepts identical ranges in siblings, and rejects these.",
    details: "Split the entries so that a shared bundle is an entry of its own in each sibling, \
        and repeat the mask for the parts.",
    reference: "rule 8 of the op-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    if !context.unit.has_op_masks() {
        return;
    }
    let ownership = context.ownership();
    let mut reported: HashSet<ScopeId> =
        ownership.clashes.iter().map(|clash| clash.later).collect();
    for siblings in ownership.siblings.values() {
        let mut entries: Vec<(u64, u64, ScopeId)> = Vec::new();
        for &id in siblings {
            let ranges = context.scopes.code(id);
            let whole = ranges.filter(|range| !splits_a_bundle(context, range));
            entries.extend(whole.map(|range| (range.start, range.end, id)));
        }

        entries.sort_unstable();
        let mut furthest = (0, 0, 0);
        for entry @ (start, end, id) in entries {
            let overlaps = start < furthest.1 && (start, end) != (furthest.0, furthest.1);
            if overlaps && id != furthest.2 && reported.insert(id.max(furthest.2)) {
                let mut pair = [furthest, entry];
                pair.sort_by_key(|entry| entry.2);
                let [earlier, later] = pair.map(|entry| context.describe(entry.2));
                let message = format!("a range of {later} overlaps a different one of {earlier}");
                let finding = report.scope(pair[1].2, message);
                for (start, end, id) in pair {
                    let label = format!("[{}, {})", context.address(start), context.address(end));
                    finding.underline(context.die(id), RANGES, label);
                }
            }
            if end > furthest.1 {
                furthest = entry;
            }
        }
    }
}
