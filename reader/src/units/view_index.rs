//! Finds the scopes that may own a location view of an address (`spec/view-masks.md`).

use std::collections::BTreeMap;

use opdwarf_dwarf::meaning::{Masks, RangeEntry, ScopeId, Scopes, Unit, view_masks, view_parents};

use super::entry_index::{EntryIndex, Selection};

/// What lookups of views need in one unit. It is built when the unit is first asked for a view.
pub(crate) struct ViewIndex {
    entries: EntryIndex,
    /// For each scope, the one whose views it takes (rule 4).
    parents: Vec<Option<ScopeId>>,
    /// For each function or copy, the first scope in it whose masks cannot be trusted.
    stale_inside: BTreeMap<ScopeId, ScopeId>,
}

/// A scope that has range entries which hold an address, end there, or lie empty there.
pub(crate) struct Touching {
    /// The scope whose views it takes (rule 4).
    pub parent: Option<ScopeId>,
    /// Those entries, each with its index in the scope's list.
    pub entries: Vec<(usize, RangeEntry)>,
}

impl ViewIndex {
    pub fn new<'a>(unit: &Unit<'a>, scopes: &Scopes<'a>) -> Self {
        let selection = Selection {
            has_every_block: unit.has_view_masks(),
            includes_ends: true,
        };
        let entries = EntryIndex::new(scopes, selection);
        let parents = view_parents(unit, scopes);
        let is_stale = |&id: &ScopeId| {
            let masks = view_masks(unit, scopes, id);
            matches!(masks, Masks::Stale { .. } | Masks::Malformed(_))
        };
        let stale = (0..scopes.list.len()).rev().filter(is_stale);
        let stale = stale.filter_map(|id| Some((scopes.list[id].caller()?, id)));
        Self {
            entries,
            parents,
            stale_inside: stale.collect(),
        }
    }

    /// A scope with untrusted masks in the same function as `id`. It may have lost an empty entry, and
    /// so own views that seem to be `id`'s.
    pub fn stale_inside(&self, scopes: &Scopes<'_>, id: ScopeId) -> Option<ScopeId> {
        self.stale_inside.get(&scopes.function(id)?).copied()
    }

    /// The scopes that touch `pc` and whose parents do too. One without a parent must satisfy `is_root`.
    pub fn touching(
        &self,
        scopes: &Scopes<'_>,
        pc: u64,
        is_root: impl Fn(ScopeId) -> bool,
    ) -> BTreeMap<ScopeId, Touching> {
        let found = self.entries.at(scopes, pc);
        let mut touching = BTreeMap::new();
        for entries in found.chunk_by(|a, b| a.0 == b.0) {
            let id = entries[0].0;
            let parent = self.parents[id];
            if parent.map_or_else(|| is_root(id), |parent| touching.contains_key(&parent)) {
                let entries = entries.iter().map(|&(_, i)| (i, scopes.entries(id)[i]));
                let entries = entries.collect();
                touching.insert(id, Touching { parent, entries });
            }
        }
        touching
    }
}
