//! The names of an ELF file's symbols and sections, for messages.

use super::file::File;
use crate::container::format::SymbolKind;
use crate::container::layout::Layout;

/// Looks up the names of an ELF file's sections and symbols by their indexes.
pub struct StoredNames<'d>(Option<File<'d>>);

impl<'d> StoredNames<'d> {
    /// Reads the headers of the ELF file in `data`. If they are damaged, no name is known.
    pub(crate) fn new(data: &'d [u8]) -> Self {
        Self(File::parse(data).ok())
    }

    /// The name of the section of this index, or `section` and the index if it has none.
    pub fn section(&self, index: usize) -> String {
        match self.0.as_ref().and_then(|file| file.section_name(index)) {
            Some(name) => String::from_utf8_lossy(name).into_owned(),
            None => format!("section {index}"),
        }
    }

    /// The name of the section that defines the symbol of this index, or else the symbol's own.
    pub fn target(&self, symbol: u32) -> String {
        let name = |file: &File<'d>| {
            let symbol = file.symbol(symbol as usize)?;
            Some(match symbol.section() {
                Some(index) => self.section(index),
                None => format!("`{}`", String::from_utf8_lossy(symbol.name?)),
            })
        };
        let name = self.0.as_ref().and_then(name);
        name.unwrap_or_else(|| "no symbol".to_owned())
    }

    /// The value and name of each function's symbol, sorted.
    pub fn functions(&self, layout: &Layout) -> Vec<(u64, &'d [u8])> {
        let symbols = self.0.iter().flat_map(File::symbols);
        let functions = symbols.filter(|symbol| symbol.kind == SymbolKind::Function);
        let mut placed = Vec::from_iter(functions.filter_map(|symbol| {
            let section = layout.section(symbol.section()?)?;
            let base = if layout.is_relocatable {
                section.address
            } else {
                0
            };
            Some((base.wrapping_add(symbol.value), symbol.name?))
        }));
        placed.sort_unstable();
        placed
    }
}
