//! The bytes that are loaded when the file runs. A separate debug file has none, so they come from
//! the stripped file if that was given.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use object::{
    Endian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SymbolFlags, elf,
};
use opdwarf_dwarf::meaning::Units;

pub struct Program<'a> {
    elf: Option<object::File<'a>>,
    /// The file that has the DWARF, and so the symbols of static functions.
    debug_file: &'a [u8],
    /// The address of each loaded section in the reader's layout.
    addresses: HashMap<SectionIndex, u64>,
    /// By address, each section's offset in the file and its bytes.
    contents: BTreeMap<u64, (u64, &'a [u8])>,
    is_relocatable: bool,
    relative_addends: OnceLock<HashMap<u64, u64>>,
    local_entries: OnceLock<HashMap<u64, u64>>,
}

impl<'a> Program<'a> {
    pub fn new(units: &Units<'a>) -> Self {
        let (layout, stripped) = (units.layout(), units.stripped_elf());
        let elf = object::File::parse(stripped.unwrap_or(units.elf())).ok();
        let by_name: HashMap<_, _> = (layout.sections().iter())
            .map(|section| (section.name.as_str(), section))
            .collect();
        let (mut addresses, mut contents) = (HashMap::new(), BTreeMap::new());
        for section in elf.iter().flat_map(|elf| elf.sections()) {
            // The layout is that of the debug file, whose sections may have other indexes.
            let placed = match stripped {
                Some(_) => (section.name().ok()).and_then(|name| by_name.get(name).copied()),
                None => layout.section(section.index()),
            };
            let Some(placed) = placed else { continue };
            addresses.insert(section.index(), placed.address);
            if let (Some((offset, 1..)), Ok(bytes)) = (section.file_range(), section.data()) {
                contents.insert(placed.address, (offset, bytes));
            }
        }
        Self {
            elf,
            debug_file: units.elf(),
            addresses,
            contents,
            is_relocatable: layout.is_relocatable,
            relative_addends: OnceLock::new(),
            local_entries: OnceLock::new(),
        }
    }

    /// From an address to the end of its section. Empty if the file does not have them.
    pub fn bytes_at(&self, address: u64) -> &'a [u8] {
        self.find(address).map_or(&[], |(_, bytes)| bytes)
    }

    /// Where a uprobe goes.
    pub fn file_offset(&self, address: u64) -> Option<u64> {
        Some(self.find(address)?.0)
    }

    fn find(&self, address: u64) -> Option<(u64, &'a [u8])> {
        let (start, &(offset, bytes)) = self.contents.range(..=address).next_back()?;
        let within = address - start;
        let rest = bytes.get(usize::try_from(within).ok()?..)?;
        (!rest.is_empty()).then_some((offset.checked_add(within)?, rest))
    }

    /// Empty if there is no such section.
    pub fn section(&self, name: &str) -> &'a [u8] {
        let section = (self.elf.as_ref()).and_then(|elf| elf.section_by_name(name));
        (section.and_then(|section| section.data().ok())).unwrap_or_default()
    }

    /// The ELF header's `e_flags`.
    pub fn flags(&self) -> u32 {
        match self.elf.as_ref().map(Object::flags) {
            Some(object::FileFlags::Elf { e_flags, .. }) => e_flags.0,
            _ => 0,
        }
    }

    /// The bytes of an address.
    pub fn word_size(&self) -> u64 {
        if self.elf.as_ref().is_some_and(Object::is_64) {
            8
        } else {
            4
        }
    }

    pub fn u32_at(&self, address: u64) -> Option<u32> {
        let bytes = *self.bytes_at(address).first_chunk()?;
        Some(self.elf.as_ref()?.endianness().read_u32(bytes))
    }

    /// The address that is stored at an address of a linked file.
    pub fn pointer_at(&self, address: u64) -> Option<u64> {
        if self.word_size() == 4 {
            return self.u32_at(address).map(u64::from);
        }
        let bytes = *self.bytes_at(address).first_chunk()?;
        match self.elf.as_ref()?.endianness().read_u64(bytes) {
            0 => Some(self.relative_addends().get(&address).copied().unwrap_or(0)),
            stored => Some(stored),
        }
    }

    /// A kernel that relocates itself, as on AArch64, can leave its pointers zero and have their
    /// values only as the addends of relative relocations.
    fn relative_addends(&self) -> &HashMap<u64, u64> {
        self.relative_addends.get_or_init(|| {
            let Some(endian) = self.elf.as_ref().map(Object::endianness) else {
                return HashMap::new();
            };
            let (words, _) = self.section(".rela.dyn").as_chunks::<8>();
            let (entries, _) = words.as_chunks::<3>();
            (entries.iter())
                .map(|entry| entry.map(|word| endian.read_u64(word)))
                .filter(|[_, info, _]| info >> 32 == 0)
                .map(|[address, _, addend]| (address, addend))
                .collect()
        })
    }

    /// By the address of each relocated field in a section of an object, the address that it refers
    /// to. That is the symbol plus the addend, whether the field is absolute or relative.
    pub fn references_in(&self, name: &str) -> HashMap<u64, u64> {
        let mut references = HashMap::new();
        let Some(elf) = &self.elf else {
            return references;
        };
        let Some(section) = elf.section_by_name(name) else {
            return references;
        };
        for (offset, relocation) in section.relocations() {
            let reference = || {
                let RelocationTarget::Symbol(index) = relocation.target() else {
                    return None;
                };
                let field = self.addresses.get(&section.index())?.checked_add(offset)?;
                let mut addend = relocation.addend();
                if relocation.has_implicit_addend() {
                    addend = (self.u32_at(field)? as i32).into();
                }
                let symbol = self.address_of(&elf.symbol_by_index(index).ok()?)?;
                Some((field, symbol.wrapping_add_signed(addend)))
            };
            // RISC-V's second relocation of a field subtracts the field's own address.
            if let Some((field, target)) = reference() {
                references.entry(field).or_insert(target);
            }
        }
        references
    }

    fn address_of(&self, symbol: &object::Symbol<'a, '_>) -> Option<u64> {
        let section = symbol.section_index()?;
        if !self.is_relocatable {
            return Some(symbol.address());
        }
        self.addresses.get(&section)?.checked_add(symbol.address())
    }

    /// Where calls from the same file arrive in the function that starts at `address`. Under
    /// 64-bit PowerPC's second ABI, that is after the code that sets up r2 (ELFv2 §2.3.2.1, §3.4.1).
    pub fn local_entry(&self, machine: u16, address: u64) -> u64 {
        if elf::Machine(machine) != elf::EM_PPC64 {
            return address;
        }
        let offsets = self.local_entries.get_or_init(|| {
            let debug_file = object::File::parse(self.debug_file).ok();
            let file = if self.is_relocatable {
                &self.elf
            } else {
                &debug_file
            };
            let symbols = (file.iter()).flat_map(|elf| elf.symbols().chain(elf.dynamic_symbols()));
            symbols
                .filter_map(|symbol| {
                    Some((self.address_of(&symbol)?, local_entry_offset(&symbol)?))
                })
                .collect()
        });
        address.saturating_add(offsets.get(&address).copied().unwrap_or(0))
    }

    /// Whether the file refers to a symbol that it does not define.
    pub fn imports(&self, name: &str) -> bool {
        let mut symbols = self.elf.iter().flat_map(|elf| elf.symbols());
        symbols.any(|symbol| symbol.is_undefined() && symbol.name() == Ok(name))
    }
}

fn local_entry_offset(symbol: &object::Symbol<'_, '_>) -> Option<u64> {
    let SymbolFlags::Elf { st_other, .. } = symbol.flags() else {
        return None;
    };
    let exponent = st_other.0 >> 5;
    (2..7).contains(&exponent).then(|| 1 << exponent)
}
