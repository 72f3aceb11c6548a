//! Joins a line table's directories and file names (DWARF 5 §6.2.4) as each command does. Neither
//! removes `.` or `..`.

use opdwarf_dwarf::meaning::{Die, Unit, Units};

/// How much of a source file's path is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStyle {
    /// The whole path, as LLVM joins it.
    Whole,
    /// The whole path, as GNU binutils joins it. A relative compilation directory of DWARF 5 comes
    /// twice, since it is also directory 0.
    WholeGnu,
    /// The path without the compilation directory.
    Relative,
    /// Only the last component.
    Base,
}

impl PathStyle {
    /// The path of a file in a unit's line table.
    pub(crate) fn path(self, unit: &Unit<'_>, index: u64) -> Option<String> {
        let text = String::from_utf8_lossy;
        let name = text(unit.file_name(index)?);
        if self == Self::Base || is_absolute(&name) {
            return Some(self.shorten(&name));
        }
        let header = unit.line_header().ok()??;
        let directory_index = header
            .file(index)
            .and_then(|file| file.directory_index)
            .unwrap_or(0);
        let has_directory_0 = header.encoding.version >= 5;
        let is_listed = directory_index != 0 || (has_directory_0 && self != Self::Relative);
        let directory = unit.directory(directory_index).filter(|_| is_listed);
        let directory = text(directory.unwrap_or_default());
        let needs_comp_dir = match self {
            Self::Whole => directory_index != 0 || !has_directory_0,
            Self::WholeGnu => true,
            Self::Relative | Self::Base => false,
        };
        let comp_dir = unit.skeleton().unwrap_or(unit).comp_dir;
        let comp_dir = comp_dir.filter(|_| needs_comp_dir && !is_absolute(&directory));
        let mut path = text(comp_dir.unwrap_or_default()).into_owned();
        for part in [directory, name].iter().filter(|part| !part.is_empty()) {
            if !path.is_empty() && (self == Self::WholeGnu || !path.ends_with('/')) {
                path.push('/');
            }
            path += part;
        }
        Some(path)
    }

    /// The file and line at which a DIE or its origin is declared (§2.14).
    pub(crate) fn declared<'a>(self, units: &Units<'a>, die: Die<'_, 'a>) -> (Option<String>, u64) {
        let file = die.inherited(units, gimli::DW_AT_decl_file);
        let line = die.inherited(units, gimli::DW_AT_decl_line);
        (
            file.and_then(|(holder, index)| self.path(holder.unit, index.unsigned()?)),
            line.and_then(|(_, line)| line.unsigned()).unwrap_or(0),
        )
    }

    /// A path that is already joined, in this style.
    pub(crate) fn shorten(self, path: &str) -> String {
        match path.rsplit_once('/') {
            Some((_, name)) if self == Self::Base => name.to_owned(),
            _ => path.to_owned(),
        }
    }
}

/// The producer's host may have been Windows, whatever ours is.
fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || matches!(path.get(1..3), Some(":\\" | ":/"))
}
