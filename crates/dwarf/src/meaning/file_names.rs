//! A unit's line table header, and what it says of slots and source files (§6.2.4).

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::SectionId;

use super::unit::{LineFiles, Unit, Version};
use crate::damage::Damage;
use crate::tables::line_header::{LineHeader, PathEntry};
use crate::tables::line_program::{LineOpcode, LineProgram};

/// The size of an IA-64 bundle, whose three slots GNU as gives the addresses 0 to 2 within it.
pub const IA64_BUNDLE_SIZE: u64 = 16;

/// The number of operations in an IA-64 bundle.
pub const IA64_SLOTS: u8 = 3;

/// The producer's host may have been Windows, whatever ours is.
const SEPARATORS: [char; 2] = ['/', '\\'];

impl<'a> Unit<'a> {
    /// The unit whose `DW_AT_stmt_list` and strings hold for this one (§3.1.3).
    fn line_owner(&self) -> &Self {
        self.skeleton().unwrap_or(self)
    }

    fn line_files(&self) -> Result<Option<&LineFiles<'a>>, &Damage> {
        let owner = self.line_owner();
        let read = |start: usize| {
            let header = LineHeader::read(
                owner.section(SectionId::DebugLine),
                start,
                owner.address_size(),
                owner.extensions(),
            );
            let header = header.and_then(LineHeader::check).map_err(|cause| {
                Damage::new(
                    SectionId::DebugLine,
                    start,
                    "the line table's header",
                    cause,
                )
            })?;
            Ok(Box::new(LineFiles {
                paths: vec![OnceLock::new(); header.files.len()],
                defined: OnceLock::new(),
                header,
            }))
        };
        let files = owner
            .line_files
            .get_or_init(|| owner.stmt_list.map(read).transpose());
        files.as_ref().map(Option::as_deref)
    }

    /// The header of its line table. A split compilation unit has its skeleton's, or else none.
    pub fn line_header(&self) -> Result<Option<&LineHeader<'a>>, Damage> {
        Ok(self
            .line_files()
            .map_err(Damage::clone)?
            .map(|files| &files.header))
    }

    /// Type, partial and split units borrow another unit's line table for its file names.
    pub fn owns_line_table(&self) -> bool {
        let root = self.root().entry();
        !self.header.is_type_unit()
            && !self.is_split()
            && root.is_some_and(|root| root.tag() != gimli::DW_TAG_partial_unit)
    }

    /// A bundle's slots, unless the line table is damaged. With no table, masks may name any slot.
    pub fn max_ops(&self) -> Option<u8> {
        Some(match self.line_files().ok()? {
            Some(files) => files.header.maximum_operations_per_instruction,
            None if self.has_op_masks() => u8::MAX,
            None => 1,
        })
    }

    /// Whether it has op masks, or a line table with several slots to a bundle.
    pub fn is_vliw(&self) -> bool {
        self.has_op_masks() || self.max_ops() > Some(1)
    }

    /// Whether view masks are in force, which they cannot be in a bundle or without addresses.
    pub fn has_view_masks(&self) -> bool {
        self.view_version == Version::One && self.max_ops() == Some(1) && self.has_addresses()
    }

    /// GNU as for IA-64 declares one operation, and adds the slot to the bundle's address.
    pub fn has_slot_in_address(&self) -> bool {
        self.program().is_ia64()
            && self
                .line_files()
                .ok()
                .flatten()
                .is_some_and(|files| files.header.maximum_operations_per_instruction == 1)
    }

    /// The indexes that rows and DIEs may use for files, with those of `DW_LNE_define_file`.
    pub fn file_indexes(&self) -> Option<Range<u64>> {
        let files = self.line_files().ok()??;
        let listed = files.header.file_indexes();
        Some(listed.start..listed.end + files.defined().len() as u64)
    }

    /// The name of a file as the line table has it, without its directory.
    pub fn file_name(&self, index: u64) -> Option<&'a [u8]> {
        self.line_owner()
            .string(self.line_files().ok()??.file(index)?.path?)
    }

    /// The path of a directory of the line table. Before DWARF 5, 0 is the compilation directory.
    pub fn directory(&self, index: u64) -> Option<&'a [u8]> {
        let (owner, header) = (self.line_owner(), &self.line_files().ok()??.header);
        if index < header.first_index() {
            return owner.comp_dir;
        }
        owner.string(header.directory(index)?.path?)
    }

    /// The path of a file, relative to the compilation directory if it lies under that.
    pub fn path(&self, index: u64) -> Option<Arc<str>> {
        let files = self.line_files().ok()??;
        let build = || {
            let text = |bytes: Option<&'a [u8]>| String::from_utf8_lossy(bytes.unwrap_or_default());
            let directory = self.directory(files.file(index)?.directory_index.unwrap_or(0));
            let comp_dir = self.line_owner().comp_dir.or_else(|| self.directory(0));
            let name = String::from_utf8_lossy(self.file_name(index)?);
            Some(shown_path(&text(comp_dir), &text(directory), &name).into())
        };
        match files.paths.get(files.header.position(index)?) {
            Some(cached) => cached.get_or_init(build).clone(),
            None => build(),
        }
    }

    /// One of this unit's paths, in a form on which units with different compilation directories agree.
    pub fn whole_path(&self, file: &str) -> PathBuf {
        let directory = String::from_utf8_lossy(self.comp_dir.unwrap_or_default());
        let mut whole = PathBuf::new();
        for component in Path::new(&*directory).join(file).components() {
            if component != Component::ParentDir || !whole.pop() {
                whole.push(component);
            }
        }
        whole
    }
}

impl<'a> LineFiles<'a> {
    fn file(&self, index: u64) -> Option<PathEntry<'a>> {
        match index.checked_sub(self.header.file_indexes().end) {
            Some(position) => self.defined().get(usize::try_from(position).ok()?).cloned(),
            None => self.header.file(index),
        }
    }

    /// The files that opcodes add to the header's. DWARF 5 has dropped that opcode.
    fn defined(&self) -> &[PathEntry<'a>] {
        self.defined.get_or_init(|| {
            let (mut program, mut files) = (LineProgram::new(&self.header), Vec::new());
            while self.header.encoding.version < 5
                && let Ok(Some(executed)) = program.step()
            {
                if executed.opcode == LineOpcode::Extended(gimli::DW_LNE_define_file) {
                    files.extend(program.extended.defined_file.take());
                }
            }
            files
        })
    }
}

/// A file's path, relative to the compilation directory if it lies under it.
fn shown_path(comp_dir: &str, directory: &str, name: &str) -> String {
    let is_absolute = name.starts_with(SEPARATORS) || matches!(name.get(1..3), Some(":\\" | ":/"));
    let path = if is_absolute || directory.is_empty() || directory == comp_dir {
        name.to_owned()
    } else {
        format!("{}/{name}", directory.trim_end_matches(SEPARATORS))
    };
    let under = if comp_dir.is_empty() {
        None
    } else {
        path.strip_prefix(comp_dir.trim_end_matches(SEPARATORS))
            .and_then(|rest| rest.strip_prefix(SEPARATORS))
    };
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
