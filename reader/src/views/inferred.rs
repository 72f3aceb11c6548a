//! The owners of a view in a unit without view masks (`spec/view-masks.md`, "Without masks").
//!
//! Each range entry at an address stands for one unbroken run of its views, maybe of none. The
//! owners are known at a few points: before the first view, at each inlined entry, and at the
//! instruction. A scope whose range entries those points account for cannot come and go between two of them.

use std::collections::{BTreeMap, BTreeSet};

use opdwarf_dwarf::meaning::ScopeId;

use crate::units::Claims;
use crate::units::Touching;

/// The scopes that touch one address, and what their ranges and entry views say of its views.
pub(crate) struct InferredOwners {
    touching: BTreeMap<ScopeId, Touching>,
    /// The owners at each known point. View `i` is point `i + 1`.
    known: BTreeMap<usize, BTreeSet<ScopeId>>,
    /// The scopes that have more entries than the known points account for.
    unaccounted: BTreeSet<ScopeId>,
}

impl InferredOwners {
    /// `entry_view` gives the view of `pc` at which a copy is entered, if there is one.
    pub fn new(
        pc: u64,
        touching: BTreeMap<ScopeId, Touching>,
        entry_view: impl Fn(ScopeId) -> Option<usize>,
    ) -> Self {
        let holding = |address: Option<u64>| {
            let holds = |scope: &Touching| {
                let mut ranges = scope
                    .entries
                    .iter()
                    .map(|(_, entry)| entry.begin..entry.end);
                address.is_some_and(|address| ranges.any(|range| range.contains(&address)))
            };
            // The views are all the outermost function's, even where it starts or ends.
            let scopes = touching.iter();
            let owners = scopes.filter(|(_, scope)| scope.parent.is_none() || holds(scope));
            owners.map(|(&id, _)| id).collect()
        };
        let mut known: BTreeMap<usize, BTreeSet<ScopeId>> = BTreeMap::from([
            (0, holding(pc.checked_sub(1))),
            (usize::MAX, holding(Some(pc))),
        ]);
        for (id, view) in (touching.keys()).filter_map(|&id| Some((id, entry_view(id)?))) {
            let owners = known.entry(view + 1).or_default();
            let mut next = Some(id);
            while let Some(id) = next.filter(|&id| owners.insert(id)) {
                next = touching[&id].parent;
            }
        }

        let mut runs: BTreeMap<ScopeId, usize> = BTreeMap::new();
        let mut before = &BTreeSet::new();
        for owners in known.values() {
            for &id in owners.difference(before) {
                *runs.entry(id).or_default() += 1;
            }
            before = owners;
        }
        let unaccounted = (touching.iter())
            .filter(|(id, scope)| {
                scope.parent.is_some() && runs.get(id) != Some(&scope.entries.len())
            })
            .map(|(&id, _)| id)
            .collect();
        Self {
            touching,
            known,
            unaccounted,
        }
    }

    /// The owners at the nearest known points that are not after the view, and not before it.
    pub fn neighbours(&self, view: usize) -> [&BTreeSet<ScopeId>; 2] {
        static NONE: BTreeSet<ScopeId> = BTreeSet::new();
        let before = self.known.range(..=view + 1).next_back();
        let after = self.known.range(view + 1..).next();
        [before, after].map(|point| point.map_or(&NONE, |(_, owners)| owners))
    }

    /// Whether an inlined copy is entered at this view.
    pub fn is_entry(&self, view: usize) -> bool {
        self.known.contains_key(&(view + 1))
    }

    /// Every scope that may be the view's innermost.
    pub fn innermost(&self, view: usize) -> Vec<ScopeId> {
        let [before, after] = self.neighbours(view);
        let is_unaccounted = |id: &ScopeId| !self.is_entry(view) && self.unaccounted.contains(id);
        let mut certain = BTreeSet::new();
        // The parents of the certain owners, whose other children cannot own the view.
        let mut taken = BTreeSet::new();
        for (&id, scope) in self.touching.iter().rev() {
            let stays = before.contains(&id) && after.contains(&id) && !is_unaccounted(&id);
            if stays || taken.contains(&id) {
                certain.insert(id);
                taken.extend(scope.parent);
            }
        }
        let owners = self.touching.iter().filter_map(|(&id, scope)| {
            let is_certain = certain.contains(&id);
            let is_possible = (before.contains(&id) || after.contains(&id) || is_unaccounted(&id))
                && scope.parent.is_none_or(|parent| !taken.contains(&parent));
            (is_certain || is_possible).then_some((id, scope.parent, is_certain))
        });
        Claims::among(owners).innermost
    }
}
