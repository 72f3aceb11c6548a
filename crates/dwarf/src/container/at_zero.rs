//! Tells the real function at address 0 from the dropped ones that a linker leaves there too.

use object::{Object, ObjectSymbol, SymbolKind};
use opdwarf_demangle::demangle_or_keep;

/// What the symbol table says of the start of the code, where that is address 0.
#[derive(Debug, Default)]
pub(crate) struct AtZero {
    /// The name and size of each symbol at 0 that has a size.
    symbols: Vec<(String, u64)>,
    next_function: Option<u64>,
}

impl AtZero {
    pub fn new(elf: &object::File<'_>, code: object::SectionIndex) -> Self {
        let mut found = Self::default();
        for symbol in elf.symbols().filter(|symbol| symbol.size() > 0) {
            // A Thumb function's symbol has its low bit set.
            let address =
                symbol.address() & !u64::from(elf.architecture() == object::Architecture::Arm);
            if address == 0 && symbol.section_index() == Some(code) {
                found.symbols.push((
                    demangle_or_keep(symbol.name().unwrap_or_default()),
                    symbol.size(),
                ));
            } else if address > 0 && symbol.kind() == SymbolKind::Text {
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
