//! The addresses that a unit and each of its scopes cover, for the rules that check containment.

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};
use opdwarf_dwarf::tables::lists::ListKind;

use crate::context::{Context, UnitAnalysis};
use crate::lists::Lists;
use crate::tree::Node;

/// The addresses that one unit or scope covers.
#[derive(Clone, Copy)]
pub struct CoveredRanges<'c> {
    /// The ranges in ascending order, merged where they touch or overlap.
    pub ranges: &'c [Range<u64>],
    /// A cache key for these ranges. DIEs that share a range list have the same key.
    pub key: usize,
}

impl CoveredRanges<'_> {
    /// The first part of `range` that is not covered.
    pub fn gap(self, range: Range<u64>) -> Option<Range<u64>> {
        let mut later = self.ranges[self
            .ranges
            .partition_point(|covered| covered.end <= range.start)..]
            .iter()
            .peekable();
        let start = later
            .next_if(|covered| covered.start <= range.start)
            .map_or(range.start, |covered| covered.end);
        let end = later
            .next()
            .map_or(range.end, |covered| covered.start.min(range.end));
        (start < end).then_some(start..end)
    }

    pub fn has(self, address: u64) -> bool {
        let later = self.ranges.partition_point(|range| range.end <= address);
        self.ranges
            .get(later)
            .is_some_and(|range| range.contains(&address))
    }
}

/// The merged ranges of a unit and of its scopes. `unit` and `scopes` hold index ranges of `ranges`.
#[derive(Default)]
pub struct Coverage {
    ranges: Vec<Range<u64>>,
    unit: Option<Range<usize>>,
    scopes: Vec<Option<Range<usize>>>,
    /// For each scope, the subprogram that it is or lies in.
    subprograms: Vec<Option<ScopeId>>,
}

/// The range that a DIE's `DW_AT_low_pc` and `DW_AT_high_pc` give (§2.17.2). None for discarded code.
fn pair<'a>(context: &Context<'_, 'a>, die: Node<'_, 'a>) -> Option<(u64, u64)> {
    let begin = context.address_in(die, die.value(DW_AT_low_pc)?)?;
    let high = die.value(DW_AT_high_pc)?;
    let mask = opdwarf_dwarf::address_mask(die.unit.address_size());
    let length = || {
        high.unsigned()
            .or((high.form == DW_FORM_sdata).then_some(high.number))
    };
    let end = context
        .address_in(die, high)
        .or_else(|| Some(begin.wrapping_add(length()?) & mask))?;
    (!die.unit.is_discarded(begin)).then(|| (begin, die.unit.range_end(begin, end)))
}

/// The range of each DIE that has `DW_AT_low_pc` and `DW_AT_high_pc`, unless its code was dropped.
pub struct AddressPairs {
    /// Each DIE's id, its first address, and the address past its last.
    pub list: Vec<(u32, u64, u64)>,
    /// For each `ScopeId`, the index of its pair in `list`, or `u32::MAX` if it has none.
    by_scope: Vec<u32>,
}

impl UnitAnalysis for AddressPairs {
    fn new(context: &Context<'_, '_>) -> Self {
        let (mut list, mut by_scope) = (Vec::new(), vec![u32::MAX; context.scopes.list.len()]);
        for die in context
            .tree
            .with_abbreviation(|abbreviation| abbreviation.has(DW_AT_high_pc))
        {
            if !context.is_discarded(die)
                && let Some((begin, end)) = pair(context, die)
            {
                if let Some(scope) = die
                    .scope()
                    .filter(|&id| context.scopes.list[id].offset == die.offset)
                {
                    by_scope[scope] = list.len() as u32;
                }
                list.push((die.id, begin, end));
            }
        }
        Self { list, by_scope }
    }
}

impl Coverage {
    fn covered(&self, place: &Option<Range<usize>>) -> Option<CoveredRanges<'_>> {
        place.clone().map(|place| CoveredRanges {
            key: place.start,
            ranges: &self.ranges[place],
        })
    }

    /// The addresses that the unit covers. None if it states no ranges, or a rule reports them as
    /// faulty.
    pub fn unit(&self) -> Option<CoveredRanges<'_>> {
        self.covered(&self.unit)
    }

    /// The addresses that a scope covers. None if its ranges are absent or faulty, or its code was
    /// discarded.
    pub fn scope(&self, id: ScopeId) -> Option<CoveredRanges<'_>> {
        self.covered(&self.scopes[id])
    }

    /// The subprogram that a DIE is or lies in, whatever is inlined between.
    pub fn subprogram(&self, die: Node<'_, '_>) -> Option<ScopeId> {
        self.subprograms[die.scope()?]
    }

    /// Sorts, merges and stores ranges, and returns their indexes in `ranges`. None if one of them is
    /// reversed or lies outside the code.
    fn add(
        &mut self,
        context: &Context<'_, '_>,
        stated: impl Iterator<Item = (u64, u64)>,
    ) -> Option<Range<usize>> {
        let start = self.ranges.len();
        self.ranges.extend(
            stated
                .filter(|(begin, end)| begin != end)
                .map(|(begin, end)| begin..end),
        );
        let is_sound = self.ranges[start..]
            .iter()
            .all(|range| range.start < range.end && !is_outside_code(context, range));
        if !is_sound {
            self.ranges.truncate(start);
            return None;
        }
        self.ranges[start..].sort_unstable_by_key(|range| range.start);
        let mut kept = start;
        for index in start..self.ranges.len() {
            let range = self.ranges[index].clone();
            if kept > start && range.start <= self.ranges[kept - 1].end {
                self.ranges[kept - 1].end = range.end.max(self.ranges[kept - 1].end);
            } else {
                self.ranges[kept] = range;
                kept += 1;
            }
        }
        self.ranges.truncate(kept);
        Some(start..kept)
    }
}

/// Whether either end of the range lies in no executable section. Always false in a file without such
/// sections.
#[inline]
pub fn is_outside_code(context: &Context<'_, '_>, range: &Range<u64>) -> bool {
    let (start, end) = context.last_code_section.get();
    !(start <= range.start && range.start < range.end && range.end <= end)
        && is_outside_any_section(context, range)
}

fn is_outside_any_section(context: &Context<'_, '_>, range: &Range<u64>) -> bool {
    let layout = context.unit.layout();
    if layout.code_sections().next().is_none() || layout.is_overlaid(range.start) {
        return false;
    }
    let section_of = |address: u64| {
        layout
            .code_at(address)
            .filter(|section| address < section.end())
    };
    let Some(first) = section_of(range.start) else {
        return true;
    };
    context.last_code_section.set((first.address, first.end()));
    section_of(range.end - 1).is_none()
}

impl UnitAnalysis for Coverage {
    fn new<'a>(context: &Context<'_, 'a>) -> Self {
        let (lists, mut coverage) = (context.analysis::<Lists>(), Self::default());
        let mut by_list = vec![
            None;
            lists
                .lists
                .partition_point(|list| list.kind == ListKind::Ranges)
        ];
        coverage.scopes.reserve(context.scopes.list.len());
        coverage.subprograms.reserve(context.scopes.list.len());
        let pairs = context.analysis::<AddressPairs>();
        let mut read = |coverage: &mut Self, die: Node<'_, 'a>| {
            if !die.has(DW_AT_ranges) {
                let stated = match die.scope() {
                    Some(id) => pairs
                        .list
                        .get(pairs.by_scope[id] as usize)
                        .map(|&(_, begin, end)| (begin, end)),
                    None => pair(context, die),
                };
                return coverage.add(context, [stated?].into_iter());
            }
            if !die.unit.has_addresses() || die.has(DW_AT_high_pc) {
                return None;
            }
            let index = lists.index_of(die, DW_AT_ranges)?;
            let list = Some(&lists.lists[index]).filter(|list| list.flaw.is_none())?;
            let stated = lists
                .entries(list)
                .iter()
                .filter_map(|entry| entry.addresses());
            by_list
                .get_mut(index)?
                .get_or_insert_with(|| coverage.add(context, stated))
                .clone()
        };
        coverage.unit = match context.unit.skeleton_ranges() {
            Some(ranges) => coverage.add(
                context,
                ranges
                    .iter()
                    .filter(|entry| !entry.discarded)
                    .map(|entry| (entry.begin, entry.end)),
            ),
            None => context
                .tree
                .root()
                .and_then(|root| read(&mut coverage, root)),
        };
        // Where address 0 is code, a unit that starts there may yet be one that the linker dropped.
        if coverage.unit().is_some_and(|unit| unit.has(0)) {
            coverage.unit = None;
        }
        for (id, scope) in context.scopes.list.iter().enumerate() {
            let own = (!scope.discarded)
                .then(|| read(&mut coverage, context.tree.of_scope(id)))
                .flatten();
            coverage.scopes.push(own);
            let outer = scope
                .parent()
                .and_then(|parent| coverage.subprograms[parent]);
            coverage
                .subprograms
                .push(if scope.kind == ScopeKind::Subprogram {
                    Some(id)
                } else {
                    outer
                });
        }
        coverage
    }
}
