//! What is read once for a whole file, and shared by the queries of all its functions.

use opdwarf_dwarf::meaning::types::Type;
use opdwarf_machine::Image;
use opdwarf_reader::Symbolizer;
use opdwarf_variables::cache::{Cache, DieId};
use opdwarf_variables::cfi::Cfi;

use crate::globals::Globals;
use crate::layouts::Layouts;

/// One file's code, call frame information, types and global variables.
pub struct FileContext<'u, 'a> {
    pub symbolizer: &'u Symbolizer<'a>,
    pub image: Image<'a>,
    pub cfi: Cfi<'a>,
    pub layouts: Layouts<'u, 'a>,
    /// The structures that a kernel's own registers point to, by unit and name.
    pub kernel_types: Cache<(DieId, &'static str), Option<Type<'u, 'a>>>,
    pub globals: Globals<'u, 'a>,
    /// The target of each of a kernel's static branches, by the branch's address.
    pub static_branches: std::collections::HashMap<u64, u64>,
}
