//! Finds the range entries at an address. A list that many DIEs share is indexed once.

use std::ops::Range;

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::{RangeEntry, Scope, ScopeId, Scopes};

/// An index of a unit's range entries, of which `Scopes` keeps fewer than 2^32.
fn narrow(index: usize) -> u32 {
    index as u32
}

pub(crate) struct EntryIndex {
    /// For each range entry: where its list starts among all entries, and its place in the list.
    entries: Intervals<(u32, u32)>,
    /// Each scope, after where its list starts. Sorted.
    users: Vec<(u32, u32)>,
}

impl EntryIndex {
    /// `addresses` says where an entry is to be found.
    pub fn new(
        scopes: &Scopes<'_>,
        is_wanted: impl Fn(&Scope<'_>) -> bool,
        addresses: fn(&RangeEntry) -> Option<Range<u64>>,
    ) -> Self {
        let mut users: Vec<(u32, u32)> = (scopes.list.iter().zip(0..))
            .filter(|(scope, _)| {
                is_wanted(scope) && !scope.discarded && !scope.entries().is_empty()
            })
            .map(|(scope, id)| (narrow(scope.entries().start), id))
            .collect();
        users.sort_unstable();
        users.shrink_to_fit();
        let entries = users.chunk_by(|a, b| a.0 == b.0).flat_map(|sharers| {
            let (list, id) = sharers[0];
            let entries = scopes.entries(id as usize).iter().zip(0..);
            entries.filter_map(move |(entry, i)| Some((addresses(entry)?, (list, i))))
        });
        Self {
            entries: Intervals::new(entries),
            users,
        }
    }

    /// Each entry as its scope and its place in that scope's list.
    pub fn at(&self, address: u64) -> impl Iterator<Item = (ScopeId, usize)> {
        let entries = self.entries.at(address).into_iter();
        entries.flat_map(|(list, entry)| {
            let users = &self.users[self.users.partition_point(|user| user.0 < list)..];
            let sharers = users.iter().take_while(move |user| user.0 == list);
            sharers.map(move |&(_, id)| (id as usize, entry as usize))
        })
    }
}
