//! A line of source text as a user names it, and the files of a line table that the name means.

use std::fmt;
use std::str::FromStr;

use opdwarf_dwarf::container::{Error, ErrorKind};
use opdwarf_dwarf::meaning::Unit;

/// The file may have been compiled on Windows, whatever this host is.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// A line of a source file, or one column of it. It is parsed from `FILE:LINE` or `FILE:LINE:COLUMN`.
///
/// A relative path means every file whose path ends in the same components, so `b/x.c` means
/// `/a/b/x.c` and not `/a/bb/x.c`. An absolute path means only itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub(crate) file: String,
    pub(crate) line: u64,
    pub(crate) column: Option<u64>,
}

impl SourceLine {
    /// A line, counted from 1. Without a column it means the whole line.
    pub fn new(file: impl Into<String>, line: u64, column: Option<u64>) -> Self {
        let file = file.into();
        Self { file, line, column }
    }

    /// The indexes of the unit's files that the name means, in ascending order.
    pub(crate) fn files_in(&self, unit: &Unit<'_>) -> Vec<u64> {
        let wanted = components(&self.file);
        let Some(base_name) = wanted.last() else {
            return Vec::new();
        };
        let is_absolute = self.file.starts_with(SEPARATORS);
        let is_meant = |&index: &u64| {
            // Most files differ in the last component, which needs no path to be built.
            let name = unit.file_name(index).unwrap_or_default();
            if !name.ends_with(base_name.as_bytes()) {
                return false;
            }
            let Some(shown) = unit.path(index) else {
                return false;
            };
            let whole = unit.whole_path(&shown);
            let whole = whole.to_string_lossy();
            if is_absolute {
                whole.starts_with(SEPARATORS) && components(&whole) == wanted
            } else {
                // Only the path that chains show can start with `..`.
                components(&whole).ends_with(&wanted) || components(&shown).ends_with(&wanted)
            }
        };
        let indexes = unit.file_indexes().unwrap_or_default();
        indexes.filter(is_meant).collect()
    }
}

/// A path's components, without `.`, and without each `..` that follows a directory.
fn components(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split(SEPARATORS) {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|&last| last != "..") => _ = components.pop(),
            _ => components.push(component),
        }
    }
    components
}

impl FromStr for SourceLine {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        fn split_number(text: &str) -> Option<(&str, u64)> {
            let (rest, number) = text.rsplit_once(':')?;
            Some((rest, number.parse().ok()?))
        }
        let parsed = split_number(text.trim()).map(|(rest, last)| match split_number(rest) {
            Some((file, line)) => Self::new(file, line, Some(last)),
            None => Self::new(rest, last, None),
        });
        let fault = match parsed {
            Some(parsed) if parsed.line == 0 => "has line 0, and lines count from 1",
            Some(parsed) if !parsed.file.is_empty() => return Ok(parsed),
            _ => "is not FILE:LINE or FILE:LINE:COLUMN",
        };
        Err(Error::new(
            ErrorKind::BadAddress,
            format!("`{text}` {fault}"),
        ))
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}
