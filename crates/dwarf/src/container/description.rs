//! The sections, symbols and relocations of a Mach-O, COFF or Wasm file, read once when it is opened.
//!
//! An ELF file has no such copy, since its tables can be read in place.

use std::borrow::Cow;
use std::ops::Range;

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolSection};

use super::format::{
    Architecture, Container, Definition, FileHeader, Linkage, SectionHeader, SymbolEntry,
    SymbolKind,
};
use super::joined::decompress;

/// What a format's module has read from a file.
pub(super) struct Description {
    pub header: FileHeader,
    /// In the order of their indexes.
    pub sections: Vec<DescribedSection>,
    pub symbols: Vec<DescribedSymbol>,
    /// Where the code of each linked object starts, in ascending order, if the file tells. No symbol
    /// reaches across such an address.
    pub code_starts: Vec<u64>,
    /// A Mach-O file's UUID.
    pub build_id: Option<[u8; 16]>,
    /// Where the DWARF is if the file has none, as a clause, if the file tells.
    pub dwarf_elsewhere: Option<String>,
}

pub(super) struct DescribedSection {
    pub index: usize,
    /// A debug section has the name that it would have in ELF.
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_loaded: bool,
    pub is_code: bool,
    /// Where the bytes lie in the file. None if it has only the header.
    pub stored: Option<Range<u64>>,
    /// Whether the stored bytes are `ZLIB`, a big-endian size and a zlib stream.
    pub is_compressed: bool,
    /// The relocations of an object's debug section, each by its offset, or why it cannot be applied.
    pub fixups: Vec<(usize, Result<Fixup, String>)>,
}

/// What a relocation does to its field.
pub(super) struct Fixup {
    /// The field's size in bytes.
    pub size: u8,
    pub base: FixupBase,
    pub addend: u64,
    /// Whether the field's stored value is added too.
    pub adds_stored: bool,
}

/// What a relocated value counts from.
pub(super) enum FixupBase {
    Zero,
    /// The start of the section of this index.
    Section(usize),
    /// A symbol that another file defines, which counts as 0.
    Undefined(String),
}

/// A symbol that a loaded section defines.
pub(super) struct DescribedSymbol {
    /// The name as DWARF spells it, without the underscore that the format may add.
    pub name: Box<[u8]>,
    /// As in [`SymbolEntry::value`].
    pub value: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub section: usize,
    pub is_local: bool,
}

impl Description {
    /// A description with the header and these sections, and no symbols yet.
    pub fn new(
        container: Container,
        file: &object::File<'_>,
        sections: Vec<DescribedSection>,
    ) -> Self {
        use object::Architecture as Stated;
        let size = file.architecture().address_size();
        let header = FileHeader {
            container,
            architecture: match file.architecture() {
                Stated::Aarch64 | Stated::Aarch64_Ilp32 => Architecture::Aarch64,
                Stated::Arm => Architecture::Arm,
                Stated::I386 => Architecture::I386,
                Stated::PowerPc => Architecture::Ppc,
                Stated::PowerPc64 => Architecture::Ppc64,
                Stated::X86_64 => Architecture::X86_64,
                _ => Architecture::Other,
            },
            machine_number: 0,
            image_base: file.relative_address_base(),
            abi_flags: 0,
            address_size: size.map_or(if file.is_64() { 8 } else { 4 }, |size| size.bytes()),
            is_big_endian: !file.is_little_endian(),
            linkage: match file.kind() {
                ObjectKind::Relocatable => Linkage::Relocatable,
                ObjectKind::Executable => Linkage::Fixed,
                ObjectKind::Dynamic => Linkage::PositionIndependent,
                _ => Linkage::Other,
            },
        };
        Self {
            header,
            sections,
            symbols: Vec::new(),
            code_starts: Vec::new(),
            build_id: None,
            dwarf_elsewhere: None,
        }
    }

    pub fn section(&self, index: usize) -> Option<&DescribedSection> {
        let found = (self.sections).binary_search_by_key(&index, |section| section.index);
        self.sections.get(found.ok()?)
    }

    /// Adds the symbols that lie in loaded sections. `name_of` gives the name as DWARF spells it,
    /// or None for a symbol that names no function or variable.
    pub fn read_symbols(
        &mut self,
        file: &object::File<'_>,
        name_of: impl Fn(&[u8]) -> Option<&[u8]>,
    ) {
        let read = |symbol: object::Symbol<'_, '_>| {
            let SymbolSection::Section(index) = symbol.section() else {
                return None;
            };
            let section = self.section(index.0).filter(|section| section.is_loaded)?;
            let offset = symbol.address().checked_sub(section.address)?;
            let is_object = self.header.linkage == Linkage::Relocatable;
            Some(DescribedSymbol {
                name: name_of(symbol.name_bytes().ok()?)?.into(),
                value: if is_object { offset } else { symbol.address() },
                // Mach-O states no sizes, and COFF's are optional and often wrong.
                size: match self.header.container {
                    Container::Wasm => symbol.size(),
                    _ => 0,
                },
                kind: match symbol.kind() {
                    object::SymbolKind::Section | object::SymbolKind::File => return None,
                    object::SymbolKind::Text => SymbolKind::Function,
                    object::SymbolKind::Data if !section.is_code => SymbolKind::Variable,
                    _ => SymbolKind::Untyped,
                },
                section: index.0,
                is_local: symbol.is_local(),
            })
        };
        self.symbols = file.symbols().filter_map(read).collect();
    }

    pub fn symbol_entries(&self) -> impl Iterator<Item = SymbolEntry<'_>> {
        let symbols = self.symbols.iter().enumerate();
        symbols.map(|(index, symbol)| SymbolEntry {
            index,
            name: Some(&symbol.name),
            value: symbol.value,
            start: symbol.value,
            size: symbol.size,
            kind: symbol.kind,
            definition: Definition::Section(symbol.section),
            is_local: symbol.is_local,
            has_default_visibility: true,
            local_entry_offset: 0,
        })
    }
}

impl DescribedSection {
    /// A section that is not loaded and has no relocations. `.zdebug_` in a name marks compression.
    pub fn new(section: &object::Section<'_, '_>, name: String) -> Self {
        let stem = name.strip_prefix(".zdebug_");
        Self {
            index: section.index().0,
            is_compressed: stem.is_some(),
            name: stem.map_or_else(|| name.clone(), |stem| format!(".debug_{stem}")),
            address: section.address(),
            size: section.size(),
            is_loaded: false,
            is_code: false,
            stored: (section.file_range()).map(|(start, size)| start..start.saturating_add(size)),
            fixups: Vec::new(),
        }
    }

    /// Whether it holds DWARF or an index of DWARF.
    pub fn is_debug(&self) -> bool {
        self.name.starts_with(".debug_") || self.name.starts_with(".apple_")
    }

    pub fn header(&self) -> SectionHeader<'_> {
        SectionHeader {
            index: self.index,
            name: self.name.as_bytes(),
            address: self.address,
            size: self.size,
            alignment: 1,
            is_loaded: self.is_loaded,
            is_code: self.is_code,
            file_offset: self.stored.as_ref().map(|range| range.start),
        }
    }

    /// The bytes as they are stored in `data`, the whole file.
    pub fn contents<'d>(&self, data: &'d [u8]) -> Result<&'d [u8], String> {
        let range = self.stored.clone().unwrap_or_default();
        let read = || data.get(range.start.try_into().ok()?..range.end.try_into().ok()?);
        read().ok_or_else(|| "it runs past the end of the file".to_owned())
    }

    pub fn decompressed<'d>(&self, data: &'d [u8]) -> Result<Cow<'d, [u8]>, String> {
        let stored = self.contents(data)?;
        if !self.is_compressed {
            return Ok(stored.into());
        }
        let (size, stream) = (stored.strip_prefix(b"ZLIB"))
            .and_then(<[u8]>::split_first_chunk)
            .ok_or("it is named as compressed, but has no ZLIB header")?;
        decompress(object::CompressedData {
            format: object::CompressionFormat::Zlib,
            data: stream,
            uncompressed_size: u64::from_be_bytes(*size),
        })
    }
}

/// A name from the file as text, in which invalid UTF-8 is replaced.
pub(super) fn text(name: object::Result<&[u8]>) -> String {
    String::from_utf8_lossy(name.unwrap_or_default()).into_owned()
}
