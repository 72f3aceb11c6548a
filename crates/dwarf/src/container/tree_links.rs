//! What a symbolic link stands for, in a directory that is searched for binaries.
//!
//! The directory may be an unpacked package or a sysroot. An absolute link there names a file of
//! that tree, and following it would read the host's file in its place.

use std::path::{Path, PathBuf};

use super::search;

/// Where a symbolic link in a searched directory leads.
pub(crate) enum SymbolicLink {
    /// It leads to something in the directory.
    Inside,
    /// It leads to this file or directory elsewhere, given by its real path.
    Outside(PathBuf),
    /// Its target is missing, and its name says that it should be a binary or an archive.
    Dangling(PathBuf),
    /// It stands for nothing that has to be read through it.
    Irrelevant,
}

impl SymbolicLink {
    /// `root` is the real path of the directory.
    pub fn classify(link: &Path, root: &Path) -> Self {
        let real = link.canonicalize().ok();
        if real.as_ref().is_some_and(|real| real.starts_with(root)) {
            return Self::Inside;
        }
        let stated = link.read_link().unwrap_or_default();
        let in_sysroot = search::below(root, &stated);
        if stated.is_absolute() && in_sysroot != root && in_sysroot.symlink_metadata().is_ok() {
            // The search meets the target under its own name.
            return Self::Irrelevant;
        }
        match real {
            Some(real) if real.is_dir() && leads_to_kernel_sources(link) => Self::Irrelevant,
            Some(_) if leads_to_program_of_debug_file(link) => Self::Irrelevant,
            Some(real) => Self::Outside(real),
            None if is_named_like_a_binary(link) => Self::Dangling(stated),
            None => Self::Irrelevant,
        }
    }
}

/// `/lib/modules/RELEASE` has the links `build` and `source`, which depmod skips too.
fn leads_to_kernel_sources(link: &Path) -> bool {
    let has_sibling = |name: &str| link.with_file_name(name).exists();
    (link.ends_with("build") || link.ends_with("source"))
        && ["kernel", "modules.dep", "modules.order"]
            .into_iter()
            .any(has_sibling)
}

/// Beside `.build-id/ab/cdef.debug`, RPM puts `cdef`, a link to the stripped program. Its DWARF is in the former.
fn leads_to_program_of_debug_file(link: &Path) -> bool {
    let index = link.ancestors().nth(2);
    index.is_some_and(|index| index.ends_with(".build-id"))
        && link.extension().is_none()
        && link.with_extension("debug").is_file()
}

pub(crate) fn is_named_like_a_binary(path: &Path) -> bool {
    has_extension(path, &["a", "debug", "dwo", "dwp", "elf", "ko", "o", "so"])
}

pub(crate) fn has_extension(path: &Path, wanted: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A library's version or a module's compression may follow.
    let is_trailer = |part: &&str| {
        ["gz", "xz", "zst"].contains(part) || part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let extensions: Vec<&str> = name.split('.').skip(1).collect();
    let last = extensions.into_iter().rfind(|part| !is_trailer(part));
    last.is_some_and(|extension| wanted.contains(&extension))
}
