//! A set of addresses, for comparing a unit's ranges with its address range set.

use std::ops::Range;

/// Addresses, kept as sorted ranges that neither overlap nor touch.
pub struct AddressSet(Vec<Range<u64>>);

impl AddressSet {
    pub fn new(ranges: impl Iterator<Item = Range<u64>>) -> Self {
        let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(ranges)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Range<u64>> {
        self.0.iter()
    }

    /// The first part of `range` that is in the set.
    pub fn first_within(&self, range: &Range<u64>) -> Option<Range<u64>> {
        let span = self
            .0
            .get(self.0.partition_point(|span| span.end <= range.start))?;
        Some(span.start.max(range.start)..span.end.min(range.end)).filter(|part| !part.is_empty())
    }

    /// The parts of `range` that are not in the set.
    pub fn gaps(&self, range: &Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let mut rest = range.clone();
        let gaps = std::iter::from_fn(move || {
            let covered = self.first_within(&rest).unwrap_or(rest.end..rest.end);
            let gap = (!rest.is_empty()).then_some(rest.start..covered.start);
            rest.start = covered.end;
            gap
        });
        gaps.filter(|gap| !gap.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::AddressSet;

    #[test]
    fn gaps_agree_with_a_scan() {
        let ranges = [9..12, 2..4, 3..6, 6..7, 15..15, 20..21];
        let addresses = AddressSet::new(ranges.iter().cloned());
        for (start, end) in (0..24).flat_map(|start| (start..24).map(move |end| (start, end))) {
            let is_outside = |address: &u64| !ranges.iter().any(|range| range.contains(address));
            let expected: Vec<u64> = (start..end).filter(is_outside).collect();
            assert_eq!(
                addresses.gaps(&(start..end)).flatten().collect::<Vec<_>>(),
                expected
            );
        }
    }
}
