//! An object's relocations of debug sections as they stand, for the linter to judge.

use std::collections::{BTreeMap, HashMap};

use gimli::SectionId;
use object::{Object, ObjectSection, SectionFlags, SectionIndex, elf};
use opdwarf_codes::MachineDescription;

use super::parse::{debug_section_key, parse, read_section};
use super::relocate::{Effect, ElfMachine, Field, Tables, Width};

/// One relocation of a debug section.
#[derive(Clone, Copy)]
pub struct Relocation {
    /// The field's offset, counted over all sections of that name joined.
    pub offset: usize,
    /// The relocation's type, as the machine's psABI numbers it.
    pub r_type: u32,
    /// An index in [`Relocations::symbols`].
    pub symbol: u32,
    /// The size of the field. It is 0 bits for a type that is unknown.
    pub width: Width,
    /// What the relocation does. None for a type that is unknown.
    pub effect: Option<Effect>,
}

/// Where a relocation's symbol is defined. The numbers are indexes of ELF sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In a section that occupies memory when the program runs.
    Loaded(usize),
    /// In a debug section.
    Debug(usize, SectionId),
    /// In any other section.
    Unloaded(usize),
    /// In another file.
    Undefined,
    /// The symbol is absolute or common, or the relocation names none.
    Nowhere,
}

/// The relocations of one debug section.
#[derive(Default)]
pub struct Relocated {
    /// Sorted by offset. Those of one offset are in the file's order.
    pub list: Vec<Relocation>,
    /// The offset of each field whose contents the relocation discards, with those contents.
    pub overwritten: Vec<(usize, u64)>,
    /// The start of each ELF section that has two tables of one type, with their indexes.
    pub repeated: Vec<(usize, [usize; 2])>,
}

/// The relocations of all of an object's debug sections.
pub struct Relocations {
    /// The relocations of each debug section that the object has.
    pub sections: BTreeMap<SectionId, Relocated>,
    /// Where each symbol is defined, by its index in the symbol table.
    pub symbols: Vec<Home>,
    /// Whether the file is a kernel module or a separate debug file, which no linker will read.
    pub is_final: bool,
}

impl Relocations {
    /// Reads the relocations of the ELF file in `data`. None unless it is an object.
    pub(crate) fn read(data: &[u8], description: Option<&MachineDescription>) -> Option<Self> {
        let (elf, number, _) = parse(data).ok()?;
        let tables = Tables::new(
            &elf,
            ElfMachine {
                number,
                description,
            },
        )?;
        let mut relocations = Self {
            sections: BTreeMap::new(),
            symbols: Vec::new(),
            is_final: false,
        };
        let (mut homes, mut sizes) = (HashMap::new(), HashMap::new());
        for section in elf.sections() {
            let (index, flags) = (section.index(), section.flags());
            let has = |flag| matches!(flags, SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(flag));
            relocations.is_final |= section.name() == Ok(".gnu.linkonce.this_module")
                || has(elf::SHF_EXECINSTR) && section.file_range().is_none();
            if let Some((id, false)) = debug_section_key(&section) {
                homes.insert(index, Home::Debug(index.0, id));
                let (_, bytes) = read_section(&section, data).ok()?;
                let start: &mut usize = sizes.entry(id).or_default();
                let relocated = relocations.sections.entry(id).or_default();
                relocated.add(&tables, index, (&bytes, *start), elf.is_little_endian());
                *start += bytes.len();
            } else if has(elf::SHF_ALLOC) {
                homes.insert(index, Home::Loaded(index.0));
            }
        }
        for relocated in relocations.sections.values_mut() {
            relocated.list.sort_by_key(|relocation| relocation.offset);
        }
        let homes = tables.symbols.iter().map(|symbol| match symbol.section {
            Some(index) => *homes.get(&index).unwrap_or(&Home::Unloaded(index.0)),
            None if symbol.is_undefined => Home::Undefined,
            None => Home::Nowhere,
        });
        relocations.symbols = homes.collect();
        Some(relocations)
    }

    /// Where a relocation's symbol is defined.
    pub fn home(&self, relocation: &Relocation) -> Home {
        let home = self.symbols.get(relocation.symbol as usize);
        home.copied().unwrap_or(Home::Nowhere)
    }
}

impl Relocated {
    fn add(
        &mut self,
        tables: &Tables<'_, '_>,
        section: SectionIndex,
        (bytes, start): (&[u8], usize),
        little_endian: bool,
    ) {
        let address_bits = (tables.abi.description)
            .and_then(|machine| machine.address_size.checked_mul(8))
            .filter(|bits| (8..=64).contains(bits));
        // The relocator reports what cannot be read, and what lies outside the section.
        _ = tables.each(section, |entry| {
            let Some(place) = bytes.get(entry.offset..).filter(|rest| !rest.is_empty()) else {
                return;
            };
            let (meaning, offset) = (tables.abi.meaning(entry.r_type), start + entry.offset);
            let width = meaning.map_or(Width::Bits(0), |(_, width)| width);
            self.list.push(Relocation {
                offset,
                r_type: entry.r_type,
                symbol: entry.symbol as u32,
                width,
                effect: meaning.map(|(effect, _)| effect),
            });
            let field = Field {
                width,
                little_endian,
            };
            if let (Some((Effect::Set, Width::Bits(bits))), Some(addend)) = (meaning, entry.addend)
                && (matches!(bits, 32 | 64) || Some(bits) == address_bits)
                && let Some(old) = field.size(place).map(|size| field.read(&place[..size]))
                && old != 0
                && !tables.abi.adds_contents(entry.r_type)
            {
                // Some assemblers and linkers store the result as well.
                let value = tables
                    .symbols
                    .get(entry.symbol)
                    .map_or(0, |symbol| symbol.value);
                let is_old = |value: u64| (value ^ old) << (64 - bits) == 0;
                if !is_old(addend as u64) && !is_old(value.wrapping_add_signed(addend)) {
                    self.overwritten.push((offset, old));
                }
            }
        });
        let mut seen = HashMap::new();
        let mut tables = tables.of(section).iter();
        let repeated =
            tables.find_map(|(index, kind)| Some([seen.insert(kind.0, index.0)?, index.0]));
        self.repeated.extend(repeated.map(|pair| (start, pair)));
    }
}
