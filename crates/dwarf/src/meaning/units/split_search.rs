//! Where a program's `.dwo` files and its package are looked for.

use std::path::{Path, PathBuf};

use super::Units;
use crate::container::{DebugFile, Opened, Unread, search};
use crate::meaning::unit::Unit;

/// The paths at which a program's `.dwp` file may be, in the order of search.
pub(crate) fn package_places(program: &DebugFile) -> Vec<PathBuf> {
    let files = program.stripped.as_deref().into_iter().chain([program]);
    let mut names: Vec<PathBuf> = files.filter_map(|file| file.path.clone()).collect();
    let real = names.first().and_then(|name| name.canonicalize().ok());
    let base = names.first().and_then(|name| name.file_name());
    let roots = program.options.debug_directories.iter();
    let below: Vec<_> = roots.filter_map(|root| Some(root.join(base?))).collect();
    names.extend(real.into_iter().chain(below));
    (names.iter_mut()).for_each(|name| name.as_mut_os_string().push(".dwp"));
    names
}

/// Opens a program's `.dwp` file. None if there is no such file.
pub(crate) fn open_package(program: &DebugFile) -> Option<Opened> {
    let found = search::first(package_places(program), &program.options, |_| None);
    (!found.as_ref().is_err_and(Unread::is_absent)).then_some(found)
}

/// The path of a skeleton's `.dwo` file: its `DW_AT_dwo_name`, relative to its `DW_AT_comp_dir`.
pub(crate) fn stated_path(skeleton: &Unit<'_>) -> PathBuf {
    let directory = skeleton.comp_dir.map(String::from_utf8_lossy);
    let name = skeleton.dwo_name.as_deref().unwrap_or_default();
    Path::new(&*directory.unwrap_or_default()).join(name)
}

/// Opens a skeleton's `.dwo` file, preferring one that holds a unit with its `dwo_id`.
pub(crate) fn open_dwo(program: &DebugFile, skeleton: &Unit<'_>) -> Opened {
    let (stated, beside) = (stated_path(skeleton), program.directories());
    let name = Path::new(skeleton.dwo_name.as_deref().unwrap_or_default());
    let mut places: Vec<_> = beside
        .iter()
        .map(|directory| directory.join(&stated))
        .collect();
    // A reproducible build's directory is relative, and means where the compiler ran.
    places.extend(program.path.is_some().then(|| stated.clone()));
    for directory in &beside {
        places.push(directory.join(name));
        places.extend(name.file_name().map(|name| directory.join(name)));
    }
    let roots = program.options.debug_directories.iter();
    places.extend(roots.map(|root| search::below(root, name)));

    // A copy beside the program may be right where the build directory has moved on.
    let is_stale =
        |file: &DebugFile| !Units::split(file, file, &[], skeleton.extensions()).may_hold(skeleton);
    search::first(places.clone(), &program.options, |file| {
        is_stale(file).then(String::new)
    })
    .or_else(|_| search::first(places, &program.options, |_| None))
}
