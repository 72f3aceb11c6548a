//! Pairs the files of two builds by what they hold, where their names do not tell: a distribution
//! names a debug file by its build id, which changes with the file.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use gimli::DW_AT_producer;

use super::identity::{last_part, split_clone};
use crate::Linter;

/// A name that more files than this have says nothing about which is which.
/// Skipping those also keeps the time linear in the number of files.
const MAX_SHARERS: usize = 64;

/// Hashes of the names in a file that outlast a rebuild. Each list is sorted, without repeats.
#[derive(Default)]
pub struct Contents {
    /// The names of the file's units and symbols.
    names: Vec<u64>,
    /// Its units' `DW_AT_producer`, which tells apart two variants that are built from one source.
    producers: Vec<u64>,
}

impl Contents {
    /// Reads a file's names. None for a supplementary file, which has no code and is read with the
    /// files that use it.
    pub fn of(linter: &Linter<'_>) -> Option<Self> {
        let units = &linter.units;
        if units.is_supplementary_file() {
            return None;
        }
        let hash = |text: &[u8]| BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
        let mut contents = Self::default();
        for unit in (0..units.count()).filter_map(|index| units.open(index).ok()) {
            let name = unit.name.map(String::from_utf8_lossy);
            let name = name.as_deref().or(unit.dwo_name.as_deref());
            let name = name.map(|name| last_part(name).as_bytes());
            contents.names.extend(name.map(hash));
            let producer = unit
                .root()
                .entry()
                .and_then(|root| root.string(DW_AT_producer));
            contents.producers.extend(producer.map(hash));
        }
        let symbols = units.symbols().within(0..=u64::MAX).iter();
        let sized = symbols.filter(|symbol| symbol.size > 0 && !is_in_any_program(symbol.name));
        let names = sized.map(|symbol| hash(split_clone(symbol.name).0.as_bytes()));
        contents.names.extend(names);
        for list in [&mut contents.names, &mut contents.producers] {
            list.sort_unstable();
            list.dedup();
        }
        Some(contents)
    }
}

/// `main`, and what the linker and the start-up files add, which would make any two small programs alike.
fn is_in_any_program(symbol: &str) -> bool {
    [
        "main",
        "_start",
        "_IO_stdin_used",
        "__abi_tag",
        "__this_module",
    ]
    .contains(&symbol)
        || symbol.starts_with("completed.")
}

/// How alike two files are. Greater is more alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    /// The names that both have, in millionths of those that either has.
    shared_names: u64,
    has_same_producers: bool,
}

/// Two files pair if more than half of the smaller one's names are the other's too, and each is
/// more like the other than like any third. Returns the indexes of the pairs, and those of the old
/// files that a tie leaves without a pair.
pub fn pair_by_contents(old: &[Contents], new: &[Contents]) -> (Vec<(usize, usize)>, Vec<usize>) {
    let mut files_by_name: HashMap<u64, [Vec<usize>; 2]> = HashMap::new();
    for (side, files) in [old, new].into_iter().enumerate() {
        for (index, file) in files.iter().enumerate() {
            for &name in &file.names {
                files_by_name.entry(name).or_default()[side].push(index);
            }
        }
    }
    files_by_name.retain(|_, sides| sides.iter().all(|files| files.len() <= MAX_SHARERS));

    let mut name_counts = [vec![0; old.len()], vec![0; new.len()]];
    let mut shared_counts: BTreeMap<(usize, usize), u64> = BTreeMap::new();
    for [in_old, in_new] in files_by_name.values() {
        in_new.iter().for_each(|&index| name_counts[1][index] += 1);
        for &old_index in in_old {
            name_counts[0][old_index] += 1;
            for &new_index in in_new {
                *shared_counts.entry((old_index, new_index)).or_default() += 1;
            }
        }
    }

    // For each file, the greatest likeness so far, and with which file unless several tie.
    type BestMatch = Option<(Likeness, Option<usize>)>;
    let mut best: [Vec<BestMatch>; 2] = [vec![None; old.len()], vec![None; new.len()]];
    for ((old_index, new_index), shared) in shared_counts {
        let counts: [u64; 2] = [name_counts[0][old_index], name_counts[1][new_index]];
        if 2 * shared <= counts[0].min(counts[1]) {
            continue;
        }
        let likeness = Likeness {
            shared_names: shared * 1_000_000 / (counts[0] + counts[1] - shared),
            has_same_producers: old[old_index].producers == new[new_index].producers,
        };
        for (side, file, other) in [(0, old_index, new_index), (1, new_index, old_index)] {
            match &mut best[side][file] {
                Some((known, _)) if *known > likeness => {}
                Some((known, partner)) if *known == likeness => *partner = None,
                slot => *slot = Some((likeness, Some(other))),
            }
        }
    }
    let (mut pairs, mut ambiguous) = (Vec::new(), Vec::new());
    for (old_index, best_of_old) in best[0].iter().enumerate() {
        let Some((_, partner)) = *best_of_old else {
            continue;
        };
        let partners_partner = partner.and_then(|new_index| best[1][new_index]?.1);
        match partner.zip(partners_partner) {
            Some((new_index, back)) if back == old_index => pairs.push((old_index, new_index)),
            Some(_) => {}
            None => ambiguous.push(old_index),
        }
    }
    (pairs, ambiguous)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(old: &[(&[u64], u64)], new: &[(&[u64], u64)]) -> Vec<(usize, usize)> {
        let contents = |&(names, producer): &(&[u64], u64)| Contents {
            names: names.to_vec(),
            producers: vec![producer],
        };
        let [old, new] = [old, new].map(|files| Vec::from_iter(files.iter().map(contents)));
        pair_by_contents(&old, &new).0
    }

    #[test]
    fn a_file_pairs_with_the_one_most_like_it() {
        let (small, large) = (&[1, 2, 3][..], &[1, 2, 3, 4, 5, 6][..]);
        let grown = &[1, 2, 3, 4, 5, 6, 7][..];
        assert_eq!(
            pairs(&[(small, 0), (large, 0)], &[(grown, 0), (small, 0)]),
            [(0, 1), (1, 0)]
        );
        assert_eq!(pairs(&[(small, 0)], &[(&[1, 8, 9], 0)]), []);
    }

    #[test]
    fn variants_of_one_source_pair_only_if_their_producers_differ() {
        let names = &[1, 2][..];
        let (variants, twins) = ([(names, 0), (names, 1)], [(names, 0), (names, 0)]);
        assert_eq!(pairs(&variants, &variants), [(0, 0), (1, 1)]);
        assert_eq!(pairs(&twins, &twins), []);
    }
}
