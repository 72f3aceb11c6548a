//! A function's bundles in order, with each operation's chain.

use std::collections::HashSet;
use std::ops::Range;

use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::container::{Error, Symbol};
use opdwarf_dwarf::meaning::IA64_BUNDLE_SIZE;

use crate::address::Address;
use crate::chain::Chain;
use crate::functions::Functions;
use crate::image::Image;
use crate::symbol_names::{has_further_name, source_name, without_clone_suffix};
use crate::units::UnitLookup;

/// One bundle of a listing. Where the file does not record the bounds of bundles, it is the code up to
/// the next row or scope.
pub struct Listed<'a> {
    /// Its first address.
    pub address: Address<'a>,
    /// Its size in bytes.
    pub size: u64,
    /// The chain of each operation, with its text, if the file has that.
    pub operations: Vec<(Chain<'a>, Option<String>)>,
}

impl<'a> Image<'a> {
    /// An address in a function, given as any address is, or by a C++ or Rust name.
    pub fn find_function(&self, name: &str) -> Result<Address<'a>, Error> {
        let units = self.symbolizer.units();
        self.symbolizer.parse_address(name).or_else(|error| {
            let is_named = |own: &str| {
                own.strip_prefix(name.trim()).is_some_and(|rest| {
                    rest.is_empty() || (rest.starts_with('(') && !has_further_name(rest))
                })
            };
            let code = units
                .symbols()
                .within(0..=u64::MAX)
                .iter()
                .filter(|symbol| symbol.section.is_code && symbol.name.starts_with('_'));
            let mut found: Vec<_> = code
                .filter(|symbol| is_named(&demangle_or_keep(symbol.name)))
                .collect();
            // The listing of a function has its cold part too.
            let is_whole = |symbol: &&Symbol<'_>| without_clone_suffix(symbol.name) == symbol.name;
            if found.iter().any(is_whole) {
                found.retain(|symbol| is_whole(symbol) || !symbol.name.contains(".cold"));
            }
            // Overloads that were folded have one address, and lines of their own.
            found.dedup_by_key(|symbol| (symbol.address, source_name(symbol.name)));
            match found[..] {
                [] => Err(error),
                [symbol] => Ok(Address::of_symbol(units.layout(), symbol)),
                _ => Err(crate::address::ambiguous(
                    name,
                    found
                        .iter()
                        .map(|symbol| {
                            format!("{} ({})", symbol.name, demangle_or_keep(symbol.name))
                        })
                        .collect(),
                )),
            }
        })
    }

    /// The bundles in every part of the function that holds the address. Empty if the DWARF has none there.
    pub fn list(&self, within: &Address<'a>) -> Result<Vec<Listed<'a>>, Error> {
        let Some(functions) = self.symbolizer.functions_at(within)? else {
            return Ok(Vec::new());
        };
        let mut listed = Vec::new();
        for code in self.function_code(functions.lookup()) {
            listed.append(&mut self.list_range(code, within)?);
        }
        Ok(listed)
    }

    /// The bundles of one range of the function that `within` names.
    pub(crate) fn list_range(
        &self,
        code: Range<u64>,
        within: &Address<'a>,
    ) -> Result<Vec<Listed<'a>>, Error> {
        let (text, layout) = (self.symbolizer.op_text()?, self.symbolizer.units().layout());
        let recorded = text.within(code.clone()).iter();
        let mut bundles: Vec<(Range<u64>, Vec<Option<String>>)> = recorded
            .map(|bundle| (bundle.code.clone(), text.texts(bundle).collect()))
            .collect();
        if bundles.is_empty() {
            let bounds = self.bounds(code, within)?;
            bundles.extend(bounds.windows(2).map(|pair| (pair[0]..pair[1], Vec::new())));
        }
        let mut listed = Vec::new();
        for (code, mut texts) in bundles {
            let address = match layout.code_at(code.start) {
                Some(section) => Address::in_section(layout, section, code.start),
                None => self.symbolizer.address(code.start)?,
            };
            let address = address.by_same_text(within);
            let count = self.operation_count(&address)?.into();
            // In the legacy encoding, one chain stands for all of a bundle's operations.
            if count == 1 && texts.len() > 1 {
                let all: Vec<String> = texts.drain(..).flatten().collect();
                texts.push((!all.is_empty()).then(|| all.join("; ")));
            }
            texts.resize(count, None);
            let chains = self.symbolizer.lookup_bundle(&address)?;
            listed.push(Listed {
                address,
                size: code.end - code.start,
                operations: chains.into_iter().zip(texts).collect(),
            });
        }
        Ok(listed)
    }

    /// The ranges of the subprogram, or for assembly of the symbol.
    fn function_code(&self, lookup: &UnitLookup<'_, 'a>) -> Vec<Range<u64>> {
        let innermost = lookup.claims(0).innermost.first().copied();
        match innermost.and_then(|id| lookup.scopes().calls(id).last()) {
            Some(function) if !lookup.is_restored => lookup.scopes().code(function).collect(),
            _ => Vec::from_iter(
                self.symbolizer
                    .units()
                    .symbols()
                    .at(lookup.pc)
                    .map(Symbol::range),
            ),
        }
    }

    /// The ends of the code, and each address between them where a row or a scope starts or ends.
    fn bounds(&self, code: Range<u64>, within: &Address<'a>) -> Result<Vec<u64>, Error> {
        let mut bounds = vec![code.start];
        let functions = self.symbolizer.functions.at(code.start, within.symbol())?;
        // A folded function's inlined calls start and end where those of the kept one do.
        let kept = self.symbolizer.functions.units.lookup(code.start)?;
        let mut units = HashSet::new();
        for lookup in functions.iter().flat_map(Functions::lookups) {
            let rows = lookup
                .first_sequence()
                .map_or(&[][..], |index| lookup.rows(index).rows_in(code.clone()));
            bounds.extend(rows.iter().map(|row| row.address));
        }
        for lookup in functions.iter().flat_map(Functions::lookups).chain(&kept) {
            if units.insert(lookup.unit_index()) {
                bounds.extend(lookup.scope_bounds(code.clone()));
            }
        }
        // On IA-64 an address's low bits are the slot.
        if kept.is_some_and(|lookup| lookup.is_ia64()) {
            for at in &mut bounds {
                *at -= *at % IA64_BUNDLE_SIZE;
            }
        }
        bounds.push(code.end);
        bounds.sort_unstable();
        bounds.dedup();
        Ok(bounds)
    }
}
