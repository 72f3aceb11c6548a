//! A set of address ranges that may overlap, for containment and overlap queries in logarithmic time.

use std::ops::Range;

/// Each range's start in ascending order, with the highest end of the ranges that start there or
/// before.
pub struct OverlappingRanges(Vec<(u64, u64)>);

impl OverlappingRanges {
    pub fn new(ranges: impl Iterator<Item = Range<u64>>) -> Self {
        let mut ranges: Vec<_> = ranges.map(|range| (range.start, range.end)).collect();
        ranges.sort_unstable();
        let mut highest = 0;
        for (_, end) in &mut ranges {
            highest = highest.max(*end);
            *end = highest;
        }
        Self(ranges)
    }

    /// The highest end of the ranges that hold this address, or end there.
    pub fn end_from(&self, address: u64) -> Option<u64> {
        let &(_, end) = self.0[..self.0.partition_point(|bounds| bounds.0 <= address)].last()?;
        (address <= end).then_some(end)
    }

    pub fn overlaps(&self, range: Range<u64>) -> bool {
        let before = &self.0[..self.0.partition_point(|bounds| bounds.0 < range.end)];
        before.last().is_some_and(|&(_, end)| range.start < end)
    }
}
