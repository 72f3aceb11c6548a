//! Finds the symbols at an address, for the rules that ask this of every function and variable.

use opdwarf_dwarf::container::Symbol;

use crate::file_context::{FileAnalysis, FileContext};

/// The address of each of the program's symbols, in their order. Unlike the symbols themselves, a
/// kernel's addresses fit in the processor's cache.
pub struct SymbolAddresses(Vec<u64>);

impl FileAnalysis for SymbolAddresses {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let symbols = file.program.symbols().all();
        Self(symbols.iter().map(|symbol| symbol.address).collect())
    }
}

impl SymbolAddresses {
    /// The symbols that start at an address, with the largest last.
    pub fn starting_at<'f, 'a>(
        &self,
        file: &FileContext<'f, 'a>,
        address: u64,
    ) -> &'f [Symbol<'a>] {
        let start = self.0.partition_point(|&other| other < address);
        let later = &self.0[start..];
        let count = match later.iter().take(8).position(|&other| other != address) {
            Some(count) => count,
            None => later.partition_point(|&other| other == address),
        };
        &file.program.symbols().all()[start..start + count]
    }
}
