//! The names and paths by which a function or file is recognised in another build.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use opdwarf_dwarf::meaning::{Declaration, Unit};

use crate::Source;

/// The producer's host may have been Windows.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// What GCC and LLVM put between the name of a function and the number of its clone.
const CLONES: [&str; 8] = [
    "isra",
    "part",
    "constprop",
    "cold",
    "lto_priv",
    "llvm",
    "__uniq",
    "specialized",
];

/// What the copies of one function share within a build.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub name: Arc<str>,
    /// The path of the file that declares the function, or else of its unit. It starts with the
    /// compilation directory, since each directory of a project may have its own `util.c`.
    pub path: Arc<str>,
}

pub fn identify(unit: &Unit<'_>, declaration: &Declaration<'_, '_>) -> (Identity, Option<Source>) {
    let name = declaration.name().unwrap_or_else(|| "??".to_owned());
    let source = Source::declared(declaration);
    let own_directory = unit.skeleton().unwrap_or(unit).comp_dir;
    let own_directory = own_directory
        .map(String::from_utf8_lossy)
        .unwrap_or_default();
    let path = match &source {
        Some(source) => joined(
            source.directory.as_deref().unwrap_or(&own_directory),
            &source.file,
        ),
        None => {
            let unit_name = unit.name.map(String::from_utf8_lossy);
            joined(&own_directory, &unit_name.unwrap_or_default())
        }
    };
    let identity = Identity {
        name: without_positions(without_clones(&name)).into(),
        path: path.into(),
    };
    (identity, source)
}

/// Joins a directory and a file, and removes `.` and `..` so that every unit spells a header alike.
fn joined(directory: &str, file: &str) -> String {
    let is_absolute = file.starts_with(SEPARATORS) || file.get(1..2) == Some(":");
    let directory = if is_absolute { "" } else { directory };
    let mut parts = Vec::new();
    for part in directory.split(SEPARATORS).chain(file.split(SEPARATORS)) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Splits a symbol into its function and the kinds of its clone: `f.part.0.isra.2` gives `f` and
/// `.part.isra`.
pub fn split_clone(mut name: &str) -> (&str, String) {
    let mut kinds = Vec::new();
    while let Some((rest, number)) = name.rsplit_once('.')
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && let Some((rest, kind)) = rest.rsplit_once('.')
        && CLONES.contains(&kind)
    {
        kinds.extend([kind, "."]);
        name = rest;
    }
    (name, kinds.into_iter().rev().collect())
}

/// A name, demangled or not, without the suffixes of a clone. Those change between builds: Clang's
/// `.__uniq` is followed by a hash of the path.
pub fn without_clones(name: &str) -> &str {
    split_clone(
        name.split_once(" [clone .")
            .map_or(name, |(plain, _)| plain),
    )
    .0
}

/// The last component of a path with either kind of slash.
pub fn last_part(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

/// A name without source positions. Clang names a type that has no name by its position, as in
/// `f<(lambda at /src/a.cc:3:9)>`.
pub fn without_positions(name: &str) -> String {
    let part = |part: &str| {
        let (kind, position) = part.strip_suffix(')')?.rsplit_once(" at ")?;
        let (_, column) = position.rsplit_once(':')?;
        column.parse::<u64>().ok().map(|_| format!("{kind})"))
    };
    name.split_inclusive(')')
        .map(|text| part(text).unwrap_or_else(|| text.to_owned()))
        .collect()
}

/// Pairs the things of two builds, each given as a name and a path, and returns their indexes in
/// order. Of those with one name, the two whose paths end alike for longest go together first. A tie
/// makes no pair.
pub fn pair<N: Hash + Eq>(old: &[(N, &str)], new: &[(N, &str)]) -> Vec<(usize, usize)> {
    type Left<'p> = [Vec<(usize, std::str::RSplit<'p, [char; 2]>)>; 2];
    // A tree of the paths read from their ends, with each node after its parent.
    let mut nodes: Vec<(Option<usize>, Left<'_>)> = Vec::new();
    let mut roots = HashMap::new();
    for (side, things) in [old, new].into_iter().enumerate() {
        for (index, (name, path)) in things.iter().enumerate() {
            let node = *roots.entry(name).or_insert(nodes.len());
            nodes.extend((node == nodes.len()).then(Default::default));
            nodes[node].1[side].push((index, path.rsplit(SEPARATORS)));
        }
    }
    let mut next = 0;
    while let Some((_, left)) = nodes.get_mut(next) {
        if left.iter().all(|things| !things.is_empty())
            && left.iter().any(|things| things.len() > 1)
        {
            let mut children = HashMap::new();
            for (side, things) in std::mem::take(left).into_iter().enumerate() {
                for (index, mut rest) in things {
                    let child = |part| *children.entry(part).or_insert(nodes.len());
                    let node = rest.next().map_or(next, child);
                    nodes.extend((node == nodes.len()).then(|| (Some(next), Left::default())));
                    nodes[node].1[side].push((index, rest));
                }
            }
        }
        next += 1;
    }
    let mut pairs = Vec::new();
    while let Some((parent, [old, new])) = nodes.pop() {
        match (&old[..], &new[..], parent) {
            ([old], [new], _) => pairs.push((old.0, new.0)),
            (.., Some(parent)) => {
                nodes[parent].1[0].extend(old);
                nodes[parent].1[1].extend(new);
            }
            (.., None) => {}
        }
    }
    pairs.sort_unstable();
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbered_clones_lose_their_suffixes() {
        assert_eq!(split_clone("f.part.0.isra.2"), ("f", ".part.isra".into()));
        for name in ["f", "main.part", "main.init.0", "f._omp_fn.0"] {
            assert_eq!(split_clone(name), (name, String::new()));
        }
    }

    #[test]
    fn units_spell_a_header_alike() {
        assert_eq!(joined("/src/a", "../include/./x.h"), "src/include/x.h");
        assert_eq!(joined("/src/b", "/src/include/x.h"), "src/include/x.h");
        assert_eq!(joined("C:\\src", "D:\\x.h"), "D:/x.h");
    }

    #[test]
    fn the_longest_common_ends_pair_first() {
        let pairs = |old: &[&'static str], new: &[&'static str]| {
            let named =
                |paths: &[&'static str]| Vec::from_iter(paths.iter().map(|&path| ((), path)));
            pair(&named(old), &named(new))
        };
        let (old, new) = (["1/x", "1/a/x", "1/b/x"], ["2/b/x", "2/x", "2/a/x"]);
        assert_eq!(pairs(&old, &new), [(0, 1), (1, 2), (2, 0)]);
        assert_eq!(pairs(&["x", "a/x"], &["a/x", "x"]), [(0, 1), (1, 0)]);
        assert_eq!(pairs(&["a/x", "b/x"], &["b/x"]), [(1, 0)]);
        assert_eq!(pairs(&["a/x", "b/x"], &["c/x"]), []);
    }
}
