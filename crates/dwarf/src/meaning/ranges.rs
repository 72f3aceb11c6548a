//! A DIE's address ranges, with the empty and discarded entries, since each takes a mask (§2.17).

use std::ops::Range;

use gimli::constants::*;

use super::die::{Die, Entry};
use super::lists::{Bounds, ListReader};
use super::unit::Unit;
use crate::damage::DecodeError;
use crate::tables::lists::ListKind;

/// One range of a DIE.
// A kernel has a million, and padding would be a third of each.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)]
pub struct RangeEntry {
    /// The first address.
    pub begin: u64,
    /// The address past the last.
    pub end: u64,
    /// The linker dropped this code.
    pub discarded: bool,
}

impl RangeEntry {
    /// The addresses, unless the range is empty or discarded.
    #[inline]
    pub fn code(&self) -> Option<Range<u64>> {
        (!self.discarded && self.begin < self.end).then_some(self.begin..self.end)
    }

    /// The distance from `begin` to `end`.
    pub fn size(&self) -> u64 {
        self.end.wrapping_sub(self.begin)
    }

    /// The size that dropped code had. None where the linker overwrote both ends.
    pub fn dropped_size(&self) -> Option<u64> {
        let is_known = self.begin < self.end && self.end != u64::MAX;
        is_known.then(|| self.size())
    }
}

/// How a DIE states its ranges.
pub(super) enum Extent {
    /// `DW_AT_low_pc` and `DW_AT_high_pc`.
    Pair(RangeEntry),
    /// The start of the list of `DW_AT_ranges`.
    List(usize),
}

impl Extent {
    /// None for a DIE with no code, with only a single address (§2.17.1), or whose skeleton is unread.
    #[inline(always)]
    pub fn of(entry: Entry<'_, '_>) -> Result<Option<Self>, DecodeError> {
        let unit = entry.unit;
        if !unit.has_addresses() {
            return Ok(None);
        }
        if let Some(ranges) = entry.value(DW_AT_ranges) {
            return Ok(unit.list_start(ListKind::Ranges, ranges)?.map(Self::List));
        }
        let (Some(low), Some(high)) = (entry.value(DW_AT_low_pc), entry.value(DW_AT_high_pc))
        else {
            return Ok(None);
        };
        let Some(begin) = unit.try_address(low)? else {
            return Ok(None);
        };
        let end = match high.unsigned() {
            Some(length) => Some(begin.saturating_add(length)),
            None => unit.try_address(high)?,
        };
        let discarded = unit.is_discarded(begin);
        Ok(end.map(|end| {
            Self::Pair(RangeEntry {
                begin,
                end: unit.range_end(begin, end),
                discarded,
            })
        }))
    }

    /// Appends the ranges to `entries`, and gives their place there. None, with nothing appended, if
    /// only a proposal's text says what some of them are.
    #[inline(always)]
    pub fn read(
        &self,
        unit: &Unit<'_>,
        entries: &mut Vec<RangeEntry>,
    ) -> Result<Option<Range<usize>>, DecodeError> {
        let first = entries.len();
        match *self {
            Self::Pair(entry) => entries.push(entry),
            Self::List(start) => {
                let mut list = ListReader::new(unit, ListKind::Ranges, start);
                while let Some(entry) = list.next_entry()? {
                    entries.push(RangeEntry {
                        begin: entry.begin,
                        end: entry.end,
                        discarded: entry.bounds != Bounds::Code,
                    });
                }
                if list.has_opaque_entry {
                    entries.truncate(first);
                    return Ok(None);
                }
            }
        }
        Ok(Some(first..entries.len()))
    }
}

impl Die<'_, '_> {
    /// Its ranges as they are encoded. None if it states none, or they cannot be read.
    pub fn range_entries(self) -> Option<Vec<RangeEntry>> {
        let mut entries = Vec::new();
        Extent::of(self.entry()?)
            .ok()??
            .read(self.unit, &mut entries)
            .ok()??;
        Some(entries)
    }

    /// Where execution of a scope with these ranges begins (§2.18).
    pub fn entry_address(self, ranges: &[RangeEntry]) -> Option<u64> {
        let address = match self.entry()?.value(DW_AT_entry_pc) {
            None => ranges.iter().find_map(RangeEntry::code)?.start,
            Some(value) => match value.unsigned() {
                Some(offset) => ranges.first()?.begin.checked_add(offset)?,
                None => self.unit.address(value)?,
            },
        };
        (!self.unit.is_discarded(address)).then_some(address)
    }
}

impl Unit<'_> {
    /// The address past a range of code. It is `end`, unless that has wrapped round to 0.
    #[inline]
    pub fn range_end(&self, begin: u64, end: u64) -> u64 {
        self.layout().unwrapped_end(begin, end, self.address_size())
    }

    /// The ranges that a split unit inherits from its skeleton (§3.1.3).
    pub fn skeleton_ranges(&self) -> Option<Vec<RangeEntry>> {
        self.skeleton()?.root().range_entries()
    }
}
