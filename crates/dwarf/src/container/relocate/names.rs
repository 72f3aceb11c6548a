//! The names of an ELF file's symbols and sections, for messages.

use object::{Object, ObjectSection, ObjectSymbol, SectionIndex, SymbolIndex, SymbolKind};

use crate::container::layout::Layout;

pub struct ElfNames<'d>(Option<object::File<'d>>);

impl<'d> ElfNames<'d> {
    pub fn new(data: &'d [u8]) -> Self {
        Self(object::File::parse(data).ok())
    }

    pub fn section(&self, index: usize) -> String {
        let name = |elf: &object::File<'d>| {
            let section = elf.section_by_index(SectionIndex(index)).ok()?;
            Some(String::from_utf8_lossy(section.name_bytes().ok()?).into())
        };
        let name = self.0.as_ref().and_then(name);
        name.unwrap_or_else(|| format!("section {index}"))
    }

    /// The name of the section that defines a symbol, or else the symbol's own.
    pub fn target(&self, symbol: u32) -> String {
        let name = |elf: &object::File<'d>| {
            let symbol = elf.symbol_by_index(SymbolIndex(symbol as usize)).ok()?;
            Some(match symbol.section_index() {
                Some(index) => self.section(index.0),
                None => format!("`{}`", String::from_utf8_lossy(symbol.name_bytes().ok()?)),
            })
        };
        let name = self.0.as_ref().and_then(name);
        name.unwrap_or_else(|| "no symbol".to_owned())
    }

    /// Each function's address and name, sorted.
    pub fn functions(&self, layout: &Layout) -> Vec<(u64, &'d [u8])> {
        let symbols = self.0.iter().flat_map(|elf| elf.symbols());
        let functions = symbols.filter(|symbol| symbol.kind() == SymbolKind::Text);
        let placed = functions.filter_map(|symbol| {
            let section = layout.section(symbol.section_index()?)?;
            let start = if layout.is_relocatable {
                section.address
            } else {
                0
            };
            Some((
                start.wrapping_add(symbol.address()),
                symbol.name_bytes().ok()?,
            ))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_unstable();
        placed
    }
}
