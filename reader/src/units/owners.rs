//! Finds the innermost scopes that own an operation (`spec/op-masks.md`, "Lookup").

use opdwarf_dwarf::meaning::{ScopeId, ScopeKind, Scopes, Slots};

use super::entry_index::EntryIndex;

/// The scopes whose ranges hold an address, in DIE order. Each has the slots that it owns there, or
/// None if its masks are stale or malformed.
#[derive(Default)]
pub(crate) struct Covering(pub Vec<(ScopeId, Option<Slots>)>);

impl Covering {
    pub(super) fn at(scopes: &Scopes<'_>, index: &EntryIndex, address: u64) -> Self {
        let entries = index.at(scopes, address);
        let mut covering = Vec::with_capacity(entries.len());
        // A nested subprogram owns all its slots, even inside its parent's ranges (rule 3).
        let mut displaced = Vec::new();
        for entries in entries.chunk_by(|a, b| a.0 == b.0) {
            let id = entries[0].0;
            let scope = &scopes.list[id];
            let add_mask =
                |slots, &(_, entry): &(_, usize)| Some(slots | scope.masks().get(entry)?);
            covering.push((id, entries.iter().try_fold(Slots::default(), add_mask)));
            if scope.kind == ScopeKind::Subprogram {
                displaced.extend(scope.parent().and_then(|outer| scopes.calls(outer).last()));
            }
        }
        displaced.sort_unstable();
        covering.retain(|(id, _)| displaced.binary_search(id).is_err());
        Self(covering)
    }

    /// The scopes, in DIE order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ScopeId> {
        self.0.iter().map(|&(id, _)| id)
    }

    pub fn contains(&self, id: ScopeId) -> bool {
        self.0.binary_search_by_key(&id, |&(id, _)| id).is_ok()
    }

    /// Which of the scopes own this slot.
    pub fn claims(&self, scopes: &Scopes<'_>, slot: u8) -> Claims {
        let owners = self.0.iter();
        let owners = owners.filter(|(_, slots)| slots.is_none_or(|slots| slots.contains(slot)));
        Claims::among(
            owners.map(|(id, slots)| (*id, scopes.list[*id].slot_parent(), slots.is_some())),
        )
    }
}

/// The scopes that claim one slot or view.
pub(crate) struct Claims {
    /// The scopes that may be the innermost owner, from the last DIE, which is the one that LLVM
    /// reports. There are several where siblings claim the same slot.
    pub innermost: Vec<ScopeId>,
    /// The claiming scopes whose masks cannot be trusted.
    pub stale: Vec<ScopeId>,
}

impl Claims {
    /// Takes each scope that may own the slot or view, in DIE order. With it come the parent that it
    /// would take the slot from, and whether it certainly owns the slot if that parent does.
    pub fn among(owners: impl Iterator<Item = (ScopeId, Option<ScopeId>, bool)>) -> Self {
        let mut stale = Vec::new();
        // Each scope that may own the slot, and whether a child certainly takes it.
        let mut reached: Vec<(ScopeId, bool)> = Vec::new();
        for (id, parent, is_certain) in owners {
            if let Some(parent) = parent {
                let Ok(index) = reached.binary_search_by_key(&parent, |&(id, _)| id) else {
                    continue;
                };
                reached[index].1 |= is_certain;
            }
            if !is_certain {
                stale.push(id);
            }
            reached.push((id, false));
        }
        let innermost = reached.iter().rev().filter(|(_, is_taken)| !is_taken);
        Self {
            innermost: innermost.map(|&(id, _)| id).collect(),
            stale,
        }
    }
}
