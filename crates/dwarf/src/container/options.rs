//! What a caller can choose about how a file and its companion files are found and held.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use opdwarf_codes::MachineDescription;

/// Where to look for the files that hold the rest of a file's DWARF, and how to hold them all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The roots of trees of separate debug files, in the order of search. By default, `/usr/lib/debug`.
    pub debug_directories: Vec<PathBuf>,
    /// The slice to read of a universal Mach-O file, as `lipo` names it: `arm64` or `x86_64`, say.
    pub architecture: Option<String>,
    /// Whether each file is read into memory, so that overwriting it later does no harm. By default
    /// files are mapped, which is faster. Split files are read when a `Symbolizer` is made.
    pub reads_into_memory: bool,
    /// What is asked for a debug or supplementary file that no directory has. By default, nothing.
    pub fetcher: Option<Arc<dyn Fetcher>>,
    /// The machine of the file and its companions, in place of what is built in for its ELF number.
    /// A file for another machine does not open.
    pub machine: Option<Arc<MachineDescription>>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            architecture: None,
            debug_directories: vec!["/usr/lib/debug".into()],
            reads_into_memory: false,
            fetcher: None,
            machine: None,
        }
    }
}

/// Gets debug and supplementary files from elsewhere by build id, as a debuginfod client does.
pub trait Fetcher: Debug + Send + Sync + RefUnwindSafe {
    /// The path of a local copy of the file with this id, or a clause that says why there is none.
    ///
    /// `fault` reads a candidate, and says what is wrong with it if it is damaged, has another id or lacks DWARF.
    /// Such a file should not be kept.
    fn fetch(&self, id: &[u8], fault: &dyn Fn(&Path) -> Option<String>) -> Result<PathBuf, String>;
}
