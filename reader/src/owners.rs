//! Finds the innermost scopes that own an operation (`spec/op-masks.md`, "Lookup").

use std::collections::BTreeMap;

use opdwarf_dwarf::meaning::{RangeEntry, ScopeId, ScopeKind, Scopes, Slots};

use crate::entry_index::EntryIndex;

pub(crate) struct Owners<'a> {
    pub scopes: Scopes<'a>,
    entries: EntryIndex,
}

/// A scope whose ranges hold an address, and its mask there unless that is stale.
pub(crate) type Covering = BTreeMap<ScopeId, Option<Slots>>;

#[derive(Default)]
pub(crate) struct Claims {
    /// More than one where siblings claim the same slot.
    pub innermost: Vec<ScopeId>,
    /// The scopes met whose masks cannot be trusted.
    pub stale: Vec<ScopeId>,
}

impl<'a> Owners<'a> {
    pub fn new(scopes: Scopes<'a>) -> Self {
        let entries = EntryIndex::new(&scopes, |scope| scope.takes_slots, RangeEntry::code);
        Self { scopes, entries }
    }

    pub fn covering(&self, address: u64) -> Covering {
        let mut covering = Covering::new();
        for (id, entry) in self.entries.at(address) {
            let mask = self.scopes.list[id].masks().get(entry);
            let known = covering.entry(id).or_insert(mask);
            *known = known.zip(mask).map(|(a, b)| a | b);
        }
        // A nested subprogram owns all its slots, even inside its parent's ranges (rule 3).
        let nested: Vec<ScopeId> = (covering.keys().copied())
            .filter(|&id| self.scopes.list[id].kind == ScopeKind::Subprogram)
            .collect();
        for id in nested {
            let outer = self.scopes.list[id].parent();
            if let Some(outer) = outer.and_then(|outer| self.scopes.calls(outer).last()) {
                covering.remove(&outer);
            }
        }
        covering
    }

    pub fn claims(&self, covering: &Covering, slot: u8) -> Claims {
        let owners = (covering.iter()).filter(|(_, mask)| mask.is_none_or(|it| it.contains(slot)));
        Claims::among(owners.map(|(&id, mask)| (id, self.scopes.list[id].holder(), mask.is_some())))
    }
}

impl Claims {
    /// Takes each scope that may own something, in DIE order, with its holder and whether it is
    /// certain to own what that does.
    pub fn among(owners: impl Iterator<Item = (ScopeId, Option<ScopeId>, bool)>) -> Self {
        let mut claims = Self::default();
        // Each scope that may own it, and whether a child of it certainly does.
        let mut reached: BTreeMap<ScopeId, bool> = BTreeMap::new();
        for (id, holder, is_certain) in owners {
            if holder.is_some_and(|holder| !reached.contains_key(&holder)) {
                continue;
            }
            match (is_certain, holder) {
                (false, _) => claims.stale.push(id),
                (true, Some(holder)) => _ = reached.insert(holder, true),
                (true, None) => {}
            }
            reached.insert(id, false);
        }
        // The last DIE first, which is the one that LLVM reports.
        let innermost = reached
            .into_iter()
            .rev()
            .filter(|&(_, passed_on)| !passed_on);
        claims.innermost = innermost.map(|(id, _)| id).collect();
        claims
    }
}
