//! Tells how far a set of ranges reaches from an address, however they overlap.

use std::ops::Range;

/// Each start, with the highest end of the ranges that start there or before. Sorted.
pub struct Reach(Vec<(u64, u64)>);

impl Reach {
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
    pub fn reach(&self, address: u64) -> Option<u64> {
        let &(_, end) = self.0[..self.0.partition_point(|it| it.0 <= address)].last()?;
        (address <= end).then_some(end)
    }

    pub fn overlaps(&self, range: Range<u64>) -> bool {
        let before = &self.0[..self.0.partition_point(|it| it.0 < range.end)];
        before.last().is_some_and(|&(_, end)| range.start < end)
    }
}
