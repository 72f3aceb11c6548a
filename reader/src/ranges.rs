//! A DIE's range entries as encoded, since each takes a mask (DWARF 5 §2.17).
//!
//! gimli's `ranges()` drops empty and discarded entries, which would shift the masks.

use std::ops::Range;

use gimli::{AttributeValue, DebugAddrIndex, RangeListsOffset, RawRngListEntry};

use crate::file::Slice;
use crate::layout::address_mask;
use crate::unit::Unit;

// A kernel has a million, and padding would be a third of each.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)]
pub struct RangeEntry {
    pub begin: u64,
    pub end: u64,
    /// The linker dropped this code.
    pub discarded: bool,
}

impl RangeEntry {
    /// The addresses, unless it is empty or discarded.
    pub fn code(&self) -> Option<Range<u64>> {
        (!self.discarded && self.begin < self.end).then_some(self.begin..self.end)
    }

    pub(crate) fn size(&self) -> u64 {
        self.end.wrapping_sub(self.begin)
    }

    /// The size that dropped code had. None where the linker overwrote both ends.
    pub(crate) fn dropped_size(&self) -> Option<u64> {
        let is_known = self.begin < self.end && self.end != u64::MAX;
        is_known.then(|| self.size())
    }
}

pub(crate) enum Extent {
    Pair(RangeEntry),
    List(RangeListsOffset),
}

impl Extent {
    /// None for a DIE with no code, with only a single address (§2.17.1), or whose skeleton is unread.
    pub fn of<'a>(
        unit: &Unit<'a>,
        attributes: &[gimli::Attribute<Slice<'a>>],
    ) -> gimli::Result<Option<Self>> {
        if !unit.has_addresses() {
            return Ok(None);
        }
        let (dwarf, raw) = (&unit.dwarf, &unit.raw);
        let value = |name: gimli::DwAt| {
            let attribute = attributes.iter().find(|attribute| attribute.name() == name);
            attribute.map(gimli::Attribute::value)
        };
        if let Some(ranges) = value(gimli::DW_AT_ranges) {
            return Ok(dwarf.attr_ranges_offset(raw, ranges)?.map(Self::List));
        }
        let (Some(low), Some(high)) = (value(gimli::DW_AT_low_pc), value(gimli::DW_AT_high_pc))
        else {
            return Ok(None);
        };
        let Some(begin) = dwarf.attr_address(raw, low)? else {
            return Ok(None);
        };
        let end = match high {
            AttributeValue::Udata(length) => Some(begin.saturating_add(length)),
            _ => dwarf.attr_address(raw, high)?,
        };
        let discarded = unit.is_discarded(begin);
        Ok(end.map(|end| {
            Self::Pair(RangeEntry {
                begin,
                end,
                discarded,
            })
        }))
    }

    pub fn read(&self, unit: &Unit<'_>, entries: &mut Vec<RangeEntry>) -> gimli::Result<()> {
        match *self {
            Self::Pair(entry) => entries.push(entry),
            Self::List(offset) => read_list(unit, offset, entries)?,
        }
        Ok(())
    }
}

/// §2.17.3
fn read_list(
    unit: &Unit<'_>,
    offset: RangeListsOffset,
    entries: &mut Vec<RangeEntry>,
) -> gimli::Result<()> {
    use RawRngListEntry::*;
    let address = |index: DebugAddrIndex| unit.dwarf.address(&unit.raw, index);
    // A base of 0 is how a unit, or a list before DWARF 5, says that its pairs are addresses.
    let base_at = |base: u64, zero_is_none: bool| {
        (
            base,
            unit.is_discarded(base) && !(base == 0 && zero_is_none),
        )
    };
    let (mut base, mut base_discarded) = base_at(unit.raw.low_pc, true);
    let mask = address_mask(unit.raw.address_size());
    for raw in unit.dwarf.raw_ranges(&unit.raw, offset)? {
        let (begin, end, discarded) = match raw? {
            BaseAddress { addr } => {
                (base, base_discarded) = base_at(addr, unit.raw.version() < 5);
                continue;
            }
            BaseAddressx { addr } => {
                (base, base_discarded) = base_at(address(addr)?, false);
                continue;
            }
            AddressOrOffsetPair { begin, end } | OffsetPair { begin, end } => {
                let rebase = |offset: u64| base.wrapping_add(offset) & mask;
                (rebase(begin), rebase(end), base_discarded)
            }
            StartEnd { begin, end } => (begin, end, false),
            StartxEndx { begin, end } => (address(begin)?, address(end)?, false),
            StartLength { begin, length } => (begin, begin.saturating_add(length), false),
            StartxLength { begin, length } => {
                let begin = address(begin)?;
                (begin, begin.saturating_add(length), false)
            }
        };
        let discarded = discarded || unit.is_discarded(begin);
        entries.push(RangeEntry {
            begin,
            end,
            discarded,
        });
    }
    Ok(())
}
