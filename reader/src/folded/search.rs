//! Finds the units and subprograms that describe one piece of code.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use opdwarf_dwarf::container::Symbol;
use opdwarf_dwarf::meaning::ScopeId;

use crate::symbol_names::{source_name, without_clone_suffix};
use crate::units::Definition;
use crate::units::UnitFinder;
use crate::units::UnitLookup;

/// A unit that has something to say about the code, with the subprograms that describe it.
pub(super) struct Claimant<'s, 'a> {
    pub lookup: UnitLookup<'s, 'a>,
    pub subprograms: Vec<(ScopeId, Definition)>,
}

/// The search for the functions that share one piece of code.
pub(super) struct Search<'s, 'a> {
    pub finder: &'s UnitFinder<'a>,
    pub code: Range<u64>,
    /// The symbols that hold the code, by their source names.
    pub symbols: BTreeMap<String, Vec<Symbol<'a>>>,
    /// The names of those symbols, without the suffixes of clones.
    stems: HashSet<&'a str>,
    /// The units that describe the code. The one whose code the linker kept is first.
    pub claimants: Vec<Claimant<'s, 'a>>,
}

impl<'s, 'a> Search<'s, 'a> {
    /// Starts from the units that claim the start of `code`, and the symbols that hold it.
    pub fn run(
        finder: &'s UnitFinder<'a>,
        code: Range<u64>,
        units: &[usize],
        symbols: &[Symbol<'a>],
        may_lack_symbols: bool,
    ) -> Self {
        let mut search = Self {
            finder,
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
        search.add_dropped(may_lack_symbols);
        search.add_dropped_without_rows();
        search
    }

    fn lookup(&self, unit: usize) -> Option<UnitLookup<'s, 'a>> {
        let lookup = self.finder.lookup_in(unit, self.code.start);
        lookup.ok()
    }

    fn has_row_at_start(&self, lookup: &UnitLookup<'_, '_>) -> bool {
        let start = self.code.start..self.code.start.saturating_add(1);
        let mut sequences = lookup.sequences.iter();
        sequences.any(|&index| lookup.first_row_in(index, start.clone()).is_some())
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
    /// an unqualified name that matches several symbols accounts for those only if as many subprograms match them.
    fn unexplained(&self) -> Vec<String> {
        let mut matching: HashMap<Vec<&str>, usize> = HashMap::new();
        let subprograms = self.claimants.iter().flat_map(|unit| &unit.subprograms);
        for (_, definition) in subprograms {
            *matching.entry(self.names_of(definition)).or_default() += 1;
        }
        let mut found: HashMap<&str, usize> = HashMap::new();
        for (names, count) in matching {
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
        for (index, &unit) in units.iter().enumerate() {
            let Some(lookup) = self.lookup(unit) else {
                continue;
            };
            let read = |id| (id, Definition::read(lookup.units, lookup.die(id)));
            let subprograms: Vec<_> = lookup.subprograms().map(read).collect();
            let mut is_new = index == 0;
            for (_, definition) in &subprograms {
                is_new |= definition.identity().is_none_or(|key| seen.insert(key));
            }
            for &id in &lookup.sequences {
                let first = lookup.first_row_in(id, self.code.clone());
                let is_other = seen_rows.insert(first.map(|row| (row.line, row.column)));
                is_new |= is_other && subprograms.is_empty() && self.has_row_at_start(&lookup);
            }
            if is_new {
                self.claimants.push(Claimant {
                    lookup,
                    subprograms,
                });
            }
        }
    }

    /// The subprograms that lld and mold mark as dropped. Their line sequences stay at the shared
    /// address, which tells them from unused functions and from further copies of an inline function.
    fn add_dropped(&mut self, may_lack_symbols: bool) {
        let names = self.unexplained();
        if !names.is_empty() || may_lack_symbols {
            for lookup in self.other_units() {
                if self.has_row_at_start(&lookup) {
                    let subprograms = Vec::new();
                    self.claimants.push(Claimant {
                        lookup,
                        subprograms,
                    });
                }
            }
        }
        for index in 0..self.claimants.len() {
            let Claimant {
                lookup,
                subprograms,
            } = &self.claimants[index];
            if lookup.sequences.len() > subprograms.len() {
                let dropped = self.dropped_in(lookup, &names);
                self.claimants[index].subprograms.extend(dropped);
            }
        }
    }

    /// A tool may drop a folded function's sequence with its DIE. Then only its name and size identify it.
    fn add_dropped_without_rows(&mut self) {
        let mut names = self.unexplained_originals();
        if let Some(Claimant {
            lookup,
            subprograms,
        }) = self.claimants.first()
        {
            let known: HashSet<ScopeId> = subprograms.iter().map(|(id, _)| *id).collect();
            let mut dropped = self.dropped_in(lookup, &names);
            dropped.retain(|(id, _)| !known.contains(id));
            self.claimants[0].subprograms.extend(dropped);
            names = self.unexplained_originals();
        }
        if names.is_empty() {
            return;
        }
        for lookup in self.other_units() {
            let mut subprograms = self.dropped_in(&lookup, &names);
            // Any unit may have had a static function of that name, which nothing called.
            subprograms.retain(|(_, definition)| {
                let mut symbols = self
                    .names_of(definition)
                    .into_iter()
                    .flat_map(|name| &self.symbols[name]);
                definition.is_external || symbols.any(|symbol| symbol.is_local)
            });
            if !subprograms.is_empty() {
                self.claimants.push(Claimant {
                    lookup,
                    subprograms,
                });
                names = self.unexplained_originals();
            }
        }
    }

    /// Like `unexplained`, but without the names that `.symver` gave. Such a name overrides any
    /// function that has it, and so makes the linker drop that function.
    pub fn unexplained_originals(&self) -> Vec<String> {
        let mut names = self.unexplained();
        names.retain(|name| !self.symbols[name][0].is_versioned);
        names
    }

    /// The units that are not yet claimants, and that lost a range which may have been this code.
    fn other_units(&self) -> Vec<UnitLookup<'s, 'a>> {
        let mut units = self.finder.units_with_dropped_code(&self.section_sizes());
        for claimant in &self.claimants {
            units.remove(&claimant.lookup.unit_index());
        }
        units
            .into_iter()
            .filter_map(|unit| self.lookup(unit))
            .collect()
    }

    /// The sizes that the dropped section may have: the function's, or its unit's range around it.
    fn section_sizes(&self) -> Vec<u64> {
        let mut sizes = vec![self.code.end - self.code.start];
        sizes.extend(self.symbols.values().flatten().map(|symbol| symbol.size));
        if let Some(first) = self.claimants.first() {
            let unit = first.lookup.unit.skeleton().unwrap_or(first.lookup.unit);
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
    pub fn dropped_scope(
        &self,
        lookup: &UnitLookup<'_, '_>,
        definition: &Definition,
    ) -> Option<ScopeId> {
        let scopes = lookup.scopes();
        let by_offset = |scope: &opdwarf_dwarf::meaning::Scope<'_>| scope.offset;
        let id = (scopes.list).binary_search_by_key(&definition.offset, by_offset);
        let id = id.ok()?;
        let size = self.code.end - self.code.start;
        let has_size = scopes.entries(id).iter().any(|entry| {
            (scopes.list[id].discarded || entry.discarded)
                && entry.dropped_size().is_none_or(|own| own == size)
        });
        has_size.then_some(id)
    }

    /// The dropped subprograms of one unit that have one of these source names and the code's size.
    fn dropped_in(
        &self,
        lookup: &UnitLookup<'_, 'a>,
        names: &[String],
    ) -> Vec<(ScopeId, Definition)> {
        let mut found = BTreeMap::new();
        for name in names {
            let mut named = lookup.definitions().named(name);
            // The instances of a Rust generic may differ only in their symbols' hashes.
            let has_symbol = |definition: &&Definition| self.stems.contains(definition.symbol());
            if named.iter().any(has_symbol) {
                named.retain(has_symbol);
            }
            for definition in named {
                let id = self.dropped_scope(lookup, definition);
                found.extend(id.map(|id| (id, definition.clone())));
            }
        }
        found.into_iter().collect()
    }
}
