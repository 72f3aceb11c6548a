//! One ELF file's debug sections and `.eh_frame`, decompressed, joined and relocated.

use std::collections::HashMap;
use std::ops::Range;

use gimli::SectionId::{self, *};
use object::{
    CompressionFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex, elf,
};

use super::parse::read_section;
use super::relocate::Linker;
use super::section_names::{CORE, Key, debug_section_key};
use crate::container::error::Error;
use crate::container::layout::Layout;
use crate::damage::Damage;

enum Contents {
    InFile(Range<usize>),
    Copied(Vec<u8>),
}

impl Contents {
    fn to_mut(&mut self, data: &[u8]) -> &mut Vec<u8> {
        match self {
            Self::Copied(copy) => copy,
            Self::InFile(range) => {
                *self = Self::Copied(data[range.clone()].to_vec());
                self.to_mut(data)
            }
        }
    }
}

/// An ELF section, and where it lies among those of its name.
type Piece = (SectionIndex, Key, Range<usize>);

#[derive(Default)]
pub(crate) struct Sections {
    /// By the two parts of a `Key`. Every list and string asks for its section.
    contents: [[Option<Contents>; 2]; 32],
    /// For each section, the first relocation that could not be applied.
    pub unapplied: Vec<Damage>,
    /// The fields whose relocations name an undefined symbol, by section and offset.
    undefined: HashMap<(SectionId, usize), String>,
}

/// The address that pointers in `.eh_frame` count from. None if the file has no such section.
pub fn eh_frame_address(layout: &Layout) -> Option<u64> {
    let mut sections = layout.sections().iter();
    let found = sections.find(|section| section.name == EhFrame.name() && section.size > 0);
    found.map(|section| section.address)
}

impl Sections {
    pub fn load(
        elf: &object::File<'_>,
        data: &[u8],
        machine: elf::Machine,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let mut sections = Self::default();
        let mut pieces = Vec::new();
        for section in elf.sections() {
            if let Some(key) = debug_section_key(&section) {
                let range = sections
                    .append(key, &section, data)
                    .map_err(|cause| Error::damaged_elf(format!("{}: {cause}", key.0.name())))?;
                pieces.push((section.index(), key, range));
            }
        }
        pieces.extend(sections.append_eh_frame(elf, data).unwrap_or_default());
        pieces.retain(|(_, _, range)| !range.is_empty());
        sections.relocate(elf, data, machine, layout, pieces);
        Ok(sections)
    }

    fn slot(&mut self, (id, is_dwo): Key) -> &mut Option<Contents> {
        &mut self.contents[id as usize][usize::from(is_dwo)]
    }

    /// COMDAT groups repeat a name. This joins them as the linker would, and gives the new part.
    fn append<'d>(
        &mut self,
        key: Key,
        section: &object::Section<'d, '_>,
        data: &'d [u8],
    ) -> Result<Range<usize>, String> {
        let (stored, bytes) = read_section(section, data)?;
        let size = bytes.len();
        if size == 0 {
            return Ok(0..0);
        }
        if let Some(contents) = self.slot(key) {
            let joined = contents.to_mut(data);
            joined.extend_from_slice(&bytes);
            return Ok(joined.len() - size..joined.len());
        }
        let start = stored.offset as usize;
        let contents = match stored.format {
            CompressionFormat::None => Contents::InFile(start..start + size),
            _ => Contents::Copied(bytes.into_owned()),
        };
        *self.slot(key) = Some(contents);
        Ok(0..size)
    }

    /// Loads all of it or none. Lookups do not need it, so a failure is no error.
    fn append_eh_frame<'d>(
        &mut self,
        elf: &object::File<'d>,
        data: &'d [u8],
    ) -> Option<Vec<Piece>> {
        let key = (EhFrame, false);
        let is_part =
            |it: &object::Section<'_, '_>| it.name() == Ok(EhFrame.name()) && it.size() > 0;
        let parts: Vec<_> = elf.sections().filter(is_part).collect();
        // After the link, each part's pointers count from an address of its own.
        if parts.len() > 1 && elf.kind() != ObjectKind::Relocatable {
            return None;
        }
        let append = |part: &object::Section<'d, '_>| {
            Some((part.index(), key, self.append(key, part, data).ok()?))
        };
        let pieces: Option<Vec<Piece>> = parts.iter().map(append).collect();
        if pieces.is_none() {
            *self.slot(key) = None;
        }
        pieces
    }

    fn relocate(
        &mut self,
        elf: &object::File<'_>,
        data: &[u8],
        machine: elf::Machine,
        layout: &Layout,
        pieces: Vec<Piece>,
    ) {
        let eh_frame = eh_frame_address(layout).unwrap_or(0);
        let start = |key: Key, range: &Range<usize>| {
            let base = if key.0 == EhFrame { eh_frame } else { 0 };
            base.wrapping_add(range.start as u64)
        };
        let starts: HashMap<_, _> = pieces
            .iter()
            .map(|(index, key, range)| (*index, start(*key, range)))
            .collect();
        let Some(linker) = Linker::new(elf, machine, |index| {
            let loaded = layout
                .section(index.0)
                .filter(|it| it.name != EhFrame.name());
            loaded
                .map(|it| it.address)
                .or_else(|| starts.get(&index).copied())
        }) else {
            return;
        };
        let undefined = |symbol| {
            let symbol = elf.symbol_by_index(symbol).ok()?;
            symbol.is_undefined().then(|| symbol.name().ok())?
        };
        for (index, key, range) in pieces {
            let note = |offset: usize, _, symbol| {
                if let Some(name) = undefined(symbol) {
                    (self.undefined).insert((key.0, range.start + offset), name.to_owned());
                }
            };
            if linker.changes(index)
                && let Some(contents) = &mut self.contents[key.0 as usize][usize::from(key.1)]
                && let bytes = &mut contents.to_mut(data)[range.clone()]
                && let Some((offset, message)) =
                    linker.apply(index, (bytes, start(key, &range)), note)
                && self.unapplied.iter().all(|damage| damage.section != key.0)
            {
                self.unapplied.push(Damage {
                    section: key.0,
                    offset: range.start.saturating_add(offset),
                    message,
                    cause: None,
                });
            }
        }
    }

    /// Empty if the file, whose bytes are `data`, has no such section.
    #[inline]
    pub fn get<'d>(&'d self, data: &'d [u8], id: SectionId, is_dwo: bool) -> &'d [u8] {
        match &self.contents[id as usize][usize::from(is_dwo)] {
            Some(Contents::InFile(range)) => &data[range.clone()],
            Some(Contents::Copied(copy)) => copy,
            None => &[],
        }
    }

    /// `field` starts at an address in an expression or an address table.
    pub fn undefined_symbol(&self, data: &[u8], field: &[u8]) -> Option<&str> {
        if self.undefined.is_empty() {
            return None;
        }
        let in_section = |id| {
            let section = self.get(data, id, false).as_ptr_range();
            let offset = (section.contains(&field.as_ptr()))
                .then(|| field.as_ptr().addr() - section.start.addr())?;
            self.undefined.get(&(id, offset)).map(String::as_str)
        };
        let sections = [DebugInfo, DebugLoc, DebugLocLists, DebugAddr];
        sections.into_iter().find_map(in_section)
    }

    /// The first relocation after which any value may be wrong.
    pub fn unapplied_in_core(&self) -> Option<&Damage> {
        self.unapplied
            .iter()
            .find(|damage| CORE.contains(&damage.section))
    }
}
