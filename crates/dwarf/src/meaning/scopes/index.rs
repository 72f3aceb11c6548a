//! Finds the scopes whose range entries hold an address.

use std::ops::Range;

use super::{ScopeId, Scopes};
use crate::intervals::Intervals;
use crate::meaning::ranges::RangeEntry;

/// The range entries of some scopes, by address. A list that many DIEs share is indexed once, so the
/// size is never the product of the DIEs and the entries.
// The indexes have 32 bits, as those in `Scopes` do.
pub struct ScopeIndex {
    /// For each entry, where its list starts in `Scopes::entries`, and its index in that list.
    entries: Intervals<(u32, u32)>,
    /// Where each scope's list starts, and the scope. Sorted.
    list_users: Vec<(u32, u32)>,
}

impl ScopeIndex {
    /// Indexes each entry of the scopes `ids` at the range that `addresses` gives for it, if any.
    pub fn new(
        scopes: &Scopes<'_>,
        ids: impl IntoIterator<Item = ScopeId>,
        addresses: impl Fn(&RangeEntry) -> Option<Range<u64>>,
    ) -> Self {
        let lists = ids.into_iter().map(|id| (scopes.list[id].entries(), id));
        let lists = lists.filter(|(list, _)| !list.is_empty());
        let mut list_users = Vec::from_iter(lists.map(|(list, id)| (list.start as u32, id as u32)));
        list_users.sort_unstable();
        list_users.shrink_to_fit();
        let addresses = &addresses;
        let entries = list_users.chunk_by(|a, b| a.0 == b.0).flat_map(|users| {
            let (list, id) = users[0];
            let entries = scopes.entries(id as usize).iter().zip(0..);
            entries.filter_map(move |(entry, index)| Some((addresses(entry)?, (list, index))))
        });
        Self {
            entries: Intervals::new(entries),
            list_users,
        }
    }

    /// Each entry that holds the address, as its scope and its index in that scope's list. Sorted.
    pub fn entries_at(&self, address: u64) -> Vec<(ScopeId, usize)> {
        let mut found = Vec::new();
        for (list, index) in self.entries.at(address) {
            let from = self.list_users.partition_point(|user| user.0 < list);
            let users = self.list_users[from..].iter();
            let users = users.take_while(|user| user.0 == list);
            found.extend(users.map(|&(_, id)| (id as usize, index as usize)));
        }
        found.sort_unstable();
        found
    }

    /// The scopes that hold the address, sorted and distinct.
    pub fn scopes_at(&self, address: u64) -> Vec<ScopeId> {
        let mut ids = Vec::from_iter(self.entries_at(address).into_iter().map(|(id, _)| id));
        ids.dedup();
        ids
    }
}
