//! The code and data that a file loads when it runs, at the addresses of its [`Layout`].
//!
//! A separate debug file has only the headers of those sections, so their bytes come from its
//! stripped file if that is known.
//!
//! [`Layout`]: super::Layout

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use gimli::Endianity;

use super::any_format::AnyFile;
use super::file::DebugFile;
use super::format::{
    CodeSegment, Definition, FileHeader, RelocationEntry, RelocationKind, SymbolEntry, SymbolKind,
};
use super::layout::Section;

/// A file's loaded sections with their bytes and relocations.
pub struct Program<'a> {
    /// The file that has the DWARF, and so the symbols of static functions.
    debug_file: &'a DebugFile,
    /// The file that has the code.
    code_file: AnyFile<'a>,
    /// The layout's section for each loaded section of `code_file`, by the latter's index.
    sections: BTreeMap<usize, &'a Section>,
    /// The sections that have bytes, by address.
    contents: BTreeMap<u64, Contents<'a>>,
    relative_addends: OnceLock<HashMap<u64, u64>>,
    local_entry_offsets: OnceLock<HashMap<u64, u8>>,
}

#[derive(Clone, Copy)]
struct Contents<'a> {
    section: &'a Section,
    file_offset: u64,
    bytes: &'a [u8],
}

/// A relocation of a field in code or data.
pub struct ProgramRelocation<'a> {
    /// The address of the field.
    pub address: u64,
    /// What the relocation does with its target.
    pub kind: RelocationKind,
    /// The symbol that the target counts from.
    pub symbol: RelocationSymbol<'a>,
    /// The target's distance from the symbol. None where the field itself holds it.
    pub addend: Option<i64>,
}

/// The symbol that a [`ProgramRelocation`] names.
#[derive(Clone, Copy)]
pub enum RelocationSymbol<'a> {
    /// The file defines the symbol.
    Defined {
        /// The symbol's address.
        address: u64,
        /// Whether the symbol names one variable, and not a section or a label for several.
        is_variable: bool,
    },
    /// Another file defines the symbol, or the linker allocates it.
    External {
        /// The symbol's index in its table.
        index: usize,
        /// The symbol's name.
        name: &'a str,
    },
    /// There is no symbol, or it has no address in the layout.
    None,
}

impl<'a> Program<'a> {
    /// Pairs the sections of the file that has the code with those of `file`'s layout.
    pub fn new(file: &'a DebugFile) -> Self {
        let code_file = file.stripped().unwrap_or(file).format();
        let mut headers: Vec<_> = code_file
            .sections()
            .filter(|header| header.is_loaded)
            .collect();
        // Code comes last, so that it wins an address that it shares with data.
        headers.sort_by_key(|header| (header.is_code, header.address));
        // A debug file's sections may have other indexes, so they are paired by name, in order.
        let mut by_name: HashMap<_, Vec<&Section>> = HashMap::new();
        for section in file.layout().sections().iter().rev() {
            by_name
                .entry(section.name.as_bytes())
                .or_default()
                .push(section);
        }
        let (mut sections, mut contents) = (BTreeMap::new(), BTreeMap::new());
        for header in headers {
            let section = match file.stripped() {
                Some(_) => by_name.get_mut(header.name).and_then(Vec::pop),
                None => file.layout().section(header.index),
            };
            let Some(section) = section else { continue };
            sections.insert(header.index, section);
            if let Some(file_offset) = header.file_offset
                && let Ok(bytes @ [_, ..]) = code_file.contents(header.index)
            {
                contents.insert(
                    section.address,
                    Contents {
                        section,
                        file_offset,
                        bytes,
                    },
                );
            }
        }
        Self {
            debug_file: file,
            code_file,
            sections,
            contents,
            relative_addends: OnceLock::new(),
            local_entry_offsets: OnceLock::new(),
        }
    }

    /// The header of the file that has the code.
    pub fn header(&self) -> FileHeader {
        self.code_file.header()
    }

    /// The executable segments. A separate debug file that was opened alone has none.
    pub fn code_segments(&self) -> Vec<CodeSegment> {
        self.code_file
            .elf()
            .map_or_else(Vec::new, |file| file.code_segments())
    }

    /// Where the run-time unwinder looks for `.eh_frame_hdr`: the address of `PT_GNU_EH_FRAME`.
    pub fn search_table_address(&self) -> Option<u64> {
        self.code_file.elf()?.search_table_address()
    }

    /// Whether the file has a dynamic segment.
    pub fn is_dynamic(&self) -> bool {
        self.code_file.elf().is_some_and(|file| file.is_dynamic())
    }

    /// Whether any code section has its bytes. The error says why one cannot be read.
    pub fn has_code(&self) -> Result<bool, String> {
        let mut has_code = false;
        for (&index, section) in &self.sections {
            has_code |= section.is_code && !self.code_file.contents(index)?.is_empty();
        }
        Ok(has_code)
    }

    /// The bytes from an address to the end of its section. Empty if the file does not have them.
    pub fn bytes_at(&self, address: u64) -> &'a [u8] {
        self.contents_at(address).map_or(&[], |rest| rest.bytes)
    }

    /// The section that has bytes at an address, and those bytes up to its end.
    pub fn section_and_bytes_at(&self, address: u64) -> Option<(&'a Section, &'a [u8])> {
        self.contents_at(address)
            .map(|rest| (rest.section, rest.bytes))
    }

    /// The offset in the file of the byte at an address.
    pub fn file_offset(&self, address: u64) -> Option<u64> {
        Some(self.contents_at(address)?.file_offset)
    }

    fn contents_at(&self, address: u64) -> Option<Contents<'a>> {
        let (start, whole) = self.contents.range(..=address).next_back()?;
        let offset = address - start;
        let rest = Contents {
            section: whole.section,
            file_offset: whole.file_offset.checked_add(offset)?,
            bytes: whole.bytes.get(usize::try_from(offset).ok()?..)?,
        };
        (!rest.bytes.is_empty()).then_some(rest)
    }

    /// The stored bytes of the first section of this name. None if there is no such section.
    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        let header = self.code_file.section_named(name)?;
        Some(self.code_file.contents(header.index).unwrap_or_default())
    }

    /// The value of a field of a Linux module's `.modinfo`, such as `vermagic`.
    pub fn module_info(&self, key: &str) -> Option<&'a str> {
        let mut fields = self.section(".modinfo")?.split(|&byte| byte == 0);
        let value = fields.find_map(|field| field.strip_prefix(key.as_bytes())?.strip_prefix(b"="));
        str::from_utf8(value?).ok()
    }

    /// The 4-byte number that is stored at an address.
    pub fn u32_at(&self, address: u64) -> Option<u32> {
        Some(
            self.code_file
                .endian()
                .read_u32(self.bytes_at(address).get(..4)?),
        )
    }

    /// The 8-byte number that is stored at an address.
    pub fn u64_at(&self, address: u64) -> Option<u64> {
        Some(
            self.code_file
                .endian()
                .read_u64(self.bytes_at(address).get(..8)?),
        )
    }

    /// The pointer that is stored at an address of a linked file.
    pub fn pointer_at(&self, address: u64) -> Option<u64> {
        if self.debug_file.header().address_size == 4 {
            return self.u32_at(address).map(u64::from);
        }
        match self.u64_at(address)? {
            0 => Some(self.relative_addends().get(&address).copied().unwrap_or(0)),
            stored => Some(stored),
        }
    }

    /// A kernel that relocates itself, as on AArch64, can leave its pointers zero and have their
    /// values only as the addends of relative relocations.
    fn relative_addends(&self) -> &HashMap<u64, u64> {
        self.relative_addends.get_or_init(|| {
            let mut addends = HashMap::new();
            let Some(file) = self.code_file.elf() else {
                return addends;
            };
            file.dynamic_relocations(|entry| {
                if let (None, Some(addend)) = (entry.symbol, entry.addend) {
                    addends.insert(entry.offset, addend as u64);
                }
            });
            addends
        })
    }

    /// Visits an ELF object's relocations of the sections that `is_wanted` accepts, in the file's order.
    /// The error says why a table of relocations cannot be read.
    pub fn relocations(
        &self,
        is_wanted: impl Fn(&Section) -> bool,
        mut visit: impl FnMut(&'a Section, ProgramRelocation<'a>),
    ) -> Result<(), String> {
        let wanted = self
            .sections
            .iter()
            .filter(|(_, section)| is_wanted(section));
        let Some(file) = self.code_file.elf() else {
            return Ok(());
        };
        file.relocations(wanted.map(|(&index, _)| index), |index, entry| {
            let section = self.sections[&index];
            visit(section, self.relocation(section.address, entry));
        })
    }

    /// Visits the relocations that a loader applies to a linked ELF file.
    pub fn dynamic_relocations(&self, mut visit: impl FnMut(ProgramRelocation<'a>)) {
        if let Some(file) = self.code_file.elf() {
            file.dynamic_relocations(|entry| visit(self.relocation(0, entry)));
        }
    }

    fn relocation(&self, base: u64, entry: RelocationEntry<'a>) -> ProgramRelocation<'a> {
        let symbol = entry.symbol.and_then(|symbol| {
            if matches!(
                symbol.definition,
                Definition::Undefined | Definition::Common
            ) {
                let (index, name) = (symbol.index, symbol.text()?);
                return Some(RelocationSymbol::External { index, name });
            }
            // Clang's `.L_MergedGlobals` holds several variables.
            let is_label = symbol.name.is_some_and(|name| name.starts_with(b".L"));
            Some(RelocationSymbol::Defined {
                address: self.address_of(&symbol)?,
                is_variable: symbol.kind == SymbolKind::Variable && !is_label,
            })
        });
        ProgramRelocation {
            address: base.wrapping_add(entry.offset),
            kind: entry.kind,
            symbol: symbol.unwrap_or(RelocationSymbol::None),
            addend: entry.addend,
        }
    }

    fn address_of(&self, symbol: &SymbolEntry<'_>) -> Option<u64> {
        if !self.debug_file.is_object() {
            return Some(symbol.value);
        }
        let section = self.sections.get(&symbol.section()?)?;
        Some(section.address.wrapping_add(symbol.value))
    }

    /// Where calls from the same file arrive in the function that starts at `address`. Under
    /// 64-bit PowerPC's second ABI, that is after the code that sets up r2 (ELFv2 §2.3.2.1).
    pub fn local_entry(&self, address: u64) -> u64 {
        let offsets = self.local_entry_offsets.get_or_init(|| {
            // An object's symbols count from its sections, which are indexed as in `code_file`.
            let debug_file = self.debug_file.format();
            let file = if self.debug_file.is_object() {
                &self.code_file
            } else {
                &debug_file
            };
            (file.all_symbols(|_, _| true))
                .filter(|symbol| symbol.local_entry_offset > 0 && symbol.section().is_some())
                .filter_map(|symbol| Some((self.address_of(&symbol)?, symbol.local_entry_offset)))
                .collect()
        });
        address.saturating_add(offsets.get(&address).map_or(0, |&offset| offset.into()))
    }

    /// Whether the file refers to a symbol of this name that it does not define.
    pub fn imports(&self, name: &str) -> bool {
        self.code_file.symbols().any(|symbol| {
            symbol.definition == Definition::Undefined && symbol.name == Some(name.as_bytes())
        })
    }
}
