//! Indexes of which units have code at an address.

use std::ops::Range;

use crate::error::Damage;
use crate::intervals::Intervals;
use crate::lines::{LineTable, Sequence};
use crate::ranges::{Extent, RangeEntry};
use crate::scopes::Scopes;
use crate::unit::Unit;
use crate::units::Units;

/// From `.debug_aranges` (§6.1.2), which opens no unit but may be absent, partial or wrong.
pub(crate) fn from_aranges(units: &Units<'_>) -> Intervals<usize> {
    let mut ranges = Vec::new();
    for set in units.dwarf.debug_aranges.headers().map_while(Result::ok) {
        let Some(unit) = units.index_at(set.debug_info_offset().0) else {
            continue;
        };
        let size = set.encoding().address_size;
        let entries = set
            .entries()
            .map_while(Result::ok)
            .map(|entry| entry.range());
        let live = entries.filter(|range| !units.layout().is_discarded(range.begin, size));
        ranges.extend(live.map(|range| (range.begin..range.end, unit)));
    }
    Intervals::new(ranges)
}

/// From the units themselves, with the first that could not be read.
pub(crate) fn from_units(units: &Units<'_>) -> (Intervals<usize>, Option<Damage>) {
    let mut ranges = Vec::new();
    let mut first_damage = None;
    for index in 0..units.count() {
        let damage = match units.open(index) {
            Ok(unit) => {
                let (found, damage) = unit_ranges(units, &unit);
                ranges.extend(found.into_iter().map(|range| (range, index)));
                damage
            }
            Err(damage) => Some(damage),
        };
        first_damage = first_damage.or(damage);
    }
    (Intervals::new(ranges), first_damage)
}

fn unit_ranges<'a>(units: &Units<'a>, unit: &Unit<'a>) -> (Vec<Range<u64>>, Option<Damage>) {
    let code = |entries: &[RangeEntry]| entries.iter().filter_map(RangeEntry::code).collect();
    let stated = || {
        let mut entries = Vec::new();
        let extent = Extent::of(unit, unit.root().entry().ok()?.attrs()).ok()??;
        extent.read(unit, &mut entries).ok().map(|()| entries)
    };
    if let Some(entries) = stated() {
        return (code(&entries), None);
    }
    if !unit.owns_line_table() {
        return (Vec::new(), None);
    }
    // A unit need not state its ranges (§3.1.1), and in DWARF 2 often cannot.
    let scopes = Scopes::parse(units, unit);
    let lines = LineTable::parse(unit, &scopes);
    let mut ranges: Vec<Range<u64>> = code(&scopes.entries);
    ranges.extend(lines.sequences().map(Sequence::range));
    (ranges, scopes.damage.into_iter().next().or(lines.damage))
}
