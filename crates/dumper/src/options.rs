//! The options of a dump.

use opdwarf_vocabulary::{MachineDescription, Vocabulary};

/// What to dump, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Keeps only the functions with this name, linkage name or symbol, and what they refer to.
    pub function: Option<String>,
    /// With `function`, keeps the members of types that are reached only through pointers.
    pub whole_types: bool,
    /// Writes line tables as rows instead of opcodes. With `function`, they are always rows.
    pub rows: bool,
    /// The proposals whose names the model uses. The model gets a copy of them.
    pub vocabulary: Vocabulary,
    /// The description of the file's machine. The model gets a copy of it.
    pub machine: Option<MachineDescription>,
}
