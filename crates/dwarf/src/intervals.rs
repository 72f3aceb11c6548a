//! Finds every range that holds an address, however the ranges overlap.

use std::ops::Range;

struct Node<T> {
    range: Range<u64>,
    /// The highest end in the subtree whose root this node is.
    max_end: u64,
    value: T,
}

/// Address ranges with values, which can be searched by address in logarithmic time.
// The array is an interval tree, sorted by start. The root of each slice is its middle.
pub struct Intervals<T>(Vec<Node<T>>);

impl<T: Copy + Ord> Intervals<T> {
    /// Indexes these ranges, each with its value. Empty ranges are left out.
    pub fn new(items: impl IntoIterator<Item = (Range<u64>, T)>) -> Self {
        let mut nodes: Vec<Node<T>> = items
            .into_iter()
            .filter(|(range, _)| !range.is_empty())
            .map(|(range, value)| Node {
                max_end: range.end,
                range,
                value,
            })
            .collect();
        nodes.shrink_to_fit();
        nodes.sort_unstable_by_key(|node| node.range.start);
        set_max_ends(&mut nodes);
        Self(nodes)
    }

    /// The values of the ranges that hold `address`, sorted and distinct.
    pub fn at(&self, address: u64) -> Vec<T> {
        let mut found = Vec::new();
        collect(&self.0, address, &mut found);
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Sets `max_end` in a whole subtree, and returns that of its root.
fn set_max_ends<T>(nodes: &mut [Node<T>]) -> u64 {
    let (left, rest) = nodes.split_at_mut(nodes.len() / 2);
    let Some((root, right)) = rest.split_first_mut() else {
        return 0;
    };
    root.max_end = root
        .range
        .end
        .max(set_max_ends(left).max(set_max_ends(right)));
    root.max_end
}

/// Appends the values of a subtree's ranges that hold `address`.
fn collect<T: Copy>(nodes: &[Node<T>], address: u64, found: &mut Vec<T>) {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get(middle).filter(|root| address < root.max_end) else {
        return;
    };
    collect(&nodes[..middle], address, found);
    if root.range.start <= address {
        if address < root.range.end {
            found.push(root.value);
        }
        collect(&nodes[middle + 1..], address, found);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan() {
        let ranges: Vec<_> = (0..60u64)
            .map(|i| i * 7 % 41..i * 7 % 41 + i * 5 % 13)
            .collect();
        let intervals = Intervals::new(ranges.iter().cloned().zip(0..));
        for address in 0..60 {
            let expected: Vec<usize> = (0..60).filter(|&i| ranges[i].contains(&address)).collect();
            assert_eq!(intervals.at(address), expected);
        }
    }
}
