use std::collections::HashMap;

use opdwarf_dwarf::meaning::{DW_AT_VIEW_masks, Masks, RangeEntry, ScopeId, Slots};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::view_ownership::views_at;

pub static RULE: Rule = Rule {
    name: "view-mask-mismatch",
    severity: Severity::Error,
    summary: "A view mask disagrees with the line table, with its range entry, or with the parent.",
    why: "A view gets another function's chain, or tools that ignore masks give the instruction \
        a different one.",
    details: "A mask names views of its entry's first address, which has one for each row there, \
        or one if it has no row. No bit is set for a view that does not exist, or that the \
        parent does not own. The last view is the instruction's: an entry that is not empty has \
        its bit, and an empty entry does not.",
    reference: "rules 2 and 4 of the view-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let claims = context.view_claims();
    // Each scope's nearest ancestor with masks, since a scope without masks owns what its parent does.
    let mut masked: HashMap<ScopeId, ScopeId> = HashMap::new();
    for (&id, claim) in claims {
        let ancestor = claim
            .parent
            .and_then(|parent| match claims.get(&parent)?.masks {
                Masks::Absent => masked.get(&parent).copied(),
                _ => Some(parent),
            });
        masked.extend(ancestor.map(|ancestor| (id, ancestor)));
        if !matches!(claim.masks, Masks::Valid { .. }) {
            continue;
        }
        let outer = [claim.parent, ancestor].map(|id| claims.get(&id?));
        let mut entries = context.scopes.entries(id).iter().enumerate();
        let found = entries.find_map(|(index, entry)| {
            if entry.discarded {
                return None;
            }
            let rows = views_at(&context.lines, entry.begin)?;
            let is_parents = |view: usize| {
                // An ancestor that claims nothing has a fault of its own.
                let mut outer = outer.iter().flatten();
                outer.all(|claim| claim.spans.is_empty() || claim.contains((entry.begin, view)))
            };
            let mask = claim.masks.get(index)?;
            let fault = fault(entry, mask, rows.len().max(1), is_parents)?;
            Some((index, entry.begin, mask, rows.last(), fault))
        });
        if let Some((index, address, mask, row, fault)) = found {
            let (scope, address) = (context.describe(id), context.address(address));
            let views = mask.describe("view");
            let message = format!("{scope} claims {views} of {address}, but {fault}");
            let label = format!("the mask of range entry {index}");
            let finding = report.scope(id, message);
            finding.underline(context.die(id), &[DW_AT_VIEW_masks], label);
            if let Some(row) = row {
                finding.show_row(row, Some("the last view"));
            }
        }
    }
}

/// What is wrong with the mask of a range entry whose first address has `count` views.
fn fault(
    entry: &RangeEntry,
    mask: Slots,
    count: usize,
    is_parents: impl Fn(usize) -> bool,
) -> Option<String> {
    let last = count - 1;
    let views = || mask.iter().map(usize::from);
    Some(match (views().last(), entry.code()) {
        (Some(highest), _) if highest > last => format!("the last view there is {last}"),
        (highest, Some(_)) if highest != Some(last) => {
            format!("its range holds the instruction, which is view {last}")
        }
        (highest, None) if highest == Some(last) => {
            format!("its range is empty, and view {last} is the instruction's")
        }
        _ => {
            let view = views().find(|&view| !is_parents(view))?;
            format!("its parent does not own view {view}")
        }
    })
}
