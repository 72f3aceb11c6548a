//! Which views each scope claims, in a unit with view masks (`spec/view-masks.md`, rule 3).

use std::collections::BTreeMap;
use std::ops::Range;

use opdwarf_dwarf::meaning::{
    LineTable, Masks, Row, ScopeId, Scopes, Unit, view_masks, view_parents,
};

/// An address and a view number at that address.
pub type AddressView = (u64, usize);

/// The views that one scope's ranges and view masks give it.
pub struct ViewClaim<'a> {
    pub masks: Masks<'a>,
    /// The enclosing scope from which this scope takes its views.
    pub parent: Option<ScopeId>,
    /// The claimed views, ascending and disjoint. The last view at an address is the instruction's own,
    /// and belongs to the scope if its ranges cover the address, whatever the masks say.
    pub spans: Vec<Range<AddressView>>,
}

impl ViewClaim<'_> {
    pub fn contains(&self, view: AddressView) -> bool {
        let next = self.spans.partition_point(|span| span.end <= view);
        self.spans.get(next).is_some_and(|span| span.start <= view)
    }
}

/// The claim of each live scope. One whose masks are stale or malformed has no spans.
pub fn claims<'a>(
    unit: &Unit<'a>,
    scopes: &Scopes<'a>,
    lines: &LineTable,
) -> BTreeMap<ScopeId, ViewClaim<'a>> {
    if !unit.has_view_masks() {
        return BTreeMap::new();
    }
    let parents = view_parents(unit, scopes);
    let claim = |id: ScopeId| {
        let masks = view_masks(unit, scopes, id);
        let (parent, spans) = (parents[id], spans(scopes, lines, id, masks));
        (
            id,
            ViewClaim {
                masks,
                parent,
                spans,
            },
        )
    };
    scopes.live().map(|(id, _)| claim(id)).collect()
}

/// The rows at an address, one for each view. None unless exactly one sequence covers the address.
pub fn views_at(lines: &LineTable, address: u64) -> Option<&[Row]> {
    match lines.sequences_at(address)[..] {
        [sequence] => Some(sequence.views_at(address)),
        _ => None,
    }
}

fn spans(
    scopes: &Scopes<'_>,
    lines: &LineTable,
    id: ScopeId,
    masks: Masks<'_>,
) -> Vec<Range<AddressView>> {
    let mut spans = Vec::new();
    for (index, entry) in scopes.entries(id).iter().enumerate() {
        if entry.discarded {
            continue;
        }
        let Some(mask) = masks.get(index) else {
            continue;
        };
        let mut first = 0;
        if let Masks::Valid { .. } = masks {
            let Some(rows) = views_at(lines, entry.begin) else {
                spans.extend(entry.code().map(|code| (code.start + 1, 0)..(code.end, 0)));
                continue;
            };
            first = rows.len().saturating_sub(1);
            let earlier = mask
                .iter()
                .map(usize::from)
                .take_while(|&view| view < first);
            spans.extend(earlier.map(|view| (entry.begin, view)..(entry.begin, view + 1)));
        }
        spans.extend(entry.code().map(|code| (code.start, first)..(code.end, 0)));
    }
    spans.retain(|span| !span.is_empty());
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    spans
}
