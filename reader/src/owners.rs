//! Finds the innermost scopes that own an operation (`spec/op-masks.md`, "Lookup").

use std::collections::BTreeMap;

use crate::intervals::Intervals;
use crate::masks::Slots;
use crate::scopes::{ScopeId, ScopeKind, Scopes};

pub(crate) struct Owners<'a> {
    pub scopes: Scopes<'a>,
    /// For each range entry: where its list starts among all entries, and its place in the list.
    entries: Intervals<(usize, usize)>,
    /// Each scope, after where its list starts. Sorted.
    users: Vec<(usize, ScopeId)>,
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
        let mut users: Vec<(usize, ScopeId)> = (scopes.list.iter().zip(0..))
            .filter(|(scope, _)| scope.takes_slots && !scope.discarded && !scope.entries.is_empty())
            .map(|(scope, id)| (scope.entries.start, id))
            .collect();
        users.sort_unstable();
        let entries = users.chunk_by(|a, b| a.0 == b.0).flat_map(|sharers| {
            let (list, id) = sharers[0];
            let entries = scopes.entries(id).iter().zip(0..);
            entries.filter_map(move |(entry, i)| Some((entry.code()?, (list, i))))
        });
        Self {
            entries: Intervals::new(entries),
            users,
            scopes,
        }
    }

    pub fn covering(&self, address: u64) -> Covering {
        let mut covering = Covering::new();
        for (list, entry) in self.entries.at(address) {
            let users = &self.users[self.users.partition_point(|user| user.0 < list)..];
            for &(_, id) in users.iter().take_while(|user| user.0 == list) {
                let mask = self.scopes.list[id].masks.get(entry);
                let known = covering.entry(id).or_insert(mask);
                *known = known.zip(mask).map(|(a, b)| a | b);
            }
        }
        // A nested subprogram owns all its slots, even inside its parent's ranges (rule 3).
        let nested: Vec<ScopeId> = (covering.keys().copied())
            .filter(|&id| self.scopes.list[id].kind == ScopeKind::Subprogram)
            .collect();
        for id in nested {
            let outer = self.scopes.list[id].parent;
            if let Some(outer) = outer.and_then(|outer| self.scopes.calls(outer).last()) {
                covering.remove(&outer);
            }
        }
        covering
    }

    pub fn claims(&self, covering: &Covering, slot: u8) -> Claims {
        let mut claims = Claims::default();
        // Each scope that may own the slot, and whether a child of it certainly does.
        let mut reached: BTreeMap<ScopeId, bool> = BTreeMap::new();
        for (&id, mask) in covering {
            let holder = self.scopes.list[id].holder;
            if mask.is_some_and(|mask| !mask.contains(slot))
                || holder.is_some_and(|holder| !reached.contains_key(&holder))
            {
                continue;
            }
            match (mask, holder) {
                (None, _) => claims.stale.push(id),
                (Some(_), Some(holder)) => _ = reached.insert(holder, true),
                (Some(_), None) => {}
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
