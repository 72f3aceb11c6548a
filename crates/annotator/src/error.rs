//! Why a file cannot be annotated.

use std::path::{Path, PathBuf};

/// Why there is no annotated file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is damaged, or has something that cannot be rewritten safely.
    #[error("{}: {cause}", name.display())]
    #[non_exhaustive]
    File {
        /// The file, or the archive and its member.
        name: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The operations' locations cannot be recovered.
    #[error(transparent)]
    Import(#[from] opdwarf_importer::Error),
}

impl Error {
    pub(crate) fn file(name: &Path, cause: impl Into<Cause>) -> Self {
        Self::File {
            name: name.to_owned(),
            cause: cause.into().0,
        }
    }
}

/// A clause that says what is wrong with a file, or why a function keeps the compiler's DWARF.
#[derive(Clone, Debug)]
pub(crate) struct Cause(pub String);

impl<T: std::fmt::Display> From<T> for Cause {
    fn from(cause: T) -> Self {
        Self(cause.to_string())
    }
}
