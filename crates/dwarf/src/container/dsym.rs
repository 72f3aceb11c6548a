//! Finds a Mach-O program's dSYM file by its UUID.

use std::collections::HashSet;

use super::error::{DebugFileTrace, Error, ErrorKind};
use super::file::DebugFile;
use super::input::Input;
use super::macho::bundle;
use super::options::OpenOptions;
use super::search;
use super::unread::{Rejection, Unread};

/// Tries the bundles that are named after the program, and then every bundle beside it or in a
/// debug directory.
pub(super) fn find(program: &DebugFile, options: &OpenOptions) -> Result<Box<DebugFile>, Error> {
    let (missing, uuid) = (program.format().no_dwarf(), program.build_id());
    let Some(path) = program.path().filter(|_| !uuid.is_empty()) else {
        return Err(missing);
    };
    let named = bundle::named_after(path);
    let mut directories = search::directories_of(Some(path));
    directories.extend_from_slice(&options.debug_directories);
    let others = (directories.iter()).flat_map(|directory| bundle::all_in(directory));
    let (mut seen, mut rejected) = (HashSet::new(), Vec::new());
    for candidate in named.iter().cloned().chain(others) {
        if !seen.insert(candidate.canonicalize().unwrap_or_default()) {
            continue;
        }
        for slice in Input::find(&candidate) {
            let other_build = |id: &[u8]| search::other_id("UUID", id, uuid);
            let load = || DebugFile::load(slice.bytes(options)?, Some(&candidate), options);
            // The UUID is compared first, since loading may decompress the DWARF.
            let rejection = match slice.build_id().and_then(|id| other_build(&id)) {
                Some(how) => Rejection::Mismatch(how),
                None => match load() {
                    Err(error) => Rejection::Unreadable(error.to_string()),
                    Ok(file) => match other_build(file.build_id()) {
                        Some(how) => Rejection::Mismatch(how),
                        None if file.has_dwarf() => return Ok(Box::new(file)),
                        None => Rejection::Mismatch("has no DWARF".to_owned()),
                    },
                },
            };
            if named.contains(&candidate) {
                rejected.push((slice.name().into(), rejection));
            }
        }
    }
    if rejected.is_empty() {
        let message = format!("{missing}; no dSYM bundle beside it has its UUID");
        return Err(Error::new(ErrorKind::NoDwarf, message).with_trace(missing.debug_file_trace()));
    }
    let message = format!("{missing}; {}", Unread(rejected));
    Err(Error::new(ErrorKind::NoDwarf, message).with_trace(Some(DebugFileTrace::Certain)))
}
