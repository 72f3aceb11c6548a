//! Tells which of many inputs are read anyway, as the debug or split files of others.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, SectionKind};

use crate::compressed::Compression;
use crate::file::{self, DebugFile, OpenOptions};
use crate::input::Input;
use crate::split::may_hold;
use crate::split_search::open_dwo;
use crate::unit::Unit;
use crate::units::Units;

/// What a file is by its section headers, which cost far less than opening it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Stripped,
    /// It has DWARF, and the code that it describes.
    Whole,
    /// It has DWARF, and only the header of `.text`.
    Debug,
    Split,
    Compressed,
}

impl Input {
    /// Leaves out each input that was not [named](Self::is_named), and that is read with another:
    /// a stripped file's debug file, and a program's `.dwo` files or package. It also leaves out a
    /// stripped copy of another input, and a link to another input.
    pub fn drop_companions(inputs: &mut Vec<Self>, options: &OpenOptions) {
        drop_links_to_inputs(inputs);
        if inputs
            .iter()
            .all(|input| input.own_path().is_none() || input.is_named())
        {
            return;
        }
        let kinds: Vec<_> = inputs.iter().map(kind).collect();
        let was_found = |kind| {
            (inputs.iter().zip(&kinds)).any(|(input, &its)| !input.is_named() && its == Some(kind))
        };
        let [whole, debug, split] = [Kind::Whole, Kind::Debug, Kind::Split].map(was_found);
        let (mut read, mut without_dwarf) = (HashSet::new(), HashSet::new());
        for (input, kind) in inputs.iter().zip(&kinds) {
            let may_lead_to_one = match kind {
                Some(Kind::Stripped) => whole || debug || split,
                Some(Kind::Compressed) => debug || split,
                Some(Kind::Whole | Kind::Debug) => split,
                Some(Kind::Split) | None => false,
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
            if !without_dwarf.is_empty() && matches!(kind, Some(Kind::Whole | Kind::Debug)) {
                described.extend(build_id(input));
            }
        }
        let is_copy = |input: &Self| {
            without_dwarf.contains(input.name())
                && build_id(input).is_some_and(|id| described.contains(&id))
        };
        let is_read = |path: &Path| path.canonicalize().is_ok_and(|real| read.contains(&real));
        inputs.retain(|input| {
            input.is_named() || !(input.own_path().is_some_and(is_read) || is_copy(input))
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

fn build_id(input: &Input) -> Option<Vec<u8>> {
    let bytes = input.bytes().ok()?;
    let (elf, ..) = file::parse(bytes.as_ref()).ok()?;
    Some(elf.build_id().ok()??.to_vec())
}

fn kind(input: &Input) -> Option<Kind> {
    let bytes = input.stored_bytes().ok()?;
    if Compression::of(bytes.as_ref()).is_some() {
        return Some(Kind::Compressed);
    }
    let (elf, ..) = file::parse(bytes.as_ref()).ok()?;
    let has = |name| elf.section_by_name(name).is_some();
    let text = elf.section_by_name(".text");
    Some(match has(".debug_info") || has(".zdebug_info") {
        true if text.is_some_and(|it| it.kind() == SectionKind::UninitializedData) => Kind::Debug,
        true => Kind::Whole,
        false if has(".debug_info.dwo") || has(".zdebug_info.dwo") => Kind::Split,
        false => Kind::Stripped,
    })
}

/// The real paths of the files that are read with this one. A split file from another build is not read, so it is not among them.
fn companions(file: &DebugFile, with_split: bool) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(file.dwarf_path().map(Path::to_owned));
    if with_split {
        let units = Units::new(file);
        for split in &units.all_split_files().list {
            let paired = split.skeletons.iter().find_map(|it| split.pair(it).ok());
            let home = paired.and_then(|(units, _)| units.file.path.clone());
            paths.extend(home.filter(|home| Some(home) != file.path.as_ref()));
            if split.is_package() {
                let skeletons = split.skeletons.iter();
                paths.extend(skeletons.filter_map(|skeleton| packaged_dwo(file, skeleton)));
            }
        }
    }
    (paths.iter().filter_map(|path| path.canonicalize().ok())).collect()
}

/// The `.dwo` file that a package's unit was copied from, if the build left it behind.
fn packaged_dwo(program: &DebugFile, skeleton: &Unit<'_>) -> Option<PathBuf> {
    let dwo = open_dwo(program, skeleton).ok()?;
    let is_same_build = may_hold(&Units::split(&dwo, &dwo, &[]), skeleton);
    is_same_build.then(|| dwo.path.clone())?
}
