//! The result of annotating a file.

/// An annotated file, and how much of its code that accounts for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Annotation {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// Sentences that name the functions which keep the compiler's DWARF, and say why.
    pub warnings: Vec<String>,
    /// The functions that were annotated.
    pub annotated: usize,
    /// The operations in those functions.
    pub operations: usize,
    /// The functions that were annotated already, and stay as they are.
    pub already_annotated: usize,
    /// The functions that have DWARF, and keep it as the compiler wrote it.
    pub kept: usize,
}

impl Annotation {
    /// Adds the counts and warnings of an archive's member, and returns its bytes.
    pub(crate) fn add_member(&mut self, member: Self) -> Vec<u8> {
        self.warnings.extend(member.warnings);
        self.annotated += member.annotated;
        self.operations += member.operations;
        self.already_annotated += member.already_annotated;
        self.kept += member.kept;
        member.bytes
    }
}
