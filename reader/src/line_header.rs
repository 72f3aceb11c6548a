//! A line table's header: its slots and its file names (DWARF 5 §6.2.4).

use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DebugLineOffset, SectionId};

use crate::error::Damage;
use crate::file::Slice;
use crate::unit::Unit;

pub struct LineHeader<'a> {
    pub raw: gimli::LineProgramHeader<Slice<'a>>,
    /// GNU as for IA-64 declares one operation, and adds the slot to the bundle's address.
    pub slot_in_address: bool,
    paths: Vec<OnceLock<Option<Arc<str>>>>,
}

impl<'a> LineHeader<'a> {
    pub const IA64_BUNDLE_SIZE: u64 = 16;

    pub(crate) fn parse(unit: &Unit<'a>, offset: DebugLineOffset) -> Result<Self, Damage> {
        let (size, directory, name) = (unit.raw.address_size(), unit.raw.comp_dir, unit.raw.name);
        let program = unit.dwarf.debug_line.program(offset, size, directory, name);
        let program = program.map_err(|error| {
            Damage::new(
                SectionId::DebugLine,
                offset.0,
                "the line table's header",
                error,
            )
        })?;
        let raw = program.header().clone();
        Ok(Self {
            slot_in_address: unit.file.machine == object::elf::EM_IA_64
                && raw.maximum_operations_per_instruction() == 1,
            // Before DWARF 5 the files count from 1.
            paths: vec![OnceLock::new(); raw.file_names().len() + 1],
            raw,
        })
    }

    pub fn max_ops(&self) -> u8 {
        self.raw.maximum_operations_per_instruction()
    }

    pub(crate) fn path(&self, unit: &Unit<'a>, index: u64) -> Option<Arc<str>> {
        let build = || {
            let text = |value: AttributeValue<Slice<'a>>| {
                Some(
                    unit.dwarf
                        .attr_string(&unit.raw, value)
                        .ok()?
                        .to_string_lossy(),
                )
            };
            // Before DWARF 5, file 0 means no file (§2.14 there).
            let file = self.raw.file(index);
            let file = file.filter(|_| index != 0 || self.raw.version() >= 5)?;
            let directory = file.directory(&self.raw).and_then(text);
            let comp_dir = unit.raw.comp_dir.map(|dir| dir.to_string_lossy());
            let comp_dir = comp_dir.or_else(|| self.raw.directory(0).and_then(text));
            let (comp_dir, directory) =
                (comp_dir.unwrap_or_default(), directory.unwrap_or_default());
            Some(shown_path(&comp_dir, &directory, &text(file.path_name())?).into())
        };
        let path = self.paths.get(usize::try_from(index).ok()?)?;
        path.get_or_init(build).clone()
    }
}

/// The producer's host may have been Windows, whatever ours is.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// A file's path, relative to the compilation directory if it lies under it.
fn shown_path(comp_dir: &str, directory: &str, name: &str) -> String {
    let is_absolute = name.starts_with(SEPARATORS) || matches!(name.get(1..3), Some(":\\" | ":/"));
    let path = if is_absolute || directory.is_empty() || directory == comp_dir {
        name.to_owned()
    } else {
        format!("{}/{name}", directory.trim_end_matches(SEPARATORS))
    };
    let under = path
        .strip_prefix(comp_dir.trim_end_matches(SEPARATORS))
        .and_then(|rest| rest.strip_prefix(SEPARATORS))
        .filter(|_| !comp_dir.is_empty());
    under.unwrap_or(&path).trim_start_matches("./").to_owned()
}

#[cfg(test)]
mod tests {
    use super::shown_path;

    #[test]
    fn paths_under_the_compilation_directory_are_relative() {
        for (comp_dir, directory, name, expected) in [
            ("/src", "/src", "a.c", "a.c"),
            ("/src/", "/src/lib/", "a.c", "lib/a.c"),
            ("/src", "./include", "a.h", "include/a.h"),
            ("/src", "../include", "a.h", "../include/a.h"),
            ("/src", "/src2", "a.c", "/src2/a.c"),
            ("/src", "lib", "/src/a.c", "a.c"),
            ("/src", "lib", "/usr/a.h", "/usr/a.h"),
            ("./malloc", "./malloc", "a.c", "a.c"),
            ("", "/usr", "a.h", "/usr/a.h"),
            ("C:\\src", "lib", "C:\\src\\a.c", "a.c"),
        ] {
            assert_eq!(shown_path(comp_dir, directory, name), expected);
        }
    }
}
