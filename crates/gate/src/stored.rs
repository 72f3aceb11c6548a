//! Reads the text and the version of a configuration or a baseline, and locates errors in it.

use std::fmt::Display;
use std::path::Path;

use serde::Deserialize;

/// Why a configuration or a baseline cannot be used. The message names the file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// The newest version of both formats.
pub const VERSION: u64 = 1;

/// A file's version alone. It is parsed first, since a later version may have other keys.
#[derive(Deserialize)]
pub struct Versioned<T> {
    pub version: Option<T>,
}

pub fn check_version(version: u64) -> Result<(), String> {
    match version {
        1..=VERSION => Ok(()),
        _ => Err(format!(
            "this is version {version}, and this dwlint reads only version {VERSION}"
        )),
    }
}

pub struct StoredText<'p> {
    pub path: &'p Path,
    pub text: String,
}

impl<'p> StoredText<'p> {
    pub fn read(path: &'p Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path)
            .map_err(|error| Error(format!("cannot read {}: {error}", path.display())))?;
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.into_owned();
        let stored = Self { path, text };
        if is_malformed {
            let offset = stored.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let message = format!("this is not {} text; save it as UTF-8", encoding.name());
            return Err(stored.error_at(offset, message));
        }
        Ok(stored)
    }

    /// An error at a byte offset of the text, as `PATH:LINE:COLUMN: message`.
    pub fn error_at(&self, offset: usize, message: impl Display) -> Error {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error(format!(
            "{}:{line}:{column}: {message}",
            self.path.display()
        ))
    }
}
