//! Opens an ELF file that has DWARF.

use std::path::{Path, PathBuf};

use gimli::{RunTimeEndian, SectionId};
use object::read::elf::FileHeader;
use object::{Object, ObjectSection, elf};

use crate::bytes::Bytes;
use crate::error::{Error, ErrorKind};
use crate::input::Input;
use crate::layout::Layout;
use crate::sections::Sections;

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
    /// The file that holds DIEs and strings which this one shares with others (§7.3.6).
    pub(crate) supplementary: Option<String>,
}

impl std::fmt::Debug for DebugFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DebugFile").finish_non_exhaustive()
    }
}

impl DebugFile {
    /// Maps the file into memory. It must not be rewritten in place while this value lives.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// The same, with options. The file may be compressed, and `lib.a(x.o)` names an archive's member.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        Input::one(path.as_ref())?.open(options)
    }

    /// Reads a file that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::load(Bytes::from(bytes).unpacked()?)
    }

    pub(crate) fn load(bytes: Bytes) -> Result<Self, Error> {
        let data = bytes.as_ref();
        let (elf, machine, endian) = parse(data)?;
        let layout = Layout::new(&elf);
        let sections = Sections::load(&elf, data, machine, &layout)?;
        if sections.get(data, SectionId::DebugInfo, false).is_empty() {
            return Err(no_dwarf(&elf));
        }
        let supplementary = supplementary_name(&elf);
        Ok(Self {
            supplementary,
            bytes,
            sections,
            endian,
            machine,
            layout,
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    pub(crate) fn section(&self, id: SectionId) -> Slice<'_> {
        Slice::new(self.sections.get(self.bytes(), id, false), self.endian)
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

fn supplementary_name(elf: &object::File<'_>) -> Option<String> {
    // dwz's section starts with the name. DWARF 5's has a version and a flag before it.
    let contents = |name: &str| elf.section_by_name(name)?.data().ok();
    let text = contents(".gnu_debugaltlink").or_else(|| contents(".debug_sup")?.get(3..))?;
    let name = std::ffi::CStr::from_bytes_until_nul(text).ok()?;
    (!name.is_empty()).then(|| name.to_string_lossy().into_owned())
}

pub(crate) fn no_dwarf(elf: &object::File<'_>) -> Error {
    let advice = if let Ok(Some((name, _))) = elf.gnu_debuglink() {
        let name = String::from_utf8_lossy(name);
        format!("its debug link names `{name}`, so give that file instead")
    } else if elf.section_by_name(".debug_info.dwo").is_some() {
        "this is a split DWARF file, which is not read".to_owned()
    } else {
        "it was stripped, or built without -g".to_owned()
    };
    let message = format!("no DWARF: the file has no .debug_info; {advice}");
    Error::new(ErrorKind::NoDwarf, message)
}
