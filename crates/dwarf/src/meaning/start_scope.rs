//! The part of its enclosing scope in which a declaration holds: `DW_AT_start_scope` (§3.9).

use std::ops::Range;

use gimli::DW_AT_start_scope;

use super::die::Entry;
use super::ranges::{Extent, RangeEntry};
use crate::damage::{Damage, DecodeError};
use crate::tables::lists::ListKind;

/// The addresses to which `DW_AT_start_scope` limits a declaration. They may reach past the enclosing
/// scope, which still bounds the declaration.
#[derive(Clone, Debug)]
pub struct ReducedScope(Vec<Range<u64>>);

impl ReducedScope {
    fn new(mut ranges: Vec<Range<u64>>) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|later, kept| {
            let overlaps = later.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(later.end);
            }
            overlaps
        });
        Self(ranges)
    }

    /// The ranges that end after an address. They are sorted and disjoint.
    pub fn ranges_from(&self, address: u64) -> &[Range<u64>] {
        &self.0[self.0.partition_point(|range| range.end <= address)..]
    }

    /// Whether the declaration holds at an address of its enclosing scope.
    pub fn contains(&self, address: u64) -> bool {
        let next = self.ranges_from(address).first();
        next.is_some_and(|range| range.start <= address)
    }

    /// The parts of `code` in which the declaration holds.
    pub fn within(&self, code: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let later = self.ranges_from(code.start).iter();
        later
            .take_while(move |range| range.start < code.end)
            .map(move |range| range.start.max(code.start)..range.end.min(code.end))
    }
}

impl Entry<'_, '_> {
    /// What the DIE's own `DW_AT_start_scope` says. None without that attribute, and for an offset in a
    /// scope that has no addresses, as in an abstract instance.
    pub fn reduced_scope(self) -> Result<Option<ReducedScope>, Damage> {
        let (unit, die) = (self.unit, self.die());
        if !self.has(DW_AT_start_scope) || !unit.has_addresses() {
            return Ok(None);
        }
        let Some(value) = self.value(DW_AT_start_scope) else {
            return Ok(None);
        };
        if let Some(offset) = value.unsigned() {
            // The offset counts from the first range of the enclosing scope, and leaves out only the
            // bytes before it. A block that states no addresses has those of the scope around it.
            let is_block = |entry: Entry<'_, '_>| entry.tag() == gimli::DW_TAG_lexical_block;
            let mut ancestors = std::iter::successors(die.parent(), |scope| {
                scope.entry().filter(|&entry| is_block(entry))?;
                scope.parent()
            });
            let first = ancestors.find_map(|scope| scope.range_entries()?.first().copied());
            return Ok(first.map(|RangeEntry { begin, .. }| {
                ReducedScope::new(vec![0..begin, begin.saturating_add(offset)..u64::MAX])
            }));
        }
        let place = die.section_offset();
        let unreadable =
            |cause: DecodeError| Damage::new(unit.home, place, "DW_AT_start_scope", cause);
        let start = unit.list_start(ListKind::Ranges, value);
        let Some(start) = start.map_err(unreadable)? else {
            let message = format!("DW_AT_start_scope cannot be read as a {}", value.form);
            return Err(Damage::with_message(unit.home, place, message));
        };
        let mut entries = Vec::new();
        let read = Extent::List(start).read(unit, &mut entries);
        if read.map_err(unreadable)?.is_none() {
            return Ok(None);
        }
        let code = entries.iter().filter_map(RangeEntry::code);
        Ok(Some(ReducedScope::new(code.collect())))
    }
}
