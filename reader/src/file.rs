//! Loads an ELF file's debug sections, decompressed and relocated.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use gimli::{RunTimeEndian, SectionId};
use object::read::elf::FileHeader;
use object::{CompressedFileRange, CompressionFormat, Object, ObjectKind, ObjectSection, elf};

use crate::error::{Damage, Error, ErrorKind};
use crate::layout::Layout;
use crate::relocate::Relocator;

pub type Slice<'a> = gimli::EndianSlice<'a, RunTimeEndian>;

/// The sections that lookups and lint rules read.
const WANTED: [SectionId; 12] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

enum Contents {
    InFile(Range<usize>),
    Copied(Vec<u8>),
}

/// An ELF executable, library or relocatable file that has DWARF.
pub struct DebugFile {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    sections: HashMap<SectionId, Contents>,
    pub(crate) endian: RunTimeEndian,
    pub(crate) machine: elf::Machine,
    pub(crate) layout: Layout,
    /// The first relocation that could not be applied.
    pub(crate) unapplied: Option<Damage>,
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
        Self::load(Box::new(map(path.as_ref())?))
    }

    /// Reads a file that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::load(Box::new(bytes))
    }

    fn load(bytes: Box<dyn AsRef<[u8]> + Send + Sync>) -> Result<Self, Error> {
        let data = (*bytes).as_ref();
        let (elf, machine, endian) = parse(data)?;
        let layout = Layout::new(&elf);
        let (sections, unapplied) = load_sections(&elf, data, machine, &layout)?;
        if !sections.contains_key(&SectionId::DebugInfo) {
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
            unapplied,
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    pub(crate) fn section(&self, id: SectionId) -> Slice<'_> {
        let data = match self.sections.get(&id) {
            Some(Contents::InFile(range)) => &self.bytes()[range.clone()],
            Some(Contents::Copied(data)) => data,
            None => &[][..],
        };
        Slice::new(data, self.endian)
    }
}

pub fn map(path: &Path) -> Result<impl AsRef<[u8]> + use<>, Error> {
    map_file(path).map_err(|error| Error::new(ErrorKind::Io, error.to_string()))
}

#[allow(unsafe_code)]
fn map_file(path: &Path) -> std::io::Result<memmap2::Mmap> {
    // Asked before opening, which would wait for ever on a pipe with no writer.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("not a regular file"));
    }
    // SAFETY: the map is only read, and `open` tells callers not to rewrite the file.
    unsafe { memmap2::Mmap::map(&std::fs::File::open(path)?) }
}

pub(crate) fn parse(data: &[u8]) -> Result<(object::File<'_>, elf::Machine, RunTimeEndian), Error> {
    if !data.starts_with(&elf::ELFMAG) {
        let message = "not an ELF file (unpack an archive or a compressed module first)";
        return Err(Error::new(ErrorKind::NotElf, message));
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

pub(crate) fn section_id(section: &object::Section<'_, '_>) -> Option<SectionId> {
    let name = section.name().ok()?;
    let stem = name.strip_prefix(".z").or(name.strip_prefix('.'))?;
    WANTED.into_iter().find(|id| id.name()[1..] == *stem)
}

fn load_sections(
    elf: &object::File<'_>,
    data: &[u8],
    machine: elf::Machine,
    layout: &Layout,
) -> Result<(HashMap<SectionId, Contents>, Option<Damage>), Error> {
    let mut sections: HashMap<SectionId, Contents> = HashMap::new();
    let mut pieces = Vec::new();
    // A linked file may keep its relocations, as amd64 vmlinux does, but they are applied.
    let relocate = elf.kind() == ObjectKind::Relocatable;
    for section in elf.sections() {
        let Some(id) = section_id(&section) else {
            continue;
        };
        let damaged = |cause: String| Error::damaged_elf(format!("{}: {cause}", id.name()));
        let (stored, bytes) = read_section(&section, data).map_err(damaged)?;
        if bytes.is_empty() {
            continue;
        }
        if stored.format == CompressionFormat::None && !relocate && !sections.contains_key(&id) {
            let start = stored.offset as usize;
            sections.insert(id, Contents::InFile(start..start + bytes.len()));
            continue;
        }
        // COMDAT groups repeat a name. Join them as the linker would.
        let mut joined = match sections.remove(&id) {
            Some(Contents::InFile(range)) => data[range].to_vec(),
            Some(Contents::Copied(joined)) => joined,
            None => Vec::new(),
        };
        let start = joined.len();
        if start == 0 {
            joined = bytes.into_owned();
        } else {
            joined.extend_from_slice(&bytes);
        }
        if relocate {
            pieces.push((section, id, start..joined.len()));
        }
        sections.insert(id, Contents::Copied(joined));
    }

    let debug_starts: HashMap<_, _> = pieces
        .iter()
        .map(|(section, _, range)| (section.index(), range.start as u64))
        .collect();
    let relocator = Relocator {
        elf,
        machine,
        start: &|index| {
            layout
                .section(index)
                .map(|section| section.address)
                .or_else(|| debug_starts.get(&index).copied())
        },
    };
    let mut unapplied = None;
    for (section, id, range) in pieces {
        if let Some(Contents::Copied(joined)) = sections.get_mut(&id)
            && let Some((offset, message)) =
                relocator.apply(&section, &mut joined[range.clone()], |_, _, _| {})
        {
            unapplied.get_or_insert(Damage {
                section: id,
                offset: range.start.saturating_add(offset),
                message,
                cause: None,
            });
        }
    }
    Ok((sections, unapplied))
}

/// Where a section is stored, and its contents once decompressed.
pub(crate) fn read_section<'d>(
    section: &object::Section<'d, '_>,
    data: &'d [u8],
) -> Result<(CompressedFileRange, Cow<'d, [u8]>), String> {
    // zstd's decoder fills all the memory that a damaged header claims before it notices.
    const ALWAYS_ALLOWED: u64 = 64 << 20;
    const DEFLATES_BEST_RATIO: u64 = 1032;
    let stored = section.compressed_file_range().map_err(|e| e.to_string())?;
    let limit = ALWAYS_ALLOWED.max(stored.compressed_size.saturating_mul(DEFLATES_BEST_RATIO));
    let size = stored.uncompressed_size;
    if size > limit {
        return Err(format!(
            "it claims {size} bytes when decompressed, past the limit of {limit}"
        ));
    }
    let bytes = stored.data(data).and_then(|data| data.decompress());
    Ok((stored, bytes.map_err(|e| e.to_string())?))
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
