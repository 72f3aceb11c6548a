//! Finds the units and subprograms that describe one piece of code.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use opdwarf_dwarf::container::Symbol;
use opdwarf_dwarf::meaning::{RowsKept, ScopeId};

use super::definitions::Definition;
use crate::site::Site;
use crate::symbol_names::{source_name, without_clone_suffix};
use crate::symbolizer::Symbolizer;

/// A unit that has something to say about the code, with the subprograms that describe it.
pub(super) struct Claimant<'s, 'a> {
    pub site: Site<'s, 'a>,
    pub subprograms: Vec<(ScopeId, Definition)>,
}

pub(super) struct Search<'s, 'a> {
    pub symbolizer: &'s Symbolizer<'a>,
    pub code: Range<u64>,
    /// The symbols that hold the code, by their source names.
    pub symbols: BTreeMap<String, Vec<Symbol<'a>>>,
    /// Their own names, without the suffixes of clones.
    stems: HashSet<&'a str>,
    /// The unit whose code the linker kept is first.
    pub claimants: Vec<Claimant<'s, 'a>>,
}

impl<'s, 'a> Search<'s, 'a> {
    /// Starts from the units that claim the start of `code`, and the symbols that hold it.
    pub fn run(
        symbolizer: &'s Symbolizer<'a>,
        code: Range<u64>,
        units: &[usize],
        symbols: &[Symbol<'a>],
    ) -> Self {
        let mut search = Self {
            symbolizer,
            code,
            symbols: BTreeMap::new(),
            stems: HashSet::new(),
            claimants: Vec::new(),
        };
        for symbol in symbols {
            let same_name = search.symbols.entry(source_name(symbol.name));
            same_name.or_default().push(*symbol);
            search.stems.insert(without_clone_suffix(symbol.name));
        }
        search.add_covering(units);
        search.add_dropped(symbolizer.may_lack_symbols(symbols));
        search.add_dropped_without_rows();
        search
    }

    fn site(&self, unit: usize) -> Option<Site<'s, 'a>> {
        let site = self
            .symbolizer
            .site_in(unit, self.code.start, RowsKept::Last);
        site.ok()
    }

    fn has_row_at_start(&self, site: &Site<'_, '_>) -> bool {
        let start = self.code.start..self.code.start.saturating_add(1);
        let mut sequences = site.sequences.iter().map(|&id| site.lines.sequence(id));
        sequences.any(|rows| !rows.rows_in(start.clone()).is_empty())
    }

    /// The source names of the symbols that may be this function's.
    pub fn names_of<'n>(&'n self, definition: &'n Definition) -> Vec<&'n str> {
        if self.symbols.contains_key(&definition.name) {
            return vec![&definition.name];
        } else if definition.linkage_name.is_some() {
            return Vec::new();
        }
        let names = self.symbols.keys().map(String::as_str);
        let mut names: Vec<&str> = names.filter(|name| definition.may_be(name)).collect();
        // A template's arguments settle it, where the compiler spells them as the demangler does.
        let has_arguments = |name: &&str| name.contains(&definition.name);
        if names.iter().any(has_arguments) {
            names.retain(has_arguments);
        }
        names
    }

    /// The source names that have more functions than subprograms were found for. A subprogram with
    /// a bare name, which fits several, accounts for those only if as many subprograms fit them.
    fn unexplained(&self) -> Vec<String> {
        let mut fitting: HashMap<Vec<&str>, usize> = HashMap::new();
        let subprograms = self.claimants.iter().flat_map(|unit| &unit.subprograms);
        for (_, definition) in subprograms {
            *fitting.entry(self.names_of(definition)).or_default() += 1;
        }
        let mut found: HashMap<&str, usize> = HashMap::new();
        for (names, count) in fitting {
            for name in &names {
                *found.entry(name).or_default() += count / names.len();
            }
        }
        let is_unexplained = |(name, symbols): &(&String, &Vec<Symbol<'_>>)| {
            // Static functions of several units may have one name.
            let repeats = symbols.iter().filter(|other| other.name == symbols[0].name);
            found.get(name.as_str()).copied().unwrap_or(0) < repeats.count()
        };
        let names = self.symbols.iter().filter(is_unexplained);
        names.map(|(name, _)| name.clone()).collect()
    }

    /// The subprograms whose ranges hold the code, as gold leaves those of folded functions. GNU ld
    /// and gold also point every unit's copy of an inline function at the one that they kept.
    fn add_covering(&mut self, units: &[usize]) {
        let mut seen = HashSet::new();
        let mut seen_rows = HashSet::new();
        for (place, &unit) in units.iter().enumerate() {
            let Some(site) = self.site(unit) else {
                continue;
            };
            let read = |id| (id, Definition::read(site.units, site.die(id)));
            let subprograms: Vec<_> = site.subprograms().map(read).collect();
            let mut is_new = place == 0;
            for (_, definition) in &subprograms {
                is_new |= definition.identity().is_none_or(|key| seen.insert(key));
            }
            for &id in &site.sequences {
                let rows = site.lines.sequence(id).rows_in(self.code.clone());
                let lines = Vec::from_iter(rows.iter().map(|row| (row.line, row.column)));
                let is_other = seen_rows.insert(lines.first().copied());
                is_new |= is_other && subprograms.is_empty() && self.has_row_at_start(&site);
            }
            if is_new {
                self.claimants.push(Claimant { site, subprograms });
            }
        }
    }

    /// The subprograms that lld and mold mark as dropped. Their line sequences stay at the shared
    /// address, which tells them from unused functions and from further copies of an inline function.
    fn add_dropped(&mut self, may_lack_symbols: bool) {
        let names = self.unexplained();
        if !names.is_empty() || may_lack_symbols {
            for site in self.other_units() {
                if self.has_row_at_start(&site) {
                    let subprograms = Vec::new();
                    self.claimants.push(Claimant { site, subprograms });
                }
            }
        }
        for index in 0..self.claimants.len() {
            let Claimant { site, subprograms } = &self.claimants[index];
            if site.sequences.len() > subprograms.len() {
                let dropped = self.dropped_in(site, &names);
                self.claimants[index].subprograms.extend(dropped);
            }
        }
    }

    /// A tool may drop a folded function's sequence with its DIE. Then its name and size must do.
    fn add_dropped_without_rows(&mut self) {
        let mut names = self.unexplained_originals();
        if let Some(Claimant { site, subprograms }) = self.claimants.first() {
            let known: HashSet<ScopeId> = subprograms.iter().map(|(id, _)| *id).collect();
            let mut dropped = self.dropped_in(site, &names);
            dropped.retain(|(id, _)| !known.contains(id));
            self.claimants[0].subprograms.extend(dropped);
            names = self.unexplained_originals();
        }
        if names.is_empty() {
            return;
        }
        for site in self.other_units() {
            let mut subprograms = self.dropped_in(&site, &names);
            // Any unit may have had a static function of that name, which nothing called.
            subprograms.retain(|(_, definition)| {
                let mut symbols = self
                    .names_of(definition)
                    .into_iter()
                    .flat_map(|name| &self.symbols[name]);
                definition.is_external || symbols.any(|symbol| symbol.is_local)
            });
            if !subprograms.is_empty() {
                self.claimants.push(Claimant { site, subprograms });
                names = self.unexplained_originals();
            }
        }
    }

    /// Without the names that `.symver` gave, which override and so drop any function of that name.
    pub fn unexplained_originals(&self) -> Vec<String> {
        let mut names = self.unexplained();
        names.retain(|name| !self.symbols[name][0].is_versioned);
        names
    }

    /// The units that are no claimants yet, and that lost a range which may have been this code.
    fn other_units(&self) -> Vec<Site<'s, 'a>> {
        let mut units = self
            .symbolizer
            .units_with_dropped_code(&self.section_sizes());
        for claimant in &self.claimants {
            units.remove(&claimant.site.unit_index);
        }
        units
            .into_iter()
            .filter_map(|unit| self.site(unit))
            .collect()
    }

    /// The sizes that the dropped section may have: the function's, or its unit's range around it.
    fn section_sizes(&self) -> Vec<u64> {
        let mut sizes = vec![self.code.end - self.code.start];
        sizes.extend(self.symbols.values().flatten().map(|symbol| symbol.size));
        if let Some(first) = self.claimants.first() {
            let unit = first.site.unit.skeleton().unwrap_or(first.site.unit);
            let entries = unit.root().range_entries().unwrap_or_default();
            let around = (entries.iter().filter_map(|entry| entry.code()))
                .find(|range| range.contains(&self.code.start));
            sizes.extend(around.map(|range| range.end - range.start));
        }
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    /// The scope of a definition, if it is dropped code of the right size.
    pub fn dropped_scope(&self, site: &Site<'_, '_>, definition: &Definition) -> Option<ScopeId> {
        let scopes = site.scopes();
        let by_offset = |scope: &opdwarf_dwarf::meaning::Scope<'_>| scope.offset;
        let id = (scopes.list).binary_search_by_key(&definition.offset, by_offset);
        let id = id.ok()?;
        let size = self.code.end - self.code.start;
        let fits = scopes.entries(id).iter().any(|entry| {
            (scopes.list[id].discarded || entry.discarded)
                && entry.dropped_size().is_none_or(|own| own == size)
        });
        fits.then_some(id)
    }

    fn dropped_in(&self, site: &Site<'_, 'a>, names: &[String]) -> Vec<(ScopeId, Definition)> {
        let mut found = BTreeMap::new();
        for name in names {
            let mut named = site.definitions().named(name);
            // The instances of a Rust generic may differ only in their symbols' hashes.
            let has_symbol = |definition: &&Definition| self.stems.contains(definition.symbol());
            if named.iter().any(has_symbol) {
                named.retain(has_symbol);
            }
            for definition in named {
                let id = self.dropped_scope(site, definition);
                found.extend(id.map(|id| (id, definition.clone())));
            }
        }
        found.into_iter().collect()
    }
}
