//! Pairs each file of the old build with the same file of the new build.

use std::path::{Path, PathBuf};

use opdwarf_dwarf::container::may_hold_dwarf;
use opdwarf_linter::statistics::{self, Contents, last_part};
use opdwarf_reader::Input;
use opdwarf_text::counted;

use crate::key::{file_name, is_named_by_build_id, stable_name};
use crate::settings::Settings;
use crate::unchecked::Unchecked;

/// The files of two builds. In each array, the old build comes first.
pub struct FilePairs<'i> {
    /// The files that both builds have, sorted by their names in the new build.
    pub pairs: Vec<[&'i Input; 2]>,
    /// The files with DWARF that only one build has.
    pub unpaired: [Vec<&'i Input>; 2],
}

/// Pairs files by name, and then by contents. `inputs` are the files that each of `paths` expands
/// to. A file whose absence may hide a regression is recorded in `unchecked`.
pub fn pair_files<'i>(
    paths: [&Path; 2],
    inputs: [&'i [Input]; 2],
    settings: &Settings,
    unchecked: &mut Unchecked,
) -> FilePairs<'i> {
    let mut files = FilePairs {
        pairs: Vec::new(),
        unpaired: inputs.map(|inputs| inputs.iter().collect()),
    };
    let is_one_file = inputs.map(|inputs| matches!(inputs, [only] if only.is_named()));
    if is_one_file == [true, true] {
        files.join([(0, 0)]);
    }
    files.pair_by_name(paths, file_name);
    // `libz.so.1` and `libz.so.2` may lie side by side, so the version is dropped only for the rest.
    // A build id has no stable part, so it pairs nothing here.
    files.pair_by_name(paths, |path| {
        if is_named_by_build_id(path) {
            file_name(path)
        } else {
            stable_name(path)
        }
    });
    files.pair_by_contents(settings, unchecked);
    files.pairs.sort_by_key(|[_, new]| new.name());

    // A debug tree has no file for a program that lost its DWARF, so one that is gone is no proof
    // that its program is.
    for input in &files.unpaired[0] {
        if is_named_by_build_id(input.name()) {
            unchecked.add(
                input.name(),
                "no file of the new build has its build id or its contents",
            );
        } else if let Some(path) = unread_namesake(input, paths) {
            let why = format_args!("it is not an ELF file, but {} is", input.name());
            unchecked.add(&path.to_string_lossy(), why);
        }
    }
    for side in [0, 1] {
        let (unpaired, paired) = (files.unpaired[side].len(), files.pairs.len());
        if unpaired > paired && !is_one_file[1 - side] {
            let all = counted(unpaired + paired, "file");
            let why = format_args!("the other build has only {paired} of its {all}");
            unchecked.add(&paths[side].to_string_lossy(), why);
        }
    }
    files
}

/// The file with an old file's path in the new directory, if the search skipped it. A failed build
/// step leaves an empty file, which must not count as one that was removed on purpose.
fn unread_namesake(old: &Input, roots: [&Path; 2]) -> Option<PathBuf> {
    let path = roots[1].join(Path::new(old.name()).strip_prefix(roots[0]).ok()?);
    let is_regular = (path.symlink_metadata()).is_ok_and(|metadata| metadata.is_file());
    (is_regular && !may_hold_dwarf(&path)).then_some(path)
}

impl FilePairs<'_> {
    /// Pairs the files with these indexes in `unpaired`.
    fn join(&mut self, indexes: impl IntoIterator<Item = (usize, usize)>) {
        let unpaired = std::mem::take(&mut self.unpaired);
        let mut left = unpaired.map(|inputs| Vec::from_iter(inputs.into_iter().map(Some)));
        for (old, new) in indexes {
            let pair = left[0][old].take().zip(left[1][new].take());
            self.pairs.extend(pair.map(<[_; 2]>::from));
        }
        self.unpaired = left.map(|inputs| inputs.into_iter().flatten().collect());
    }

    fn pair_by_name(&mut self, roots: [&Path; 2], name: impl Fn(&str) -> String) {
        let [old, new] = [0, 1].map(|side| {
            let root = roots[side].to_string_lossy();
            let mut keys = Vec::new();
            for &input in &self.unpaired[side] {
                // Two archives may have any names, so their members go by `(x.o)`.
                let path = match input.name().strip_prefix(&*root) {
                    Some("") | None => input.name(),
                    Some(under_root) => under_root,
                };
                let directory = &path[..path.len() - last_part(path).len()];
                keys.push((name(path), directory.trim_matches(['/', '\\'])));
            }
            keys
        });
        self.join(statistics::pair(&old, &new));
    }

    /// Opens the files that are left, so that an unreadable one cannot pass for one that is gone.
    fn pair_by_contents(&mut self, settings: &Settings, unchecked: &mut Unchecked) {
        let mut contents = [Vec::new(), Vec::new()];
        for (inputs, contents) in self.unpaired.iter_mut().zip(&mut contents) {
            inputs.retain(|input| match input.open(&settings.open) {
                Ok(file) => {
                    unchecked.opened(&file);
                    let found = Contents::of(&settings.linter(&file));
                    let is_comparable = found.is_some();
                    contents.extend(found);
                    is_comparable
                }
                Err(error) => {
                    unchecked.not_opened(input, &error);
                    false
                }
            });
        }
        let (pairs, ambiguous) = statistics::pair_by_contents(&contents[0], &contents[1]);
        for input in ambiguous.into_iter().map(|index| self.unpaired[0][index]) {
            unchecked.add(
                input.name(),
                "its name and its contents do not tell which file of the new build it is",
            );
        }
        self.join(pairs);
    }
}
