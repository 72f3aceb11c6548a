//! Every debug section of a file as it stands, for `dwgen dump`. In an object, each address stays
//! an offset from the section or symbol that its relocation names.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use gimli::RunTimeEndian;
use object::{
    Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SectionIndex, SymbolKind, elf,
};

pub use super::listing::{Home, Relocated, Relocation, Relocations};
pub use super::names::ElfNames;
use super::parse::{no_dwarf, parse, read_section};
use super::relocate::Linker;
pub use super::relocate::{Effect, Width};
pub use super::sections::eh_frame_address;
use crate::container::error::Error;

pub struct RawFile<'d> {
    pub machine: u16,
    pub endian: RunTimeEndian,
    pub address_size: u8,
    pub is_relocatable: bool,
    pub debug: Vec<DebugSection<'d>>,
    pub loaded: Vec<LoadedSection>,
    pub symbols: Vec<RawSymbol>,
    /// For each section with relocations that could not be applied, the first and its cause.
    pub unapplied: Vec<String>,
}

/// Sections of one name are joined, as the linker would join them.
pub struct DebugSection<'d> {
    pub name: String,
    pub bytes: Cow<'d, [u8]>,
    /// By offset, each field's size and what its value counts from.
    pub relocations: BTreeMap<usize, (u8, Base)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Base {
    /// An index in `RawFile::loaded`.
    Loaded(usize),
    /// An index in `RawFile::debug`.
    Debug(usize),
    Undefined(String),
}

pub struct LoadedSection {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_code: bool,
}

/// A function or an object.
pub struct RawSymbol {
    pub name: String,
    /// An index in `RawFile::loaded`.
    pub section: usize,
    pub value: u64,
    pub size: u64,
    pub is_global: bool,
}

fn debug_name(name: &str) -> Option<String> {
    let plain = name
        .strip_prefix(".zdebug_")
        .map_or(name.to_owned(), |rest| format!(".debug_{rest}"));
    (plain.starts_with(".debug_") || plain == ".gnu_debugaltlink").then_some(plain)
}

impl<'d> RawFile<'d> {
    pub fn parse(data: &'d [u8]) -> Result<Self, Error> {
        let (elf, machine, endian) = parse(data)?;
        let mut raw = Self {
            machine: machine.0,
            endian,
            address_size: if elf.is_64() { 8 } else { 4 },
            is_relocatable: elf.kind() == ObjectKind::Relocatable,
            debug: Vec::new(),
            loaded: Vec::new(),
            symbols: Vec::new(),
            unapplied: Vec::new(),
        };
        // What each ELF section became, and where it starts in that.
        let mut bases: HashMap<SectionIndex, (Base, usize)> = HashMap::new();
        let (mut by_name, mut pieces) = (HashMap::new(), Vec::new());
        for section in elf.sections() {
            let name = String::from_utf8_lossy(section.name_bytes().unwrap_or_default());
            if let Some(name) = debug_name(&name) {
                let (_, bytes) = read_section(&section, data)
                    .map_err(|cause| Error::damaged_elf(format!("{name}: {cause}")))?;
                let index = *by_name.entry(name.clone()).or_insert(raw.debug.len());
                let (start, length) = (
                    raw.debug.get(index).map_or(0, |joined| joined.bytes.len()),
                    bytes.len(),
                );
                match raw.debug.get_mut(index) {
                    Some(joined) => joined.bytes.to_mut().extend_from_slice(&bytes),
                    None => raw.debug.push(DebugSection {
                        name,
                        bytes,
                        relocations: BTreeMap::new(),
                    }),
                }
                bases.insert(section.index(), (Base::Debug(index), start));
                pieces.push((section, index, start..start + length));
            } else if let SectionFlags::Elf { sh_flags, .. } = section.flags()
                && sh_flags.contains(elf::SHF_ALLOC)
            {
                bases.insert(section.index(), (Base::Loaded(raw.loaded.len()), 0));
                let is_code = sh_flags.contains(elf::SHF_EXECINSTR);
                raw.loaded.push(LoadedSection {
                    name: name.into(),
                    address: section.address(),
                    size: section.size(),
                    is_code,
                });
            }
        }
        if raw
            .debug
            .iter()
            .all(|section| section.bytes.is_empty() || !section.name.starts_with(".debug_"))
        {
            return Err(no_dwarf(&elf));
        }

        let start = |index: SectionIndex| Some(bases.get(&index)?.1 as u64);
        let linker = Linker::new(&elf, machine, start);
        for (section, index, place) in pieces {
            let Some(linker) = &linker else { break };
            let DebugSection {
                name,
                bytes,
                relocations,
            } = &mut raw.debug[index];
            let failure = linker.apply(
                section.index(),
                (&mut bytes.to_mut()[place.clone()], place.start as u64),
                |offset, size, symbol| {
                    let base = elf.symbol_by_index(symbol).ok().and_then(|symbol| {
                        match symbol.section_index() {
                            Some(home) => Some(bases.get(&home)?.0.clone()),
                            None => (symbol.is_undefined() || symbol.is_common())
                                .then(|| Base::Undefined(symbol_name(&symbol))),
                        }
                    });
                    relocations.extend(base.map(|base| (place.start + offset, (size, base))));
                },
            );
            raw.unapplied.extend(failure.map(|(offset, cause)| {
                format!("{name}+{:#x}: {cause}", place.start.saturating_add(offset))
            }));
        }
        let symbols = elf
            .symbols()
            .filter(|symbol| matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data));
        raw.symbols.extend(symbols.filter_map(
            |symbol| match bases.get(&symbol.section_index()?)? {
                (Base::Loaded(section), _) => Some(RawSymbol {
                    name: Some(symbol_name(&symbol)).filter(|name| !name.is_empty())?,
                    section: *section,
                    value: symbol.address(),
                    size: symbol.size(),
                    is_global: symbol.is_global(),
                }),
                _ => None,
            },
        ));
        Ok(raw)
    }
}

fn symbol_name(symbol: &object::Symbol<'_, '_>) -> String {
    String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default()).into()
}
