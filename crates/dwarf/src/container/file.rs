//! One file with its debug sections, and the companion files that have been found for it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::{RunTimeEndian, SectionId};
use opdwarf_codes::MachineDescription;

use super::any_format::{self, AnyFile};
use super::bytes::Bytes;
use super::compressed::Compression;
use super::description::Description;
use super::error::Error;
use super::format::{Architecture, FileHeader, Linkage, SymbolKind};
use super::layout::{Layout, Section};
use super::options::OpenOptions;
use super::sections::Sections;
use super::supplementary_link::{BadLink, SupplementaryLink};
use super::unread::Unread;
use crate::cursor::Slice;

/// A companion file, or the places where it was not found.
pub(crate) type Opened = Result<Box<DebugFile>, Unread>;

/// The split files that have been opened for one file.
#[derive(Default)]
pub(crate) struct SplitStore {
    pub package: OnceLock<Option<Opened>>,
    /// The `.dwo` files, each at the index of the first skeleton unit that names it.
    pub dwos: OnceLock<Vec<OnceLock<Opened>>>,
}

/// An executable, library or relocatable file that has DWARF.
pub struct DebugFile {
    pub(super) bytes: Bytes,
    /// The tables of a file that is not ELF.
    pub(super) description: Option<Description>,
    pub(crate) sections: Sections,
    pub(crate) endian: RunTimeEndian,
    pub(super) header: FileHeader,
    pub(super) machine: Option<Arc<MachineDescription>>,
    pub(crate) layout: Layout,
    /// The file that holds the bytes. None if they were given, and then no other file is read.
    pub(crate) path: Option<PathBuf>,
    pub(crate) options: OpenOptions,
    /// The file that was asked for, where this one is its debug file.
    pub(crate) stripped: Option<Box<DebugFile>>,
    pub(crate) link: Option<Result<SupplementaryLink, BadLink>>,
    /// The supplementary file that `link` names, or where it was looked for.
    pub(crate) supplementary: Option<Result<Box<DebugFile>, Unread>>,
    pub(crate) split_files: SplitStore,
    /// Why there is no DWARF, in a file that was opened for its symbols or call frame information.
    pub(crate) missing_dwarf: Option<Error>,
    pub(crate) mini_debug_info: OnceLock<Option<Result<Box<DebugFile>, Error>>>,
    pub(crate) module_name: OnceLock<Option<String>>,
    /// The offsets of the units in `.debug_info` and `.debug_types`, and then in their `.dwo` sections.
    pub(crate) unit_starts: [[OnceLock<Vec<usize>>; 2]; 2],
}

impl std::fmt::Debug for DebugFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DebugFile").finish_non_exhaustive()
    }
}

impl DebugFile {
    /// The separate debug file that is read in place of a stripped one. None for a file that has
    /// its own DWARF.
    pub fn dwarf_path(&self) -> Option<&Path> {
        self.stripped.as_ref().and(self.path.as_deref())
    }

    /// Why there is no DWARF, in a file that was opened for its symbols or call frame information.
    pub fn missing_dwarf(&self) -> Option<&Error> {
        self.missing_dwarf.as_ref()
    }

    /// The ELF file in `.gnu_debugdata`, which has the symbols that `.dynsym` lacks (gdb's manual,
    /// "MiniDebugInfo").
    pub(crate) fn mini_debug_info(&self) -> Option<Result<&Self, &Error>> {
        let read = || {
            let packed = self.named_section(".gnu_debugdata")?;
            let load = || {
                Self::load(
                    Bytes::from(Compression::Xz.unpack(packed)?),
                    None,
                    &self.options,
                )
            };
            (!packed.is_empty()).then(|| load().map(Box::new))
        };
        let found = self.mini_debug_info.get_or_init(read);
        found.as_ref().map(Result::as_deref)
    }

    /// Reads one file without its companions. It need not have DWARF.
    pub(crate) fn load(
        bytes: Bytes,
        path: Option<&Path>,
        options: &OpenOptions,
    ) -> Result<Self, Error> {
        let description = any_format::describe(bytes.as_ref())?;
        let format = AnyFile::new(bytes.as_ref(), description.as_ref())?;
        let (header, machine) = (format.header(), options.machine.as_deref());
        Error::check_machine(machine, header.container, header.machine_number)?;
        let format = format.for_machine(machine);
        let layout = format.layout(format.has_debug_relocations());
        Ok(Self {
            sections: format.debug_sections(&layout)?,
            link: format.elf().and_then(SupplementaryLink::read),
            endian: format.endian(),
            header,
            machine: options.machine.clone(),
            bytes,
            description,
            layout,
            path: path.map(Into::into),
            options: OpenOptions::default(),
            stripped: None,
            supplementary: None,
            split_files: SplitStore::default(),
            missing_dwarf: None,
            mini_debug_info: OnceLock::new(),
            module_name: OnceLock::new(),
            unit_starts: Default::default(),
        })
    }

    /// The file as its format's module reads it.
    pub(super) fn format(&self) -> AnyFile<'_> {
        AnyFile::new(self.bytes(), self.description.as_ref())
            .expect("`load` has parsed the same bytes")
            .for_machine(self.machine())
    }

    /// The description of its machine that the file was opened with.
    pub fn machine(&self) -> Option<&MachineDescription> {
        self.machine.as_deref()
    }

    pub(crate) fn has_dwarf(&self) -> bool {
        let has = |id| !self.section(id, false).is_empty();
        self.has_units(false)
            || self.has_units(true)
            || has(SectionId::DebugCuIndex)
            // Files may have only strings or macros in common.
            || ((has(SectionId::DebugStr) || has(SectionId::DebugMacro)) && self.is_supplementary())
    }

    pub(crate) fn has_units(&self, is_dwo: bool) -> bool {
        let has = |id| !self.section(id, is_dwo).is_empty();
        has(SectionId::DebugInfo) || has(SectionId::DebugTypes)
    }

    pub(crate) fn is_supplementary(&self) -> bool {
        match &self.link {
            Some(link) => link.as_ref().is_ok_and(|link| link.name.is_none()),
            // dwz's older form has no mark, but of a program it has only a build id.
            None => {
                let is_id = |section: &Section| section.name == ".note.gnu.build-id";
                self.layout.sections().iter().all(is_id) && !self.build_id().is_empty()
            }
        }
    }

    /// The contents of the GNU build id note, or a Mach-O file's UUID. Empty if there is none.
    pub fn build_id(&self) -> &[u8] {
        self.format().build_id().unwrap_or_default()
    }

    /// The addresses of the file's loaded sections.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The file that was asked for, where this one is its separate debug file.
    pub fn stripped(&self) -> Option<&Self> {
        self.stripped.as_deref()
    }

    /// The options that the file was opened with.
    pub fn options(&self) -> &OpenOptions {
        &self.options
    }

    /// The path that the file was read from. None if its bytes were given.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether the file is relocatable, as an object or a kernel module is.
    pub fn is_object(&self) -> bool {
        self.header.linkage == Linkage::Relocatable
    }

    pub(crate) fn is_ia64(&self) -> bool {
        self.header.architecture == Architecture::Ia64
    }

    /// The contents of the first section of this name, as they are stored.
    pub fn named_section(&self, name: &str) -> Option<&[u8]> {
        let format = self.format();
        format.contents(format.section_named(name)?.index).ok()
    }

    /// The contents of the first section of this name, decompressed and relocated. The error says why
    /// that failed, as a clause for the caller's own message.
    pub fn relocated_section(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let format = self.format();
        let Some(header) = format.section_named(name) else {
            return Ok(None);
        };
        format.relocated(header.index, &self.layout).map(Some)
    }

    /// How many sections have this name. An object may have several, which a linker joins.
    pub fn count_sections(&self, name: &str) -> usize {
        let format = self.format();
        format
            .sections()
            .filter(|section| section.name == name.as_bytes())
            .count()
    }

    /// The file's architecture, address size, byte order and linkage.
    #[inline]
    pub fn header(&self) -> &FileHeader {
        &self.header
    }

    /// Whether the symbol table names any static function. `ld --discard-all` removes them all.
    pub fn has_static_function_symbols(&self) -> bool {
        // A linker makes hidden symbols local, and keeps them in any case.
        self.format().symbols().any(|symbol| {
            symbol.is_local && symbol.kind == SymbolKind::Function && symbol.has_default_visibility
        })
    }

    /// Whether GNU gold linked the file.
    pub fn is_linked_by_gold(&self) -> bool {
        self.named_section(".note.gnu.gold-version").is_some()
    }

    /// The debug sections that a linked file has more than one of, each with their count.
    pub(crate) fn repeated_sections(&self, is_dwo: bool) -> Vec<(SectionId, usize)> {
        if self.is_object() {
            return Vec::new();
        }
        let format = self.format();
        let keys = format.debug_section_keys().into_iter();
        let mut keys: Vec<_> = keys.filter(|key| key.1 == is_dwo).collect();
        keys.sort_unstable();
        let runs = keys.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
        runs.map(|run| (run[0].0, run.len())).collect()
    }

    pub(crate) fn undefined_symbol(&self, field: &[u8]) -> Option<&str> {
        self.sections.undefined_symbol(self.bytes(), field)
    }

    /// All the file's bytes, decompressed if the file as a whole is compressed.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// See [`Bytes::peek`].
    pub(crate) fn peek<const N: usize>(&self, part: &[u8]) -> Option<[u8; N]> {
        self.bytes.peek(part)
    }

    #[inline]
    pub(crate) fn section(&self, id: SectionId, is_dwo: bool) -> Slice<'_> {
        Slice::new(self.sections.get(self.bytes(), id, is_dwo), self.endian)
    }
}
