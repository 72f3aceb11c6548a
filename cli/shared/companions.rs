//! Where the commands look for the files that hold the rest of a file's DWARF.

use std::path::PathBuf;

use opdwarf_reader::OpenOptions;

/// Has `options` search `debug_directories` before its own and, with `uses_debuginfod`, ask the
/// servers in `DEBUGINFOD_URLS` last.
pub fn add_places(options: &mut OpenOptions, debug_directories: &[PathBuf], uses_debuginfod: bool) {
    (options.debug_directories).splice(..0, debug_directories.iter().cloned());
    if uses_debuginfod {
        options.fetcher = opdwarf_debuginfod::from_environment();
    }
}
