//! Where dSYM bundles keep a program's DWARF.

use std::path::{Path, PathBuf};

const DWARF_DIRECTORY: &str = "Contents/Resources/DWARF";

/// The files with DWARF in a bundle, sorted. Empty if the path is no bundle.
pub(in crate::container) fn files_in(bundle: &Path) -> Vec<PathBuf> {
    // Finder and archivers leave `.DS_Store` and `._NAME` beside the file.
    let is_hidden = |path: &Path| {
        (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let mut files = entries(&bundle.join(DWARF_DIRECTORY));
    files.retain(|path| path.is_file() && !is_hidden(path));
    files
}

/// The files that are named after a program: those of `PROGRAM.dSYM`, and for a program inside
/// `X.app` or `X.framework` those of `X.app.dSYM` or `X.framework.dSYM`.
pub(in crate::container) fn named_after(program: &Path) -> Vec<PathBuf> {
    let real = program.canonicalize().unwrap_or_default();
    let wrappers = (real.ancestors().skip(1).take(4)).filter(|path| path.extension().is_some());
    let owners = [program, &real].into_iter().chain(wrappers);
    let bundles = owners.map(|owner| {
        let mut name = owner.as_os_str().to_owned();
        name.push(".dSYM");
        PathBuf::from(name)
    });
    bundles.flat_map(|bundle| files_in(&bundle)).collect()
}

/// The files of every bundle that lies directly in a directory.
pub(in crate::container) fn all_in(directory: &Path) -> Vec<PathBuf> {
    let mut bundles = entries(&Path::new(".").join(directory));
    bundles.retain(|path| path.extension() == Some("dSYM".as_ref()));
    bundles.iter().flat_map(|bundle| files_in(bundle)).collect()
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
