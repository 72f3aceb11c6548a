//! Tells the real function at address 0 from the dropped ones that a linker leaves there too.

use opdwarf_demangle::demangle_or_keep;

use super::format::{SymbolEntry, SymbolKind};

/// What the symbol table says of the start of the code, where that is address 0.
#[derive(Debug, Default)]
pub(crate) struct AtZero {
    /// The name and size of each symbol at 0 that has a size.
    symbols: Vec<(String, u64)>,
    next_function: Option<u64>,
}

impl AtZero {
    /// `code` is the index of the section that starts at address 0.
    pub fn new<'d>(symbols: impl Iterator<Item = SymbolEntry<'d>>, code: usize) -> Self {
        let mut found = Self::default();
        for symbol in symbols.filter(|symbol| symbol.size > 0) {
            let address = symbol.start;
            if address == 0 && symbol.section() == Some(code) {
                let name = demangle_or_keep(symbol.text().unwrap_or_default());
                found.symbols.push((name, symbol.size));
            } else if address > 0 && symbol.kind == SymbolKind::Function {
                found.next_function = Some(address.min(found.next_function.unwrap_or(address)));
            }
        }
        found
    }

    /// Whether the symbols show that no such function lies at `0..size`.
    pub fn rules_out(&self, size: u64, name: Option<&str>) -> bool {
        if self.symbols.is_empty() {
            return self.next_function.is_some_and(|next| next < size);
        }
        // A symbol may have a prefix, or a suffix such as `.isra.0`.
        let is_its_own = |symbol: &(String, u64)| {
            symbol.1 == size && symbol.0.contains(name.unwrap_or_default())
        };
        !self.symbols.iter().any(is_its_own)
    }
}
