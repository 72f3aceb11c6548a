//! Tells which of several line sequences at one address belongs to which function.
//!
//! Folded functions each keep their sequence, and DWARF has nothing that links the two. A sequence is
//! known by whose source text its rows point into.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};

use crate::units::UnitLookup;
use crate::units::{SourceStart, source_start};

/// The functions' source texts that one sequence's rows point into, within the shared code.
struct SequenceTexts<'s> {
    /// The sequence's index in the line table.
    id: usize,
    texts: HashSet<&'s SourceStart>,
    /// The text that its first row lies in.
    first: Option<&'s SourceStart>,
}

/// Matches the line sequences at one address with subprograms.
pub(super) struct SequenceMatcher<'m, 's, 'a> {
    lookup: &'m UnitLookup<'s, 'a>,
    /// Sequences with equal rows, as a template's instances have, count as one.
    distinct: Vec<SequenceTexts<'s>>,
    /// For each function's text, the indexes in `distinct` of the sequences with a row in it.
    visitors: HashMap<&'s SourceStart, Vec<usize>>,
}

impl<'m, 's, 'a> SequenceMatcher<'m, 's, 'a> {
    pub fn new(lookup: &'m UnitLookup<'s, 'a>, code: Range<u64>) -> Self {
        let mut matcher = Self {
            lookup,
            distinct: Vec::new(),
            visitors: HashMap::default(),
        };
        let mut seen = HashSet::default();
        // A lone sequence under a DIE needs no matching, and so its rows need not be stored.
        let needs_rows = lookup.sequences.len() > 1 || !lookup.has_scopes();
        for &id in &lookup.sequences {
            let rows = if needs_rows {
                lookup.rows_in(id, code.clone())
            } else {
                Vec::new()
            };
            let contents = (rows.iter()).map(|row| (row.address, row.file, row.line, row.column));
            // Where no row starts inside the code, the one before it is in force.
            if !seen.insert(Vec::from_iter(contents)) && !rows.is_empty() {
                continue;
            }
            let mut sequence = SequenceTexts {
                id,
                texts: HashSet::default(),
                first: None,
            };
            sequence.first = rows.first().and_then(|&row| lookup.source_start_of(row));
            let mut lines = HashSet::default();
            let rows = rows
                .iter()
                .filter(|row| lines.insert((row.file, row.line, row.end_sequence)));
            sequence
                .texts
                .extend(rows.filter_map(|&row| lookup.source_start_of(row)));
            for &start in sequence.texts.iter() {
                let visitors = matcher.visitors.entry(start).or_default();
                visitors.push(matcher.distinct.len());
            }
            matcher.distinct.push(sequence);
        }
        matcher
    }

    /// The sequences, with only one of those that have equal rows.
    pub fn distinct(&self) -> impl Iterator<Item = usize> {
        self.distinct.iter().map(|sequence| sequence.id)
    }

    /// The sequences that have a row in the text which starts here.
    pub fn visiting(&self, start: &SourceStart) -> impl Iterator<Item = usize> {
        let visitors = self.visitors.get(start).into_iter().flatten();
        visitors.map(|&index| self.distinct[index].id)
    }

    /// The sequences that match a subprogram best. There are none if no row points into its text, or
    /// into that of a function inlined in it.
    pub fn best_for(&self, function: ScopeId) -> Vec<usize> {
        if self.lookup.sequences.len() <= 1 {
            return self.lookup.sequences.clone();
        }
        let own = start_of(self.lookup, function);
        let inlined = inlined_in(self.lookup, function).filter_map(|id| start_of(self.lookup, id));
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
        let score = |&index: &usize| {
            let sequence = &self.distinct[index];
            let foreign = sequence.texts.iter().filter(|&&text| !texts.contains(text));
            (
                std::cmp::Reverse(foreign.count()),
                sequence.first.is_some() && sequence.first == own.as_ref(),
                sequence.texts.len(),
            )
        };
        let best = pool.iter().map(score).max();
        pool.retain(|index| Some(score(index)) == best);
        pool.iter().map(|&index| self.distinct[index].id).collect()
    }
}

/// Where the source text of a scope's function starts.
pub(super) fn start_of(lookup: &UnitLookup<'_, '_>, id: ScopeId) -> Option<SourceStart> {
    source_start(&lookup.die(id).declaration(lookup.units).position())
}

/// The inlined copies in a subprogram, at any depth, in DIE order.
pub(super) fn inlined_in(
    lookup: &UnitLookup<'_, '_>,
    function: ScopeId,
) -> impl Iterator<Item = ScopeId> {
    let list = &lookup.scopes().list;
    let is_inside = move |&id: &ScopeId| list[id].parent() >= Some(function);
    // Those of a nested subprogram are left out.
    let mut calls = HashSet::from_iter([function]);
    let is_own_copy = move |&id: &ScopeId| {
        list[id].kind == ScopeKind::Inlined
            && list[id].caller().is_some_and(|id| calls.contains(&id))
            && calls.insert(id)
    };
    (function + 1..list.len())
        .take_while(is_inside)
        .filter(is_own_copy)
}
