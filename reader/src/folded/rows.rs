//! Tells which of several line sequences at one address belongs to which function.
//!
//! Folded functions each keep their sequence, and DWARF has nothing that links the two. A sequence is
//! known by whose source text its rows point into.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};

use super::definitions::{SourceStart, source_start};
use crate::site::Site;

/// One of the sequences at an address, within the code that the functions share.
struct Profile<'s> {
    id: usize,
    /// How many of its rows lie in the text of each function.
    rows: HashMap<&'s SourceStart, usize>,
    first: Option<&'s SourceStart>,
}

pub(super) struct SequenceMatcher<'m, 's, 'a> {
    site: &'m Site<'s, 'a>,
    /// Sequences with equal rows, as a template's instances have, count as one.
    profiles: Vec<Profile<'s>>,
    /// For each function's text, the profiles with a row in it.
    visitors: HashMap<&'s SourceStart, Vec<usize>>,
}

impl<'m, 's, 'a> SequenceMatcher<'m, 's, 'a> {
    pub fn new(site: &'m Site<'s, 'a>, code: Range<u64>) -> Self {
        let mut matcher = Self {
            site,
            profiles: Vec::new(),
            visitors: HashMap::new(),
        };
        let mut seen = HashSet::new();
        for &id in &site.sequences {
            let rows = site.lines.sequence(id).rows_in(code.clone());
            let contents = (rows.iter()).map(|row| (row.address, row.file, row.line, row.column));
            // Where no row starts inside the code, the one before it is in force.
            if !seen.insert(Vec::from_iter(contents)) && !rows.is_empty() {
                continue;
            }
            let mut profile = Profile {
                id,
                rows: HashMap::new(),
                first: None,
            };
            if site.sequences.len() > 1 || !site.has_scopes() {
                let around = |row| site.definitions().around(&site.position(Some(row)));
                profile.first = rows.first().and_then(around);
                for start in rows.iter().filter_map(around) {
                    *profile.rows.entry(start).or_default() += 1;
                }
            }
            for &start in profile.rows.keys() {
                let visitors = matcher.visitors.entry(start).or_default();
                visitors.push(matcher.profiles.len());
            }
            matcher.profiles.push(profile);
        }
        matcher
    }

    /// One of each kind.
    pub fn distinct(&self) -> impl Iterator<Item = usize> {
        self.profiles.iter().map(|profile| profile.id)
    }

    /// The sequences that have a row in the text which starts here.
    pub fn visiting(&self, start: &SourceStart) -> impl Iterator<Item = usize> {
        let visitors = self.visitors.get(start).into_iter().flatten();
        visitors.map(|&index| self.profiles[index].id)
    }

    /// The sequences that fit a subprogram best. There are none if no row points into its text, or
    /// into that of a function inlined in it.
    pub fn best_for(&self, function: ScopeId) -> Vec<usize> {
        if self.site.sequences.len() <= 1 {
            return self.site.sequences.clone();
        }
        let own = start_of(self.site, function);
        let inlined = inlined_in(self.site, function).filter_map(|id| start_of(self.site, id));
        let texts: HashSet<SourceStart> = inlined.chain(own.clone()).collect();
        let mut pool: Vec<usize> = match own.as_ref().and_then(|own| self.visitors.get(own)) {
            Some(visitors) => visitors.clone(),
            None => (texts.iter().filter_map(|text| self.visitors.get(text)))
                .flatten()
                .copied()
                .collect(),
        };
        pool.sort_unstable();
        pool.dedup();
        let fit = |&index: &usize| {
            let profile = &self.profiles[index];
            let foreign = profile.rows.keys().filter(|&&text| !texts.contains(text));
            (
                std::cmp::Reverse(foreign.count()),
                profile.first.is_some() && profile.first == own.as_ref(),
                profile.rows.len(),
            )
        };
        let best = pool.iter().map(fit).max();
        pool.retain(|index| Some(fit(index)) == best);
        pool.iter().map(|&index| self.profiles[index].id).collect()
    }
}

pub(super) fn start_of(site: &Site<'_, '_>, id: ScopeId) -> Option<SourceStart> {
    source_start(&site.die(id).declaration(site.units).position())
}

/// The inlined copies in a subprogram, at any depth, in DIE order.
pub(super) fn inlined_in(site: &Site<'_, '_>, function: ScopeId) -> impl Iterator<Item = ScopeId> {
    let list = &site.scopes().list;
    let is_inside = move |&id: &ScopeId| list[id].parent() >= Some(function);
    // Those of a nested subprogram are left out.
    let mut calls = HashSet::from([function]);
    let is_own_copy = move |&id: &ScopeId| {
        list[id].kind == ScopeKind::Inlined
            && list[id].caller().is_some_and(|id| calls.contains(&id))
            && calls.insert(id)
    };
    (function + 1..list.len())
        .take_while(is_inside)
        .filter(is_own_copy)
}
