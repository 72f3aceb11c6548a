//! The error of an import that gives no model.

use std::path::{Path, PathBuf};

/// Why there is no model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or is not of the kind that is needed.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Input {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An LLVM tool is missing or failed.
    #[error("{0}")]
    Tool(String),
    /// No function of the IR compiles to the object's code.
    #[error("{0}")]
    Mismatch(String),
}

impl Error {
    pub(crate) fn input(path: &Path, cause: impl ToString) -> Self {
        Self::Input {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}
