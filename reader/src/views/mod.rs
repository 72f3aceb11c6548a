//! Finds the scopes that own each view of an address (`spec/view-masks.md`).

mod inferred;
mod site;
mod stated;

use std::collections::BTreeMap;

use opdwarf_dwarf::meaning::{Masks, RangeEntry, ScopeId, Scopes, Unit, view_holders, view_masks};

use crate::entry_index::EntryIndex;

pub(crate) use site::Views;

/// Built when a unit is first asked for a view.
pub(crate) struct ViewIndex {
    entries: EntryIndex,
    holders: Vec<Option<ScopeId>>,
    /// For each function or copy, the first scope in it whose masks cannot be trusted.
    stale_inside: BTreeMap<ScopeId, ScopeId>,
}

/// A scope that has range entries which hold an address, end there, or lie empty there.
pub(crate) struct Touching {
    holder: Option<ScopeId>,
    /// Each with its place in the scope's list.
    entries: Vec<(usize, RangeEntry)>,
}

impl ViewIndex {
    pub fn new<'a>(unit: &Unit<'a>, scopes: &Scopes<'a>) -> Self {
        let entries = EntryIndex::new(
            scopes,
            |scope| scope.takes_slots || unit.has_view_masks(),
            |entry| (!entry.discarded).then(|| entry.begin..entry.end.saturating_add(1)),
        );
        let holders = view_holders(unit, scopes);
        let is_stale = |&id: &ScopeId| {
            let masks = view_masks(unit, scopes, id);
            matches!(masks, Masks::Stale { .. } | Masks::Malformed(_))
        };
        let stale = (0..scopes.list.len()).rev().filter(is_stale);
        let stale = stale.filter_map(|id| Some((scopes.list[id].caller()?, id)));
        Self {
            entries,
            holders,
            stale_inside: stale.collect(),
        }
    }

    /// A scope that may own views which seem to be this one's, since it may have lost an empty entry.
    pub fn stale_inside(&self, scopes: &Scopes<'_>, id: ScopeId) -> Option<ScopeId> {
        self.stale_inside.get(&scopes.function(id)?).copied()
    }

    /// The scopes at `pc` whose holders are there too, under the outermost that `is_root` accepts.
    pub fn touching(
        &self,
        scopes: &Scopes<'_>,
        pc: u64,
        is_root: impl Fn(ScopeId) -> bool,
    ) -> BTreeMap<ScopeId, Touching> {
        let mut found: Vec<(ScopeId, usize)> = self.entries.at(pc).collect();
        found.sort_unstable();
        let mut touching = BTreeMap::new();
        for entries in found.chunk_by(|a, b| a.0 == b.0) {
            let id = entries[0].0;
            let holder = self.holders[id];
            if holder.map_or_else(|| is_root(id), |holder| touching.contains_key(&holder)) {
                let entries = entries.iter().map(|&(_, i)| (i, scopes.entries(id)[i]));
                let entries = entries.collect();
                touching.insert(id, Touching { holder, entries });
            }
        }
        touching
    }
}
