//! What the caller of `import` can choose.

use std::path::PathBuf;

/// How to compile the IR again.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The `llc` to run. Default: the one on `PATH`, of the object's LLVM version if there is a choice.
    pub llc: Option<PathBuf>,
    /// The `llvm-objdump` to run. Default: the one beside `llc`.
    pub objdump: Option<PathBuf>,
    /// The directory of the compiler, whose `llc` is preferred to those on `PATH`.
    pub compiler_directory: Option<PathBuf>,
    /// The options that the object was compiled with, as clang or `llc` takes them.
    pub compiler_options: Vec<String>,
}
