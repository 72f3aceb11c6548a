//! Tells which of many inputs are read anyway, as the debug or split files of others.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, SectionKind};

use crate::compressed::Compression;
use crate::file::{self, OpenOptions};
use crate::input::Input;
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
    /// a stripped file's debug file, and a program's `.dwo` files or package.
    pub fn drop_companions(inputs: &mut Vec<Self>, options: &OpenOptions) {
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
        let mut read = HashSet::new();
        for (input, kind) in inputs.iter().zip(&kinds) {
            let may_lead_to_one = match kind {
                Some(Kind::Stripped) => whole || debug || split,
                Some(Kind::Compressed) => debug || split,
                Some(Kind::Whole | Kind::Debug) => split,
                Some(Kind::Split) | None => false,
            };
            if may_lead_to_one {
                read.extend(companions(input, options, split));
            }
        }
        let is_read = |path: &Path| path.canonicalize().is_ok_and(|it| read.contains(&it));
        inputs.retain(|input| input.is_named() || !input.own_path().is_some_and(is_read));
    }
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

/// Their real paths. A split file from another build is not read, so it is not among them.
fn companions(input: &Input, options: &OpenOptions, with_split: bool) -> Vec<PathBuf> {
    let Ok(file) = input.open(options) else {
        return Vec::new();
    };
    let mut paths = Vec::from_iter(file.dwarf_path().map(Path::to_owned));
    if with_split {
        let units = Units::new(&file);
        for split in &units.all_split_files().list {
            let paired = split.skeletons.iter().find_map(|it| split.pair(it).ok());
            let home = paired.and_then(|(units, _)| units.file.path.clone());
            paths.extend(home.filter(|home| Some(home) != file.path.as_ref()));
        }
    }
    (paths.iter().filter_map(|path| path.canonicalize().ok())).collect()
}
