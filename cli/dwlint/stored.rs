//! What the configuration and the baseline share: text, a version, and mistakes at their place.

use std::fmt::Display;
use std::path::Path;

use serde::Deserialize;

/// The newest version of both formats.
pub const VERSION: u64 = 1;

/// Read before the rest, whose keys a later version may have changed.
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

pub struct Stored<'p> {
    pub path: &'p Path,
    pub text: String,
}

impl<'p> Stored<'p> {
    pub fn read(path: &'p Path) -> Result<Self, String> {
        let bytes = std::fs::read(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.into_owned();
        let stored = Self { path, text };
        if is_malformed {
            let offset = stored.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let message = format!("this is not {} text; save it as UTF-8", encoding.name());
            return Err(stored.mistake(offset, message));
        }
        Ok(stored)
    }

    /// `PATH:LINE:COLUMN: message`
    pub fn mistake(&self, offset: usize, message: impl Display) -> String {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!("{}:{line}:{column}: {message}", self.path.display())
    }
}
