//! Finds the range entries of a unit's scopes that hold an address.
//!
//! Sorting every entry would cost more than most units' lookups do. So for a function of ordinary size
//! only its own ranges are indexed, and a lookup scans the scopes inside it.

use std::ops::Range;

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::{RangeEntry, Scope, ScopeId, ScopeIndex, Scopes};

/// A function is scanned if its scopes and their range entries number at most this many.
const MAX_SCANNED: usize = 256;

/// A scanned function may have this many ranges of its own, since each entry is compared with them all.
const MAX_SCANNED_PARTS: usize = 8;

/// Which entries an index has, and at which addresses.
#[derive(Clone, Copy, Default)]
pub(super) struct Selection {
    /// Whether it has lexical blocks that take no slots.
    pub has_every_block: bool,
    /// Whether an entry is also found at the address past its end, even if it is empty.
    pub includes_ends: bool,
}

impl Selection {
    #[inline]
    fn entries<'s>(self, scopes: &'s Scopes<'_>, scope: &Scope<'_>) -> &'s [RangeEntry] {
        if (scope.takes_slots || self.has_every_block) && !scope.discarded {
            &scopes.entries[scope.entries()]
        } else {
            &[]
        }
    }

    #[inline]
    fn addresses(self, entry: &RangeEntry) -> Range<u64> {
        if entry.discarded {
            0..0
        } else {
            entry.begin..entry.end.saturating_add(self.includes_ends.into())
        }
    }
}

/// Its indexes have 32 bits, as those in `Scopes` do.
pub(super) struct EntryIndex {
    selection: Selection,
    /// The first scope of each scanned function, and the one past its last.
    scanned: Intervals<(u32, u32)>,
    /// The scopes of the larger functions.
    indexed: ScopeIndex,
}

impl EntryIndex {
    pub fn new(scopes: &Scopes<'_>, selection: Selection) -> Self {
        let entries_of = |scope| selection.entries(scopes, scope);
        let (mut scanned, mut indexed, mut end) = (Vec::new(), Vec::new(), 0);
        for tree in scopes.list.chunk_by(|_, next| next.parent().is_some()) {
            let first = end;
            end += tree.len() as u32;
            let size: usize = tree.iter().map(|scope| 1 + entries_of(scope).len()).sum();
            let parts = entries_of(&tree[0]);
            if size > MAX_SCANNED || parts.len() > MAX_SCANNED_PARTS {
                let users = tree.iter().zip(first..);
                let users = users.filter(|(scope, _)| !entries_of(scope).is_empty());
                indexed.extend(users.map(|(_, id)| id as usize));
                continue;
            }
            let parts = parts.iter().map(|part| selection.addresses(part));
            scanned.extend(parts.clone().map(|part| (part, (first, end))));
            // A nested subprogram, or a faulty scope, has code outside the function's own ranges.
            for entry in tree[1..].iter().flat_map(entries_of) {
                let range = selection.addresses(entry);
                let holds = |part: Range<u64>| part.start <= range.start && range.end <= part.end;
                if !parts.clone().any(holds) {
                    scanned.push((range, (first, end)));
                }
            }
        }
        Self {
            selection,
            scanned: Intervals::new(scanned),
            indexed: ScopeIndex::new(scopes, indexed, |entry| Some(selection.addresses(entry))),
        }
    }

    /// Each entry that holds the address, as its scope and its index in that scope's list. Sorted.
    pub fn at(&self, scopes: &Scopes<'_>, address: u64) -> Vec<(ScopeId, usize)> {
        let mut found = self.indexed.entries_at(address);
        for (first, end) in self.scanned.at(address) {
            for id in first as usize..end as usize {
                let entries = self.selection.entries(scopes, &scopes.list[id]);
                for (index, entry) in entries.iter().enumerate() {
                    if self.selection.addresses(entry).contains(&address) {
                        found.push((id, index));
                    }
                }
            }
        }
        found.sort_unstable();
        found
    }
}
