//! Tells which of many inputs are read anyway, as the debug or split files of others.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::units::Units;
use crate::container::{DebugFile, FileKind, Input, OpenOptions};

impl Input {
    /// Leaves out each input that was not [named](Self::is_named), and that is read with another:
    /// a stripped file's debug file, and a program's `.dwo` files or package. It also leaves out a
    /// stripped copy of another input, and a link to another input.
    pub fn drop_companions(inputs: &mut Vec<Self>, options: &OpenOptions) {
        drop_links_to_inputs(inputs);
        if inputs
            .iter()
            .all(|input| input.is_named() || input.whole_file().is_none())
        {
            return;
        }
        let kinds: Vec<_> = inputs.iter().map(Self::kind).collect();
        let was_found = |kind| {
            (inputs.iter().zip(&kinds)).any(|(input, &its)| !input.is_named() && its == Some(kind))
        };
        let [whole, debug, split] =
            [FileKind::Whole, FileKind::Debug, FileKind::Split].map(was_found);
        let (mut read, mut without_dwarf) = (HashSet::new(), HashSet::new());
        for (input, kind) in inputs.iter().zip(&kinds) {
            let may_lead_to_one = match kind {
                Some(FileKind::Stripped) => whole || debug || split,
                Some(FileKind::Compressed) => debug || split,
                Some(FileKind::Whole | FileKind::Debug) => split,
                Some(FileKind::Split) | None => false,
            };
            if !may_lead_to_one {
                continue;
            }
            match input.open(options) {
                Ok(file) => read.extend(companions(&file, split)),
                Err(_) => _ = without_dwarf.insert(input.name().to_owned()),
            }
        }
        // A build tree has `vdso.so` beside `vdso.so.dbg`, with only the build id to tie them.
        let mut described = HashSet::new();
        for (input, kind) in inputs.iter().zip(&kinds) {
            if !without_dwarf.is_empty() && matches!(kind, Some(FileKind::Whole | FileKind::Debug))
            {
                described.extend(input.build_id());
            }
        }
        let is_copy = |input: &Self| {
            without_dwarf.contains(input.name())
                && input.build_id().is_some_and(|id| described.contains(&id))
        };
        let is_read = |real: PathBuf| read.contains(&real);
        inputs.retain(|input| {
            input.is_named() || !(input.whole_file().is_some_and(is_read) || is_copy(input))
        });
    }
}

/// A link out of one directory may lead into another that is searched too.
fn drop_links_to_inputs(inputs: &mut Vec<Input>) {
    if inputs
        .iter()
        .all(|input| input.unfollowed_target().is_none())
    {
        return;
    }
    let read: BTreeSet<PathBuf> = inputs.iter().filter_map(Input::real_path).collect();
    // Paths sort by component, so those under a directory come right after it.
    let is_read = |target: PathBuf| {
        let next = read.range(target.clone()..).next();
        next.is_some_and(|path| path.starts_with(&target))
    };
    inputs.retain(|input| !input.unfollowed_target().is_some_and(is_read));
}

/// The real paths of the files that are read with this one. A split file from another build is not read, so it is not among them.
fn companions(file: &DebugFile, with_split: bool) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(file.dwarf_path().map(Path::to_owned));
    if with_split {
        let units = Units::new(file);
        for split in units.split_files() {
            let paired = split
                .skeletons
                .iter()
                .find_map(|skeleton| split.pair(skeleton).ok());
            let home = paired.and_then(|(units, _)| units.file.path.clone());
            paths.extend(home.filter(|home| Some(home) != file.path.as_ref()));
            paths.extend(split.packaged_files());
        }
    }
    (paths.iter().filter_map(|path| path.canonicalize().ok())).collect()
}
