//! Searches a long sorted list of addresses with few cache misses.

/// How many addresses of one level lie between two of the level above. They fill two cache lines.
const FAN_OUT: usize = 16;

/// Sorted addresses, such as those of a file's symbols. A binary search of a kernel's symbols waits for
/// memory at most of its steps, and this reads a few short runs instead.
#[derive(Default)]
pub struct AddressIndex {
    /// All the addresses, then every `FAN_OUT`th of them, and so on up to a level of one run.
    levels: Vec<Vec<u64>>,
}

impl AddressIndex {
    /// Indexes addresses that are in ascending order. They may repeat.
    pub fn new(sorted: impl IntoIterator<Item = u64>) -> Self {
        let sample = |level: &Vec<u64>| {
            (level.len() > FAN_OUT).then(|| level.iter().copied().step_by(FAN_OUT).collect())
        };
        let levels = std::iter::successors(Some(Vec::from_iter(sorted)), sample).collect();
        Self { levels }
    }

    /// How many of the addresses are at most `address`.
    pub fn count_up_to(&self, address: u64) -> usize {
        let mut count = 0_usize;
        for level in self.levels.iter().rev() {
            let start = count.saturating_sub(1) * FAN_OUT;
            let run = &level[start..level.len().min(start + FAN_OUT)];
            count = start + run.iter().filter(|&&other| other <= address).count();
        }
        count
    }

    /// How many of the addresses are less than `address`.
    pub fn count_below(&self, address: u64) -> usize {
        let before = address.checked_sub(1);
        before.map_or(0, |before| self.count_up_to(before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_binary_search() {
        for (length, repeats) in [(0, 1), (1, 1), (16, 1), (17, 1), (256, 3), (300, 40)] {
            let sorted: Vec<u64> = (0..length).map(|index| 2 + index / repeats * 2).collect();
            let index = AddressIndex::new(sorted.iter().copied());
            for address in (0..2 * length + 4).chain([u64::MAX]) {
                let up_to = sorted.partition_point(|&other| other <= address);
                let below = sorted.partition_point(|&other| other < address);
                assert_eq!(index.count_up_to(address), up_to);
                assert_eq!(index.count_below(address), below);
            }
        }
    }
}
