//! Which slots each scope owns, address by address (`spec/op-masks.md`, rule 3).

use std::collections::BTreeMap;
use std::ops::Range;

use opdwarf_dwarf::meaning::{Masks, ScopeId, Scopes, Slots, Unit, Version};

/// An address range in which a scope owns the same slots of every bundle.
#[derive(Clone)]
pub struct OwnedRange {
    pub range: Range<u64>,
    pub slots: Slots,
}

/// Two sibling scopes that own the same slots at an address.
pub struct SlotConflict {
    pub earlier: ScopeId,
    pub later: ScopeId,
    pub address: u64,
    pub slots: Slots,
}

/// The slots that each scope of a unit owns.
#[derive(Default)]
pub struct Ownership {
    /// Ascending pieces that cover each scope's ranges. A scope is left out where its masks or an
    /// ancestor's have a fault of their own, so that one fault gives one finding.
    pub pieces: BTreeMap<ScopeId, Vec<OwnedRange>>,
    /// The scopes in `pieces`, grouped by the enclosing scope from which they take their slots.
    pub siblings: BTreeMap<ScopeId, Vec<ScopeId>>,
    /// The conflicts between siblings, at most one for each `later` scope.
    pub clashes: Vec<SlotConflict>,
}

impl Ownership {
    pub fn new(unit: &Unit<'_>, scopes: &Scopes<'_>) -> Self {
        let mut ownership = Self::default();
        let max_ops = match (unit.vliw_version, unit.max_ops()) {
            (Version::One, Some(max_ops)) | (Version::Absent, Some(max_ops @ 2..)) => max_ops,
            _ => return ownership,
        };
        for (id, scope) in scopes.live().filter(|(_, scope)| scope.takes_slots) {
            let Some(own) = own_pieces(scopes, id, max_ops) else {
                continue;
            };
            let pieces = match scope
                .slot_parent()
                .map(|parent_id| (parent_id, ownership.pieces.get(&parent_id)))
            {
                None => own,
                Some((_, None)) => continue,
                Some((parent_id, Some(parent))) => {
                    ownership.siblings.entry(parent_id).or_default().push(id);
                    intersect(&own, parent)
                }
            };
            ownership.pieces.insert(id, pieces);
        }
        let clashes = ownership
            .siblings
            .values()
            .flat_map(|siblings| ownership.clashes_among(siblings));
        ownership.clashes = clashes.collect();
        ownership
    }

    pub fn slots_at(&self, id: ScopeId, address: u64) -> Slots {
        let pieces = self.pieces.get(&id).map_or(&[][..], Vec::as_slice);
        let piece = pieces.get(pieces.partition_point(|piece| piece.range.end <= address));
        piece
            .filter(|piece| piece.range.start <= address)
            .map_or_else(Slots::default, |piece| piece.slots)
    }

    fn clashes_among(&self, siblings: &[ScopeId]) -> Vec<SlotConflict> {
        let mut pieces: Vec<(ScopeId, &OwnedRange)> = (siblings.iter())
            .flat_map(|id| self.pieces[id].iter().map(|piece| (*id, piece)))
            .filter(|(_, piece)| !piece.slots.is_empty())
            .collect();
        pieces.sort_by_key(|(id, piece)| (piece.range.start, *id));
        // The open ranges own disjoint slots, so there are never more than 255 of them.
        let mut open: Vec<(ScopeId, &OwnedRange)> = Vec::new();
        let mut clashes = BTreeMap::new();
        for (id, piece) in pieces {
            open.retain(|(_, other)| other.range.end > piece.range.start);
            match open
                .iter()
                .find(|(_, other)| !(other.slots & piece.slots).is_empty())
            {
                None => open.push((id, piece)),
                Some(&(other_id, other)) => {
                    clashes.entry(id.max(other_id)).or_insert(SlotConflict {
                        earlier: id.min(other_id),
                        later: id.max(other_id),
                        address: piece.range.start,
                        slots: other.slots & piece.slots,
                    });
                }
            }
        }
        clashes.into_values().collect()
    }
}

/// The slots that a scope's own masks give it, before they are limited to its parent's. None if the
/// masks are stale or malformed, or contradict each other.
fn own_pieces(scopes: &Scopes<'_>, id: ScopeId, max_ops: u8) -> Option<Vec<OwnedRange>> {
    let masks = scopes.list[id].masks();
    let mut pieces = Vec::new();
    for (index, entry) in scopes.entries(id).iter().enumerate() {
        let mask = masks.get(index)?;
        let slots = mask & Slots::below(max_ops);
        if slots.is_empty() && !mask.is_empty() {
            return None;
        }
        pieces.extend(entry.code().map(|range| OwnedRange { range, slots }));
    }
    pieces.sort_by_key(|piece| piece.range.start);
    let mut disjoint: Vec<OwnedRange> = Vec::with_capacity(pieces.len());
    for piece in pieces {
        match disjoint
            .last_mut()
            .filter(|last| last.range.end > piece.range.start)
        {
            None => disjoint.push(piece),
            Some(last) if matches!(masks, Masks::Absent) => {
                last.range.end = last.range.end.max(piece.range.end)
            }
            Some(_) => return None,
        }
    }
    // Unreadable ranges leave no entries, and then the children cannot be judged.
    (!disjoint.is_empty() || scopes.damage.is_empty()).then_some(disjoint)
}

/// Limits a scope's slots to those that its parent owns at each address.
fn intersect(own: &[OwnedRange], parent: &[OwnedRange]) -> Vec<OwnedRange> {
    let mut pieces = Vec::new();
    for piece in own {
        let (mut start, end) = (piece.range.start, piece.range.end);
        let first = parent.partition_point(|outer| outer.range.end <= start);
        let mut add = |until: u64, slots: Slots| {
            if start < until {
                pieces.push(OwnedRange {
                    range: start..until,
                    slots,
                });
                start = until;
            }
        };
        for outer in parent[first..]
            .iter()
            .take_while(|outer| outer.range.start < end)
        {
            add(outer.range.start, Slots::default());
            add(outer.range.end.min(end), outer.slots & piece.slots);
        }
        add(end, Slots::default());
    }
    pieces
}
