//! The addresses that are tried in the search for an instruction at which a variable can be read.

use std::ops::Range;
use std::rc::Rc;

/// The search stops after this many addresses.
pub const MAX_TRIED: usize = 256;
/// The addresses that are tried on each side of the point in one entry of a location list. A verdict
/// changes within an entry only with the frame or the instruction, so a few are enough.
const MAX_TRIED_IN_ENTRY: usize = 8;

/// The instructions in the ranges of one variable's locations, indexed so that a query does not read
/// every range.
pub struct Candidates {
    /// Every address in the variable's scope that is known to start an instruction. Sorted.
    instructions: Rc<[u64]>,
    /// Each range's start, with the highest end of that range and all before it. Sorted.
    ranges: Vec<(u64, u64)>,
    /// The first few instructions of each range, which are tried from a point before it. Sorted.
    first: Vec<u64>,
    /// The last few instructions of each range, which are tried from a point after it. Sorted.
    last: Vec<u64>,
}

impl Candidates {
    /// `starts_instruction` says whether a range's own start may be tried too.
    pub fn new(
        instructions: Rc<[u64]>,
        mut ranges: Vec<Range<u64>>,
        starts_instruction: impl Fn(u64) -> bool,
    ) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        let (mut first, mut last) = (Vec::new(), Vec::new());
        for range in &ranges {
            let inside = within(&instructions, range.clone()).iter().copied();
            let start = starts_instruction(range.start).then_some(range.start);
            first.extend(inside.clone().take(MAX_TRIED_IN_ENTRY).chain(start));
            last.extend(inside.rev().take(MAX_TRIED_IN_ENTRY).chain(start));
        }
        for addresses in [&mut first, &mut last] {
            addresses.sort_unstable();
            addresses.dedup();
        }
        let with_highest_ends = ranges.iter().scan(0, |highest, range| {
            *highest = range.end.max(*highest);
            Some((range.start, *highest))
        });
        Self {
            ranges: with_highest_ends.collect(),
            instructions,
            first,
            last,
        }
    }

    /// The candidates on both sides of `pc`, in no order. They include the nearest [`MAX_TRIED`].
    pub fn around(&self, pc: u64) -> Vec<u64> {
        let mut found = Vec::new();
        found.extend(within(&self.last, 0..pc).iter().rev().take(MAX_TRIED));
        found.extend(within(&self.first, pc..u64::MAX).iter().take(MAX_TRIED));
        let started = &self.ranges[..self.ranges.partition_point(|&(start, _)| start <= pc)];
        // The ranges that cover `pc` reach from the first of these starts to the last of these ends.
        let unended = &started[started.partition_point(|&(_, end)| end <= pc)..];
        if let Some((&(start, _), &(_, end))) = unended.first().zip(unended.last()) {
            found.extend(
                within(&self.instructions, start..pc)
                    .iter()
                    .rev()
                    .take(MAX_TRIED_IN_ENTRY),
            );
            found.extend(
                within(&self.instructions, pc..end)
                    .iter()
                    .take(MAX_TRIED_IN_ENTRY),
            );
        }
        found
    }
}

fn within(sorted: &[u64], range: Range<u64>) -> &[u64] {
    let index_of = |address: u64| sorted.partition_point(|&other| other < address);
    &sorted[index_of(range.start)..index_of(range.end)]
}
