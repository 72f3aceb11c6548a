//! A file as it is stored, for programs that reproduce or audit it. [`RawFile`] has every debug
//! section, known or not. In an object, each address stays an offset from the section or symbol that
//! its relocation names.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use gimli::RunTimeEndian;
use object::{Object, ObjectSection, SectionIndex, elf};

pub use super::listing::{Home, Relocated, Relocation, Relocations};
pub use super::names::StoredNames;
use super::parse::no_dwarf;
use super::relocate::Linker;
pub use super::relocate::{Effect, Width};
pub use super::stored::{ElfHeader, ElfSection, ElfSegment, ElfSymbol, ElfTables};
use crate::container::error::Error;
use crate::container::joined::JoinedSection;
pub use crate::container::sections::eh_frame_address;

/// A file's debug sections, relocated as if every other section were at address 0.
pub struct RawFile<'d> {
    /// The file's byte order.
    pub endian: RunTimeEndian,
    /// The size of an address, by the file's ELF class.
    pub address_size: u8,
    /// Whether the file is an object (`ET_REL`).
    pub is_relocatable: bool,
    /// The debug sections, in the order in which their names first occur.
    pub debug: Vec<DebugSection<'d>>,
    /// For each ELF section with relocations that could not be applied, the first and its cause.
    pub unapplied: Vec<String>,
}

/// The ELF sections of one name, joined as a linker would join them.
pub struct DebugSection<'d> {
    /// The name, with `.debug_` in place of `.zdebug_`.
    pub name: String,
    /// The contents, decompressed and relocated.
    pub bytes: Cow<'d, [u8]>,
    /// The index of each ELF section that was joined, and the part of `bytes` that it fills.
    pub pieces: Vec<(usize, Range<usize>)>,
    /// The relocated fields by offset, each with its size and what its value counts from.
    pub relocations: BTreeMap<usize, (u8, Base)>,
}

/// What the value of a relocated field counts from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Base {
    /// The start of the loaded section with this ELF index.
    Loaded(usize),
    /// The start of the section with this index in [`RawFile::debug`].
    Debug(usize),
    /// The symbol of this name, which another file or the linker defines.
    Undefined(String),
}

/// The name of a debug section without the mark of compression. None for any other section.
fn debug_name(name: &[u8]) -> Option<String> {
    let name = String::from_utf8_lossy(name);
    if let Some(rest) = name.strip_prefix(".zdebug_") {
        return Some(format!(".debug_{rest}"));
    }
    (name.starts_with(".debug_") || name == ".gnu_debugaltlink").then(|| name.into_owned())
}

impl<'d> RawFile<'d> {
    /// Decompresses, joins and relocates the file's debug sections. It is an error if all are empty.
    pub fn new(tables: &ElfTables<'d>) -> Result<Self, Error> {
        let debug = join_debug_sections(tables)?;
        let has_dwarf = |section: &DebugSection<'_>| {
            section.name.starts_with(".debug_") && !section.bytes.is_empty()
        };
        if !debug.iter().any(has_dwarf) {
            return Err(no_dwarf(&tables.parsed));
        }
        let mut raw = Self {
            endian: tables.header.endian,
            address_size: if tables.header.is_64 { 8 } else { 4 },
            is_relocatable: tables.header.file_type == elf::ET_REL,
            debug,
            unapplied: Vec::new(),
        };
        raw.relocate(tables);
        Ok(raw)
    }

    /// For the ELF index of each debug section: its index in `debug`, and where it starts there.
    pub fn piece_starts(&self) -> HashMap<usize, (usize, usize)> {
        let mut starts = HashMap::new();
        for (debug, section) in self.debug.iter().enumerate() {
            let pieces = section.pieces.iter();
            starts.extend(pieces.map(|(index, place)| (*index, (debug, place.start))));
        }
        starts
    }

    fn relocate(&mut self, tables: &ElfTables<'_>) {
        let starts = self.piece_starts();
        let start_of = |index: SectionIndex| Some(starts.get(&index.0)?.1 as u64);
        let Some(linker) = Linker::new(&tables.parsed, tables.machine(), start_of) else {
            return;
        };
        let base_of = |symbol: usize| {
            let symbol = tables.symbols.get(symbol)?;
            let Some(section) = symbol.section else {
                let is_undefined = matches!(symbol.shndx, elf::SHN_UNDEF | elf::SHN_COMMON);
                let name = String::from_utf8_lossy(symbol.name);
                return is_undefined.then(|| Base::Undefined(name.into()));
            };
            match starts.get(&section) {
                Some(&(debug, _)) => Some(Base::Debug(debug)),
                None => (tables.sections[section].is_loaded()).then_some(Base::Loaded(section)),
            }
        };
        for section in &mut self.debug {
            for (index, place) in &section.pieces {
                let index = SectionIndex(*index);
                if !linker.changes(index) {
                    continue;
                }
                let bytes = &mut section.bytes.to_mut()[place.clone()];
                let failure = linker.apply(
                    index,
                    (bytes, place.start as u64),
                    |offset, size, symbol| {
                        if let Some(base) = base_of(symbol.0) {
                            let offset = place.start + offset;
                            section.relocations.insert(offset, (size, base));
                        }
                    },
                );
                if let Some((offset, cause)) = failure {
                    let (name, offset) = (&section.name, place.start.saturating_add(offset));
                    self.unapplied.push(format!("{name}+{offset:#x}: {cause}"));
                }
            }
        }
    }
}

fn join_debug_sections<'d>(tables: &ElfTables<'d>) -> Result<Vec<DebugSection<'d>>, Error> {
    let (mut joined, mut by_name) = (Vec::new(), HashMap::new());
    for section in tables.parsed.sections() {
        let Some(name) = debug_name(section.name_bytes().unwrap_or_default()) else {
            continue;
        };
        let index = *by_name.entry(name.clone()).or_insert(joined.len());
        if index == joined.len() {
            joined.push((name, JoinedSection::default(), Vec::new()));
        }
        let (name, contents, pieces) = &mut joined[index];
        let place = contents
            .append(&section, tables.data)
            .map_err(|cause| Error::damaged_elf(format!("{name}: {cause}")))?;
        pieces.push((section.index().0, place));
    }
    let sections = joined
        .into_iter()
        .map(|(name, contents, pieces)| DebugSection {
            name,
            bytes: contents.into_bytes(tables.data),
            pieces,
            relocations: BTreeMap::new(),
        });
    Ok(sections.collect())
}
