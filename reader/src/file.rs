//! Opens an ELF file that has DWARF, or that leads to one.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gimli::{RunTimeEndian, SectionId};
use object::read::elf::FileHeader;
use object::{Object, ObjectSection, elf};

use crate::bytes::Bytes;
use crate::error::{Error, ErrorKind};
use crate::input::Input;
use crate::layout::{Layout, Section};
use crate::search::{self, Unread};
use crate::sections::Sections;
use crate::supplementary::{BadLink, Link};
use crate::{separate, split};

pub type Slice<'a> = gimli::EndianSlice<'a, RunTimeEndian>;

/// Where to look for the files that hold the rest of a file's DWARF.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The roots of trees of separate debug files, in the order of search. By default, `/usr/lib/debug`.
    pub debug_directories: Vec<PathBuf>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        let debug_directories = vec!["/usr/lib/debug".into()];
        Self { debug_directories }
    }
}

/// An ELF executable, library or relocatable file that has DWARF.
pub struct DebugFile {
    bytes: Bytes,
    pub(crate) sections: Sections,
    pub(crate) endian: RunTimeEndian,
    pub(crate) machine: elf::Machine,
    pub(crate) layout: Layout,
    /// The file that holds the bytes. None if they were given, and then no other file is read.
    pub(crate) path: Option<PathBuf>,
    pub(crate) debug_directories: Vec<PathBuf>,
    /// The file that was asked for, where this one is its debug file.
    pub(crate) stripped: Option<Box<DebugFile>>,
    pub(crate) link: Option<Result<Link, BadLink>>,
    /// What `link` names.
    pub(crate) supplementary: Option<Result<Box<DebugFile>, Unread>>,
    pub(crate) split_files: split::Store,
    /// Why there is no DWARF, in a file that was opened for its symbols alone.
    pub(crate) missing_dwarf: Option<Error>,
    pub(crate) mini_debug_info: OnceLock<Option<Result<Box<DebugFile>, Error>>>,
    pub(crate) module_name: OnceLock<Option<String>>,
}

impl std::fmt::Debug for DebugFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DebugFile").finish_non_exhaustive()
    }
}

impl DebugFile {
    /// Maps the file into memory, with the debug, supplementary and split files that it leads to.
    /// None of them may be rewritten in place while this value lives.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// The same, with options. The file may be compressed, and `lib.a(x.o)` names an archive's member.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        Input::one(path.as_ref())?.open(options)
    }

    /// Reads a file that is already in memory. Files that it names are not looked for.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::load(Bytes::from(bytes).unpacked()?, None)?.with_companions(&[])
    }

    /// The separate debug file that is read in place of a stripped one. None for a file that has
    /// its own DWARF.
    pub fn dwarf_path(&self) -> Option<&Path> {
        self.stripped.as_ref().and(self.path.as_deref())
    }

    /// One file alone, which need not have DWARF.
    pub(crate) fn load(bytes: Bytes, path: Option<&Path>) -> Result<Self, Error> {
        let data = bytes.as_ref();
        let (elf, machine, endian) = parse(data)?;
        let layout = Layout::new(&elf);
        let sections = Sections::load(&elf, data, machine, &layout)?;
        Ok(Self {
            link: Link::read(&elf, data, endian),
            bytes,
            sections,
            endian,
            machine,
            layout,
            path: path.map(Into::into),
            debug_directories: Vec::new(),
            stripped: None,
            supplementary: None,
            split_files: split::Store::default(),
            missing_dwarf: None,
            mini_debug_info: OnceLock::new(),
            module_name: OnceLock::new(),
        })
    }

    /// This file or its debug file, with any supplementary file. Split files are opened later.
    pub(crate) fn with_companions(self, debug_directories: &[PathBuf]) -> Result<Self, Error> {
        let mut file = self;
        if !file.has_dwarf() {
            let separate = separate::find(&file, debug_directories)?;
            if separate.layout.is_relocatable {
                file.place_like(&separate.layout);
            }
            file = Self {
                stripped: Some(Box::new(file)),
                ..*separate
            };
        }
        file.debug_directories = debug_directories.to_vec();
        if let Some(Ok(link)) = &file.link {
            file.supplementary = link.follow(&file);
        }
        Ok(file)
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

    /// Empty if there is none.
    pub(crate) fn build_id(&self) -> &[u8] {
        let id = object::File::parse(self.bytes()).and_then(|elf| elf.build_id());
        id.ok().flatten().unwrap_or_default()
    }

    /// The directories that it and its stripped file lie in.
    pub(crate) fn directories(&self) -> Vec<PathBuf> {
        let files = [self].into_iter().chain(self.stripped.as_deref());
        (files.flat_map(|file| search::directories_of(file.path.as_deref()))).collect()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    pub(crate) fn section(&self, id: SectionId, is_dwo: bool) -> Slice<'_> {
        Slice::new(self.sections.get(self.bytes(), id, is_dwo), self.endian)
    }
}

pub(crate) fn parse(data: &[u8]) -> Result<(object::File<'_>, elf::Machine, RunTimeEndian), Error> {
    if !data.starts_with(&elf::ELFMAG) {
        return Err(Error::new(ErrorKind::NotElf, "not an ELF file"));
    }
    let elf = object::File::parse(data).map_err(Error::damaged_elf)?;
    let machine = match &elf {
        object::File::Elf32(file) => file.elf_header().e_machine(file.endian()),
        object::File::Elf64(file) => file.elf_header().e_machine(file.endian()),
        _ => elf::EM_NONE,
    };
    let endian = match elf.endianness() {
        object::Endianness::Little => RunTimeEndian::Little,
        object::Endianness::Big => RunTimeEndian::Big,
    };
    Ok((elf, machine, endian))
}

pub(crate) fn no_dwarf(elf: &object::File<'_>) -> Error {
    let is_for_lto =
        |name: &str| name.starts_with(".gnu.debuglto_") || name.starts_with(".gnu.lto_");
    let advice = if let Ok(Some((name, _))) = elf.gnu_debuglink() {
        let name = String::from_utf8_lossy(name);
        format!("its debug link names `{name}`, so give that file instead")
    } else if elf.sections().any(|it| it.name().is_ok_and(is_for_lto)) {
        "it is an object for link-time optimisation, so give the linked file instead".to_owned()
    } else {
        "it was stripped, or built without -g".to_owned()
    };
    let message = format!("no DWARF: the file has no .debug_info; {advice}");
    Error::new(ErrorKind::NoDwarf, message)
}
