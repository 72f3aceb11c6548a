//! Which file of the old build is which of the new.

use std::path::{Path, PathBuf};

use opdwarf_linter::statistics::{self, Contents, last_part};
use opdwarf_reader::Input;
use opdwarf_reader::internal::may_hold_dwarf;

use crate::key::{file_name, is_named_by_build_id, lasting_name};
use crate::settings::Settings;
use crate::style::counted;
use crate::terminal::Status;
use crate::unchecked::Unchecked;

/// Each pair of values is for the old build and the new.
pub struct Files<'i> {
    /// In the order of the new build.
    pub pairs: Vec<[&'i Input; 2]>,
    /// The files with DWARF that only one build has.
    pub alone: [Vec<&'i Input>; 2],
}

/// `inputs` are the files that each of `paths` stands for.
pub fn pair<'i>(
    paths: [&Path; 2],
    inputs: [&'i [Input]; 2],
    settings: &Settings,
    unchecked: &mut Unchecked,
    status: &mut Status,
) -> Files<'i> {
    let mut files = Files {
        pairs: Vec::new(),
        alone: inputs.map(|inputs| inputs.iter().collect()),
    };
    let is_one_file = inputs.map(|inputs| matches!(inputs, [only] if only.is_named()));
    if is_one_file == [true, true] {
        files.join([(0, 0)]);
    }
    files.pair_by_name(paths, file_name);
    // `libz.so.1` and `libz.so.2` may lie side by side, so the version is dropped only for the rest.
    // A build id has no lasting part, so it pairs nothing here.
    files.pair_by_name(paths, |path| {
        if is_named_by_build_id(path) {
            file_name(path)
        } else {
            lasting_name(path)
        }
    });
    files.pair_by_contents(settings, unchecked, status);
    files.pairs.sort_by_key(|[_, new]| new.name());

    // A debug tree has no file for a program that lost its DWARF, so one that is gone is no proof
    // that its program is.
    for input in &files.alone[0] {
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
        let (alone, paired) = (files.alone[side].len(), files.pairs.len());
        if alone > paired && !is_one_file[1 - side] {
            let all = counted(alone + paired, "file");
            let why = format_args!("the other build has only {paired} of its {all}");
            unchecked.add(&paths[side].to_string_lossy(), why);
        }
    }
    files
}

/// The file at an old file's place in the new directory, if the search passed over it. A failed build
/// step leaves an empty file, which must not count as one that was removed on purpose.
fn unread_namesake(old: &Input, roots: [&Path; 2]) -> Option<PathBuf> {
    let path = roots[1].join(Path::new(old.name()).strip_prefix(roots[0]).ok()?);
    let is_regular = (path.symlink_metadata()).is_ok_and(|metadata| metadata.is_file());
    (is_regular && !may_hold_dwarf(&path)).then_some(path)
}

impl Files<'_> {
    /// Makes pairs of the files with these indexes in `alone`.
    fn join(&mut self, indexes: impl IntoIterator<Item = (usize, usize)>) {
        let alone = std::mem::take(&mut self.alone);
        let mut left = alone.map(|inputs| Vec::from_iter(inputs.into_iter().map(Some)));
        for (old, new) in indexes {
            let pair = left[0][old].take().zip(left[1][new].take());
            self.pairs.extend(pair.map(<[_; 2]>::from));
        }
        self.alone = left.map(|inputs| inputs.into_iter().flatten().collect());
    }

    fn pair_by_name(&mut self, roots: [&Path; 2], name: impl Fn(&str) -> String) {
        let [old, new] = [0, 1].map(|side| {
            let root = roots[side].to_string_lossy();
            let mut keys = Vec::new();
            for &input in &self.alone[side] {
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
    fn pair_by_contents(
        &mut self,
        settings: &Settings,
        unchecked: &mut Unchecked,
        status: &mut Status,
    ) {
        let mut contents = [Vec::new(), Vec::new()];
        for (inputs, contents) in self.alone.iter_mut().zip(&mut contents) {
            inputs.retain(|input| match input.open(&settings.open) {
                Ok(file) => {
                    unchecked.opened(&file);
                    let found = Contents::of(&settings.linter(&file));
                    let is_comparable = found.is_some();
                    contents.extend(found);
                    is_comparable
                }
                Err(error) => {
                    unchecked.not_opened(input, &error, status);
                    false
                }
            });
        }
        let (pairs, ambiguous) = statistics::pair_by_contents(&contents[0], &contents[1]);
        for input in ambiguous.into_iter().map(|index| self.alone[0][index]) {
            unchecked.add(
                input.name(),
                "its name and its contents do not tell which file of the new build it is",
            );
        }
        self.join(pairs);
    }
}
