//! How many bytes of its scope a variable has a value for (DWARF 5 §2.6).

use std::ops::Range;

use gimli::Reader as _;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::{Entry, ScopeKind, Unit};
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_vocabulary::Class;

use super::figures::ByteCounts;
use crate::context::Context;
use crate::coverage::{Coverage, CoveredRanges};
use crate::lists::Lists;
use crate::parameters::says_nothing;

/// A scope that has code.
#[derive(Clone, Copy)]
pub struct ScopeExtent<'c> {
    ranges: &'c [Range<u64>],
    pub size: u64,
}

impl<'c> ScopeExtent<'c> {
    pub fn new(CoveredRanges { ranges, .. }: CoveredRanges<'c>) -> Option<Self> {
        let size = ranges.iter().map(|range| range.end - range.start).sum();
        (size > 0).then_some(Self { ranges, size })
    }

    pub fn uncovered(self) -> ByteCounts {
        ByteCounts {
            scope: self.size,
            ..ByteCounts::default()
        }
    }

    /// How much of it these ranges cover. They are sorted by their starts, and may overlap (§2.6.2).
    fn overlap(self, located: impl Iterator<Item = Range<u64>>) -> u64 {
        let (mut sum, mut reached) = (0, 0);
        for Range { start, end } in located {
            let start = start.max(reached);
            let later = &self.ranges[self.ranges.partition_point(|range| range.end <= start)..];
            for range in later.iter().take_while(|range| range.start < end) {
                sum += range.end.min(end).saturating_sub(range.start.max(start));
            }
            reached = reached.max(end);
        }
        sum
    }
}

/// The code of each scope. A block that states no ranges has those of the scope around it.
pub fn extents<'c>(
    context: &Context<'_, '_>,
    coverage: &'c Coverage,
) -> Vec<Option<ScopeExtent<'c>>> {
    let mut extents: Vec<Option<ScopeExtent<'c>>> = Vec::new();
    for (id, scope) in context.scopes.list.iter().enumerate() {
        let die = context.tree.of_scope(id);
        let is_own =
            scope.kind != ScopeKind::Block || die.has(DW_AT_ranges) || die.has(DW_AT_low_pc);
        extents.push(if is_own {
            coverage.scope(id).and_then(ScopeExtent::new)
        } else {
            scope.parent().and_then(|parent| extents[parent])
        });
    }
    extents
}

/// How much of a scope the location or constant of `die` covers. None for a location list that cannot
/// be read. `DW_AT_start_scope` narrows the scope that is measured (§3.9).
pub fn covered<'a>(
    context: &Context<'_, 'a>,
    lists: &Lists,
    die: Entry<'_, 'a>,
    scope: ScopeExtent<'_>,
) -> Option<ByteCounts> {
    let Some(reduced) = die.reduced_scope().ok()? else {
        return covered_in(context, lists, die, scope);
    };
    let parts = scope
        .ranges
        .iter()
        .flat_map(|range| reduced.within(range.clone()));
    let ranges = Vec::from_iter(parts);
    match ranges.iter().map(|range| range.end - range.start).sum() {
        0 => Some(scope.uncovered()),
        size => covered_in(
            context,
            lists,
            die,
            ScopeExtent {
                ranges: &ranges,
                size,
            },
        ),
    }
}

fn covered_in<'a>(
    context: &Context<'_, 'a>,
    lists: &Lists,
    die: Entry<'_, 'a>,
    scope: ScopeExtent<'_>,
) -> Option<ByteCounts> {
    let unit = die.unit;
    let throughout = |is_covered: bool, needs_entry: bool| ByteCounts {
        scope: scope.size,
        covered: if is_covered { scope.size } else { 0 },
        entry_value: if needs_entry { scope.size } else { 0 },
    };
    if die.has(DW_AT_const_value) {
        return Some(throughout(true, false));
    }
    let location = die.value(DW_AT_location)?;
    if location.is(Class::Exprloc, 5) || location.is(Class::Block, 5) {
        let expression = Slice::new(location.bytes, unit.bytes.endian());
        let is_covered = !says_nothing(unit, &expression);
        return Some(throughout(is_covered, has_entry_value(unit, expression)));
    }
    let list = &lists.lists[lists.index_of(context.node(die)?, DW_AT_location)?];
    if list.flaw.is_some() {
        return None;
    }
    let (section, mut default) = (unit.section(list.section), None);
    // Each range with a value, and whether that needs the entry's. Then all ranges.
    let (mut located, mut bounded) = (Vec::new(), Vec::new());
    for entry in lists.entries(list) {
        let expression = section.range(entry.expression.clone());
        let value = (!says_nothing(unit, &expression)).then(|| has_entry_value(unit, expression));
        match entry.code() {
            Some(range) => {
                located.extend(value.map(|needs_entry| (range.clone(), needs_entry)));
                bounded.push(range);
            }
            None if entry.is_default() => default = value,
            None => {}
        }
    }
    located.sort_unstable_by_key(|(range, _)| range.start);
    let covered = scope.overlap(located.iter().map(|(range, _)| range.clone()));
    let plain = scope.overlap(
        located
            .iter()
            .filter(|(_, needs_entry)| !needs_entry)
            .map(|(range, _)| range.clone()),
    );
    let mut bytes = ByteCounts {
        scope: scope.size,
        covered,
        entry_value: covered - plain,
    };
    if let Some(needs_entry) = default {
        bounded.sort_unstable_by_key(|range| range.start);
        let rest = scope.size - scope.overlap(bounded.into_iter());
        bytes.covered += rest;
        bytes.entry_value += if needs_entry { rest } else { 0 };
    }
    Some(bytes)
}

fn has_entry_value(unit: &Unit<'_>, expression: Slice<'_>) -> bool {
    OperationIter::of(expression, unit.encoding())
        .any(|operation| operation.is_ok_and(|operation| operation.is_entry_value()))
}
