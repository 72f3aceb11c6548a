//! Finds the bytes that a unit's section offsets refer to, which may be in another file (§7.3).

use std::sync::Arc;

use gimli::SectionId;
use opdwarf_codes::Extensions;

use crate::container::DebugFile;
use crate::cursor::Slice;
use crate::tables::package_index::PackageRow;

/// An offset in a section of some file, as a message shows it.
pub struct SectionPlace<'a> {
    /// The split or supplementary file that has the section. None for the file that was opened.
    pub companion: Option<&'a std::path::Path>,
    /// The section's name, with any `.dwo`.
    pub section: &'static str,
    /// The offset from the start of the whole section, even in a package.
    pub offset: usize,
}

/// Which kind of file or section a unit lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Role {
    /// In the ordinary sections of the file that was opened.
    Ordinary,
    /// In `.dwo` sections (§7.3.2).
    Split,
    /// In a supplementary file, reached from another (§7.3.6).
    Supplementary,
}

/// The files and contributions from which a unit takes its sections.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub role: Role,
    /// The file that holds the units.
    pub file: &'a DebugFile,
    /// The file that was opened, which has the code.
    pub program: &'a DebugFile,
    /// A unit's contributions to a package.
    pub row: Option<Arc<PackageRow>>,
    /// Whether the unit is a split unit whose skeleton has been found.
    pub is_paired: bool,
    /// What proposals declare, if any are given.
    pub extensions: Option<Arc<Extensions>>,
}

impl<'a> Source<'a> {
    pub fn new(
        role: Role,
        file: &'a DebugFile,
        program: &'a DebugFile,
        extensions: Option<&Arc<Extensions>>,
    ) -> Self {
        Self {
            role,
            file,
            program,
            row: None,
            is_paired: false,
            extensions: extensions.cloned(),
        }
    }

    /// Whether a split unit uses its skeleton's section of this kind. What needs relocation stays with
    /// the skeleton, and in GNU's split DWARF 4 that includes range lists.
    fn is_skeletons(&self, id: SectionId) -> bool {
        self.role == Role::Split && matches!(id, SectionId::DebugAddr | SectionId::DebugRanges)
    }

    #[inline]
    pub fn section(&self, id: SectionId) -> Slice<'a> {
        if self.is_paired && self.is_skeletons(id) {
            return self.program.section(id, false);
        }
        let is_index = matches!(id, SectionId::DebugCuIndex | SectionId::DebugTuIndex);
        let whole = self.file.section(id, self.role == Role::Split && !is_index);
        let part = self.row.as_ref().and_then(|row| row.contribution(id));
        part.map_or(whole, |part| whole.range(part))
    }

    pub fn place(&self, id: SectionId, offset: usize) -> SectionPlace<'a> {
        let is_in_program = self.is_skeletons(id) || std::ptr::eq(self.file, self.program);
        let dwo_name = if self.role == Role::Split {
            id.dwo_name()
        } else {
            None
        };
        let part = self.row.as_ref().and_then(|row| row.contribution(id));
        SectionPlace {
            companion: if is_in_program {
                None
            } else {
                self.file.path.as_deref()
            },
            section: dwo_name.unwrap_or(id.name()),
            offset: offset.saturating_add(part.map_or(0, |part| part.start)),
        }
    }
}
