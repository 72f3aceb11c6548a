//! Which file of the old build is which of the new.

use std::path::Path;

use opdwarf_linter::statistics::{self, last_part};
use opdwarf_reader::Input;

use crate::key::{file_name, lasting_name};

pub struct Files<'i> {
    /// Old and new, in the order of the new.
    pub pairs: Vec<[&'i Input; 2]>,
    /// Those that only the old build has, and only the new.
    pub alone: [Vec<&'i Input>; 2],
}

/// Each build is the path that was given, and what it stands for.
pub fn pair<'i>(old: (&Path, &'i [Input]), new: (&Path, &'i [Input])) -> Files<'i> {
    let mut files = Files {
        pairs: Vec::new(),
        alone: [old.1, new.1].map(|inputs| inputs.iter().collect()),
    };
    if let ([old], [new]) = (old.1, new.1)
        && (old.is_named() && new.is_named())
    {
        (files.pairs, files.alone) = (vec![[old, new]], Default::default());
    }
    let roots = [old.0, new.0].map(Path::to_string_lossy);
    // `libz.so.1` and `libz.so.2` may lie side by side, so the version is dropped only for the rest.
    for name in [file_name, lasting_name] {
        let [old, new] = [0, 1].map(|side| {
            let key = |input: &&'i Input| {
                let path = input.name();
                // Two archives may have any names, so their members go by `(x.o)`.
                let path = path.strip_prefix(&*roots[side]).filter(|it| !it.is_empty());
                let path = path.unwrap_or(input.name());
                let directory = &path[..path.len() - last_part(path).len()];
                (name(path), directory.trim_matches(['/', '\\']))
            };
            Vec::from_iter(files.alone[side].iter().map(key))
        });
        let pairs = statistics::pair(&old, &new);
        let mut left =
            std::mem::take(&mut files.alone).map(|it| Vec::from_iter(it.into_iter().map(Some)));
        for (old, new) in pairs {
            let pair = left[0][old].take().zip(left[1][new].take());
            files.pairs.extend(pair.map(<[_; 2]>::from));
        }
        files.alone = left.map(|it| it.into_iter().flatten().collect());
    }
    files.pairs.sort_by_key(|[_, new]| new.name());
    files
}
