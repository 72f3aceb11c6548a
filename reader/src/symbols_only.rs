//! Names code that no DWARF describes, from the symbol tables.

use std::collections::HashSet;

use opdwarf_demangle::demangle_or_keep as demangle;
use opdwarf_dwarf::meaning::Position;

use crate::chain::{Candidate, Chain, Doubt};
use crate::symbolizer::Symbolizer;

impl<'a> Symbolizer<'a> {
    /// Gives a chain without frames one that has the name of the symbol at its address, and the doubt
    /// [`Doubt::SymbolOnly`]. Any other chain, and one that no symbol holds, stays as it is.
    pub fn or_symbol(&self, mut chain: Chain<'a>) -> Chain<'a> {
        let (Some(pc), []) = (chain.placed(), chain.frames()) else {
            return chain;
        };
        let functions = self.functions.symbols.at(self.units(), pc);
        let asked = chain.address.symbol();
        let innermost = functions.last().map(|symbol| symbol.address);
        let mut symbols: Vec<&str> =
            match functions.iter().find(|symbol| Some(symbol.name) == asked) {
                Some(symbol) => vec![symbol.name],
                None => (functions
                    .iter()
                    .filter(|symbol| Some(symbol.address) == innermost))
                .map(|symbol| symbol.name)
                .collect(),
            };
        // Assembly often gives its functions no size.
        if symbols.is_empty() {
            let label = self.units().symbols().at(pc);
            symbols.extend(
                label
                    .filter(|label| label.section.is_code)
                    .map(|label| label.name),
            );
        }
        // Nothing here tells aliases from folded functions, so each name is a candidate.
        let mut seen = HashSet::new();
        let names = symbols.into_iter().rev().map(demangle);
        let names = names.filter(|name| seen.insert(name.clone()));
        chain.candidates = Vec::from_iter(
            names.map(|name| Candidate::unowned(Some(name.into()), Position::default())),
        );
        if !chain.candidates.is_empty() {
            let cause = match self.units().file.missing_dwarf() {
                Some(error) => error.to_string(),
                None => "no function or line in the DWARF covers it".to_owned(),
            };
            chain.doubts = Vec::from_iter(Doubt::of_address(&chain.address));
            chain.doubts.push(Doubt::SymbolOnly { cause });
        }
        chain
    }
}
