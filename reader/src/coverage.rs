//! Indexes of which units have code at an address.

use std::ops::Range;

use opdwarf_dwarf::meaning::{LineTable, RangeEntry, Scopes, Sequence, Unit, Units};
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::contributions::contributions;
use opdwarf_dwarf::{Damage, Intervals};

/// What can be known of the units' code without parsing their DIEs or rows.
pub(crate) struct Coverage {
    /// The ranges of code that was kept.
    pub kept: Intervals<usize>,
    /// The size of each range that the linker dropped, or 0 where that is lost, with its unit. Sorted.
    pub dropped: Vec<(u64, usize)>,
}

impl Coverage {
    fn new(entries: impl IntoIterator<Item = (RangeEntry, usize)>) -> Self {
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for (entry, unit) in entries {
            if entry.discarded {
                dropped.push((entry.dropped_size().unwrap_or(0), unit));
            } else {
                kept.extend(entry.code().map(|code| (code, unit)));
            }
        }
        dropped.sort_unstable();
        dropped.dedup();
        Self {
            kept: Intervals::new(kept),
            dropped,
        }
    }

    /// The units that lost a range of this size.
    pub fn dropped_of_size(&self, size: u64) -> impl Iterator<Item = usize> {
        let from = &self.dropped[self.dropped.partition_point(|entry| entry.0 < size)..];
        let same = from.iter().take_while(move |entry| entry.0 == size);
        same.map(|&(_, unit)| unit)
    }
}

/// From `.debug_aranges` (§6.1.2), which opens no unit but may be absent, partial or wrong. It comes
/// with the units that the section leaves out.
pub(crate) fn from_aranges(units: &Units<'_>) -> (Coverage, Vec<usize>) {
    let mut entries = Vec::new();
    let mut is_listed = vec![false; units.count()];
    for contribution in contributions(units.section(gimli::SectionId::DebugAranges)).flatten() {
        // The standard has only version 2, but some producers have written 3.
        let Ok(set @ AddressRangeSet { version: 2 | 3, .. }) = AddressRangeSet::read(contribution)
        else {
            continue;
        };
        let offset = usize::try_from(set.debug_info_offset.value).unwrap_or(usize::MAX);
        let (Some(unit), Ok(tuples)) = (units.index_at(offset), set.tuples()) else {
            continue;
        };
        is_listed[unit] = true;
        // A linker can leave a terminator for a dropped function, so the tuples after one count.
        for tuple in tuples.filter(|tuple| !tuple.is_terminator()) {
            let begin = tuple.address.value;
            let entry = RangeEntry {
                begin,
                end: begin.saturating_add(tuple.length.value),
                discarded: units.layout().is_discarded(begin, set.address_size),
            };
            entries.push((entry, unit));
        }
    }
    let unlisted = (0..units.count()).filter(|&unit| !is_listed[unit]);
    (Coverage::new(entries), unlisted.collect())
}

/// The coverage that these units' first DIEs state.
pub(crate) fn from_roots(units: &Units<'_>, indexes: &[usize]) -> Coverage {
    let compilation_units = indexes.iter().filter(|&&index| !units.is_type_unit(index));
    Coverage::new(compilation_units.flat_map(|&index| {
        let unit = units.open(index).ok();
        let entries = unit.and_then(|unit| unit.root().range_entries());
        entries
            .into_iter()
            .flatten()
            .map(move |entry| (entry, index))
    }))
}

/// The code of every unit, even of one that states no ranges, and the first damage that may hide some.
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

/// The code of one unit, and the first damage that may hide some.
pub(crate) fn unit_ranges<'a>(
    units: &Units<'a>,
    unit: &Unit<'a>,
) -> (Vec<Range<u64>>, Option<Damage>) {
    let code = |entries: &[RangeEntry]| entries.iter().filter_map(RangeEntry::code).collect();
    if let Some(entries) = unit.root().range_entries() {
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
