//! What the caller of `build` can choose.

use std::path::PathBuf;

use opdwarf_vocabulary::Vocabulary;

/// The kind of file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An executable, with each function at its model address.
    #[default]
    Exec,
    /// A relocatable object, with each function in a section of its own.
    Rel,
    /// GNU assembler text, which assembles to such an object.
    Asm,
}

/// How operations are written in the line table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// A row for every operation, reached only by opcodes that most readers decode correctly.
    #[default]
    Portable,
    /// Only the rows that the rules need, reached by any opcode.
    Compact,
    /// No `op_index` and no masks: a bundle has its first operation's line and chain.
    Legacy,
}

/// Choices that override the model's own.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the model's `format`.
    pub format: Option<Format>,
    /// Overrides the model's `encoding`.
    pub encoding: Option<Encoding>,
    /// What diagnostics call the model, such as its path.
    pub name: String,
    /// Where the paths in the model's `proposals` and `target.machine` start. Without it, no file is read.
    pub directory: Option<PathBuf>,
    /// Proposals whose names the model may use, beside those that it lists.
    pub vocabulary: Vocabulary,
}
