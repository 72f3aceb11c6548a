use std::collections::HashSet;

use gimli::DwAt;
use opdwarf_dwarf::meaning::DW_AT_VIEW_masks;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "view-owned-twice",
    severity: Severity::Error,
    summary: "Two siblings own the same view of an address.",
    why: "The view has two chains of inlined calls, and a reader can only report both.",
    details: "A range entry owns every view of the addresses after its first, and of its first too \
        if the DIE has no `DW_AT_VIEW_masks`. So where another DIE owns a view, split the entry. \
        Give a merged instruction one view for each origin. Only units with \
        `DW_AT_VIEW_version` are checked.",
    reference: "rules 3 and 5 of the view-mask proposal",
};

const MASKS_OR_RANGES: &[DwAt] = &[DW_AT_VIEW_masks, gimli::DW_AT_ranges, gimli::DW_AT_low_pc];

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let mut spans = Vec::new();
    for (&id, claim) in context.view_claims() {
        if let Some(parent) = claim.parent {
            spans.extend(
                claim
                    .spans
                    .iter()
                    .map(|span| (parent, span.start, span.end, id)),
            );
        }
    }
    spans.sort_unstable();
    let mut reported = HashSet::new();
    for siblings in spans.chunk_by(|a, b| a.0 == b.0) {
        // The span that reaches furthest so far, as its end and its scope.
        let mut furthest = ((0, 0), 0);
        for &(_, start @ (address, view), end, id) in siblings {
            let (earlier, later) = (id.min(furthest.1), id.max(furthest.1));
            if start < furthest.0 && reported.insert(later) {
                let place = format!("view {view} of {}", context.address(address));
                let [one, other] = [later, earlier].map(|id| context.describe(id));
                let finding = report.scope(later, format!("{one} and {other} both own {place}"));
                for id in [earlier, later] {
                    finding.underline(context.die(id), MASKS_OR_RANGES, format!("owns {place}"));
                }
            }
            furthest = furthest.max((end, id));
        }
    }
}
