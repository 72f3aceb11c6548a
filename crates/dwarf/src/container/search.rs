//! Tries the places where a companion file may be, and remembers what was at each.

use std::path::{Component, Path, PathBuf};

use super::bytes::Bytes;
use super::error::Error;
use super::file::DebugFile;
use super::options::OpenOptions;
use super::unread::{Rejection, Unread};

/// The first file that opens, and in which `mismatch` finds no fault.
pub(crate) fn first(
    paths: impl IntoIterator<Item = PathBuf>,
    options: &OpenOptions,
    mismatch: impl Fn(&DebugFile) -> Option<String>,
) -> Result<Box<DebugFile>, Unread> {
    let mut tried: Vec<(PathBuf, Rejection)> = Vec::new();
    let identity = |path: &Path| {
        let real = path.canonicalize().or_else(|_| std::path::absolute(path));
        real.unwrap_or_else(|_| path.to_owned())
    };
    for path in paths {
        let path: PathBuf = (path.components().filter(|part| *part != Component::CurDir)).collect();
        if tried
            .iter()
            .any(|(earlier, _)| identity(earlier) == identity(&path))
        {
            continue;
        }
        let rejection = match load(&path, options) {
            Ok(file) => match mismatch(&file) {
                None => return Ok(Box::new(file)),
                Some(how) => Rejection::Mismatch(how),
            },
            Err(_) if !path.exists() => Rejection::Absent,
            Err(error) => Rejection::Unreadable(error.to_string()),
        };
        tried.push((path, rejection));
    }
    Err(Unread(tried))
}

fn load(path: &Path, options: &OpenOptions) -> Result<DebugFile, Error> {
    DebugFile::load(Bytes::open(path, options)?, Some(path), options)
}

/// Asks the options' fetcher for the file that a search of the directories left `unread`.
/// `mismatch` says why a file will not do, and the fetcher keeps no such file.
pub(super) fn fetch(
    unread: Unread,
    id: &[u8],
    options: &OpenOptions,
    mismatch: impl Fn(&DebugFile) -> Option<String>,
) -> Result<Box<DebugFile>, Unread> {
    let Some(fetcher) = options.fetcher.as_ref().filter(|_| !id.is_empty()) else {
        return Err(unread);
    };
    let fault = |path: &Path| match load(path, options) {
        Ok(file) => mismatch(&file),
        Err(error) => Some(format!("cannot be read: {error}")),
    };
    let found = match fetcher.fetch(id, &fault) {
        Ok(path) => first([path], options, mismatch),
        Err(why) => Err(Unread(vec![(PathBuf::new(), Rejection::NotFetched(why))])),
    };
    found.map_err(|more| unread.and(more))
}

/// The directory that a file was named in and, if that name is a link, the one that it lies in.
pub(crate) fn directories_of(file: Option<&Path>) -> Vec<PathBuf> {
    let real = file.and_then(|file| file.canonicalize().ok());
    let names = file.into_iter().chain(real.as_deref());
    names.filter_map(Path::parent).map(Into::into).collect()
}

/// The debug directories of the trees that a file lies in: a directory above it that has
/// `.build-id` or `.dwz`, and `usr/lib/debug` of an unpacked package or a sysroot.
pub(crate) fn debug_directories_around(file: &Path) -> Vec<PathBuf> {
    let (file, mut found) = (file.canonicalize().unwrap_or_default(), Vec::new());
    for directory in file.ancestors().skip(1) {
        if directory.join(".build-id").is_dir() || directory.join(".dwz").is_dir() {
            found.push(directory.to_owned());
        }
        // The host's own debug directory is among the options, unless the caller took it out.
        let in_sysroot = directory.join("usr/lib/debug");
        if directory.parent().is_some() && in_sysroot.is_dir() {
            found.push(in_sysroot);
        }
    }
    found
}

/// A path, absolute or not, as it is repeated below a debug directory.
pub(crate) fn below(directory: &Path, path: &Path) -> PathBuf {
    let is_root = |part: &Component<'_>| matches!(part, Component::Prefix(_) | Component::RootDir);
    directory.join(path.components().skip_while(is_root).collect::<PathBuf>())
}

/// Where debug directories keep the file with this build id.
pub(crate) fn by_build_id(debug_directories: &[PathBuf], id: &[u8]) -> Vec<PathBuf> {
    let Some((first, rest)) = id.split_first() else {
        return Vec::new();
    };
    let name = format!(".build-id/{first:02x}/{}.debug", hex(rest));
    debug_directories
        .iter()
        .map(|root| root.join(&name))
        .collect()
}

/// How an id that was found differs from the one asked for.
pub(crate) fn other_id(kind: &str, found: &[u8], wanted: &[u8]) -> Option<String> {
    (found != wanted).then(|| match found {
        [] => format!("has no {kind}, and {} is asked for", hex(wanted)),
        _ => format!("has {kind} {}, not {}", hex(found), hex(wanted)),
    })
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
