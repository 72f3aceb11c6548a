//! One interface to a file of any format, for the rest of the container.

use std::borrow::Cow;

use gimli::{Endianity, RunTimeEndian, SectionId};
use opdwarf_codes::MachineDescription;

use super::description::{DescribedSection, Description};
use super::error::{DebugFileTrace, Error, ErrorKind};
use super::format::{Container, FileHeader, Linkage, SectionHeader, SymbolEntry};
use super::layout::Layout;
use super::section_names::key_of;
use super::sections::Sections;
use super::{coff, elf, macho, magic, wasm};

/// Reads the tables of a file that is not ELF. None for an ELF file.
pub(super) fn describe(data: &[u8]) -> Result<Option<Description>, Error> {
    match magic::container_of(data).ok_or_else(magic::unknown_format)? {
        Container::Elf => Ok(None),
        Container::MachO => macho::describe(data).map(Some),
        Container::Coff => coff::describe(data).map(Some),
        Container::Wasm => wasm::describe(data).map(Some),
    }
}

/// A parsed file. [`elf::File`] documents the methods that both have.
#[allow(clippy::large_enum_variant)]
pub(super) enum AnyFile<'d> {
    Elf(elf::File<'d>),
    /// The description, and the file's bytes.
    Described(&'d Description, &'d [u8]),
}

impl<'d> AnyFile<'d> {
    /// `description` is what [`describe`] gave for `data`.
    pub fn new(data: &'d [u8], description: Option<&'d Description>) -> Result<Self, Error> {
        match description {
            Some(description) => Ok(Self::Described(description, data)),
            None => elf::File::parse(data).map(Self::Elf),
        }
    }

    /// See [`elf::File::described_by`].
    pub fn for_machine(self, machine: Option<&'d MachineDescription>) -> Self {
        match self {
            Self::Elf(file) => Self::Elf(file.described_by(machine)),
            Self::Described(..) => self,
        }
    }

    /// The file if it is ELF, for what only that format has.
    pub fn elf(&self) -> Option<&elf::File<'d>> {
        match self {
            Self::Elf(file) => Some(file),
            Self::Described(..) => None,
        }
    }

    fn description(&self) -> Option<&'d Description> {
        match self {
            Self::Elf(_) => None,
            Self::Described(description, _) => Some(description),
        }
    }

    pub fn header(&self) -> FileHeader {
        match self {
            Self::Elf(file) => file.header(),
            Self::Described(description, _) => description.header,
        }
    }

    pub fn endian(&self) -> RunTimeEndian {
        match self {
            Self::Elf(file) => file.endian,
            Self::Described(file, _) if file.header.is_big_endian => RunTimeEndian::Big,
            Self::Described(..) => RunTimeEndian::Little,
        }
    }

    pub fn build_id(&self) -> Option<&'d [u8]> {
        match self {
            Self::Elf(file) => file.build_id(),
            Self::Described(description, _) => Some(description.build_id.as_ref()?),
        }
    }

    pub fn debug_link(&self) -> Option<(&'d [u8], u32)> {
        if let Self::Elf(file) = self {
            return file.debug_link();
        }
        // MinGW's objcopy writes the section as in ELF: a name, padding to 4 bytes, and the CRC.
        let link = self
            .contents(self.section_named(".gnu_debuglink")?.index)
            .ok()?;
        let length = link.iter().position(|&byte| byte == 0)?;
        let crc = link.get((length + 1).next_multiple_of(4)..)?.get(..4)?;
        Some((&link[..length], self.endian().read_u32(crc)))
    }

    pub fn no_dwarf(&self) -> Error {
        let description = match self {
            Self::Elf(file) => return file.no_dwarf(),
            Self::Described(description, _) => description,
        };
        let elsewhere = description.dwarf_elsewhere.as_deref();
        let advice = elsewhere.unwrap_or(match description.header.container {
            Container::Coff => {
                "it was stripped, or built without -gdwarf, and CodeView and PDB files are not read"
            }
            _ => "it was stripped, or built without -g",
        });
        let message = format!("no DWARF: the file has no .debug_info; {advice}");
        Error::new(ErrorKind::NoDwarf, message)
            .with_trace(elsewhere.map(|_| DebugFileTrace::Certain))
    }

    pub fn sections(&self) -> impl Iterator<Item = SectionHeader<'d>> {
        let described = self.description().into_iter();
        let described =
            described.flat_map(|file| file.sections.iter().map(DescribedSection::header));
        (self.elf().into_iter().flat_map(|file| file.sections())).chain(described)
    }

    pub fn section_named(&self, name: &str) -> Option<SectionHeader<'d>> {
        match self {
            Self::Elf(file) => file.section_named(name),
            Self::Described(..) => self
                .sections()
                .find(|header| header.name == name.as_bytes()),
        }
    }

    pub fn contents(&self, index: usize) -> Result<&'d [u8], String> {
        match self {
            Self::Elf(file) => file.contents(index),
            Self::Described(description, data) => section(description, index)?.contents(data),
        }
    }

    /// A copy of a section, decompressed and relocated.
    pub fn relocated(&self, index: usize, layout: &Layout) -> Result<Vec<u8>, String> {
        match self {
            Self::Elf(file) => {
                let mut bytes = file.decompressed(index)?.into_owned();
                file.relocate(index, &mut bytes, layout).map(|()| bytes)
            }
            Self::Described(description, data) => {
                let section = section(description, index)?;
                let mut bytes = section.decompressed(data).map(Cow::into_owned)?;
                let start_of = |index| layout.section(index).map_or(0, |section| section.address);
                let failure = description.relocate(section, &mut bytes, start_of);
                failure.map_or(Ok(bytes), |(_, cause)| Err(cause))
            }
        }
    }

    pub fn has_debug_relocations(&self) -> bool {
        match self {
            Self::Elf(file) => file.has_debug_relocations(),
            Self::Described(file, _) => file
                .sections
                .iter()
                .any(|section| !section.fixups.is_empty()),
        }
    }

    pub fn layout(&self, assigns_addresses: bool) -> Layout {
        let header = match self {
            Self::Elf(file) => return file.layout(assigns_addresses),
            Self::Described(description, _) => description.header,
        };
        // The code of a Mach-O or Wasm object has distinct addresses already.
        let needs_addresses =
            header.container == Container::Coff && header.linkage == Linkage::Relocatable;
        let has_mode_bit = header.architecture == super::format::Architecture::Arm;
        Layout::new(
            self.sections(),
            self.symbols(),
            (assigns_addresses && needs_addresses).then_some(header.address_size),
            has_mode_bit,
        )
    }

    pub fn debug_sections(&self, layout: &Layout) -> Result<Sections, Error> {
        match self {
            Self::Elf(file) => file.debug_sections(layout),
            Self::Described(description, data) => description.debug_sections(data, layout),
        }
    }

    pub fn debug_section_keys(&self) -> Vec<(SectionId, bool)> {
        match self {
            Self::Elf(file) => file.debug_section_keys().collect(),
            Self::Described(description, _) => {
                let sections = description
                    .sections
                    .iter()
                    .filter(|section| section.size > 0);
                sections
                    .filter_map(|section| key_of(&section.name))
                    .collect()
            }
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = SymbolEntry<'d>> {
        let described = self
            .description()
            .into_iter()
            .flat_map(Description::symbol_entries);
        (self.elf().into_iter().flat_map(|file| file.symbols())).chain(described)
    }

    pub fn all_symbols(
        &self,
        is_wanted: impl Fn(u64, u64) -> bool + Copy,
    ) -> impl Iterator<Item = SymbolEntry<'d>> {
        let described = self
            .description()
            .into_iter()
            .flat_map(Description::symbol_entries);
        let in_elf = self.elf().map(|file| file.all_symbols(is_wanted));
        (in_elf.into_iter().flatten())
            .chain(described.filter(move |symbol| is_wanted(symbol.value, symbol.size)))
    }
}

fn section(description: &Description, index: usize) -> Result<&DescribedSection, String> {
    let section = description.section(index);
    section.ok_or_else(|| format!("there is no section {index}"))
}
