//! Finds the symbols of every function that holds an address. Every lookup needs them, since only the symbol
//! table shows that a linker folded another function into the one that the DWARF has there.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::container::{Symbol, Symbols};
use opdwarf_dwarf::meaning::Units;

/// A pass over a kernel's symbol table costs a small part of sorting it, so the first lookups scan.
const MAX_SCANS: usize = 16;

/// The symbols of functions, by address.
#[derive(Default)]
pub(crate) struct FunctionSymbols {
    scans: AtomicUsize,
    /// Indexes in `Symbols::all`.
    index: OnceLock<Intervals<usize>>,
}

impl FunctionSymbols {
    /// The symbols of code that have a size and hold `pc`, by address, so the innermost is last.
    pub fn at<'a>(&self, units: &Units<'a>, pc: u64) -> Vec<Symbol<'a>> {
        let may_scan =
            self.index.get().is_none() && self.scans.fetch_add(1, Ordering::Relaxed) < MAX_SCANS;
        let scanned = may_scan.then(|| Symbols::scan(units.file, pc)).flatten();
        let mut found = scanned.unwrap_or_else(|| {
            let all = units.symbols().all();
            let index = self.index.get_or_init(|| {
                let code = all
                    .iter()
                    .zip(0..)
                    .filter(|(symbol, _)| symbol.section.is_code);
                Intervals::new(code.map(|(symbol, index)| (symbol.range(), index)))
            });
            index.at(pc).into_iter().map(|index| all[index]).collect()
        });
        found.retain(|symbol| symbol.section.is_code);
        if found.len() > 1 {
            found.sort_by_key(|symbol| {
                (
                    symbol.address,
                    symbol.size,
                    symbol.name,
                    !symbol.is_versioned,
                )
            });
            // `.dynsym` and symbol versions repeat a global name. Local symbols of one name are
            // functions of different units.
            found.dedup_by(|a, b| a.name == b.name && !(a.is_local && b.is_local));
        }
        found
    }
}
