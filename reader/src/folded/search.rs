//! Collects the functions that share one piece of code, from the DIEs, the rows and the symbols.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use gimli::AttributeValue;

use super::definitions::{Definition, source_start};
use super::inlined::{self, Described};
use super::rows::SequenceMatcher;
use super::{Description, Function};
use crate::demangle::is_mangled;
use crate::die::Position;
use crate::lines::Rows;
use crate::scopes::ScopeId;
use crate::site::Site;
use crate::symbol_names::{source_name, without_clone_suffix};
use crate::symbolizer::Symbolizer;
use crate::symbols::Symbol;

/// A unit that has something to say about the code, with the subprograms that describe it.
struct Claimant<'s, 'a> {
    site: Site<'s, 'a>,
    subprograms: Vec<(ScopeId, Definition)>,
}

struct Search<'s, 'a> {
    symbolizer: &'s Symbolizer<'a>,
    code: Range<u64>,
    /// The symbols that hold the code, by their source names.
    symbols: BTreeMap<String, Vec<Symbol<'a>>>,
    claimants: Vec<Claimant<'s, 'a>>,
}

/// The functions at the start of `code`, which these units claim. The one that the linker kept is
/// first. The result is empty or has one function if the symbols are only aliases.
pub(super) fn functions<'a>(
    symbolizer: &Symbolizer<'a>,
    code: Range<u64>,
    units: &[usize],
    symbols: &[Symbol<'a>],
) -> Vec<Function<'a>> {
    let mut search = Search {
        symbolizer,
        code,
        symbols: BTreeMap::new(),
        claimants: Vec::new(),
    };
    for symbol in symbols {
        let same_name = search.symbols.entry(source_name(symbol.name));
        same_name.or_default().push(*symbol);
    }
    search.add_covering(units);
    let kept_count = search.subprogram_count();
    search.add_dropped();
    let mut functions = search.with_rows();
    if kept_count > 0 {
        search.add_merged(&mut functions);
    }
    search.add_unexplained(&mut functions, kept_count);
    functions
}

impl<'s, 'a> Search<'s, 'a> {
    fn site(&self, unit: usize) -> Option<Site<'s, 'a>> {
        let site = self.symbolizer.site_in(unit, self.code.start, Rows::Last);
        site.ok()
    }

    fn subprogram_count(&self) -> usize {
        let claimants = self.claimants.iter();
        claimants.map(|claimant| claimant.subprograms.len()).sum()
    }

    fn has_row_at_start(&self, site: &Site<'_, '_>) -> bool {
        let start = self.code.start..self.code.start.saturating_add(1);
        let mut sequences = site.sequences.iter().map(|&id| site.lines.sequence(id));
        sequences.any(|rows| !rows.rows_in(start.clone()).is_empty())
    }

    /// The source names of the symbols that may be this function's.
    fn names_of<'n>(&'n self, definition: &'n Definition) -> Vec<&'n str> {
        if self.symbols.contains_key(&definition.name) {
            return vec![&definition.name];
        } else if definition.linkage_name.is_some() {
            return Vec::new();
        }
        let names = self.symbols.keys().map(String::as_str);
        names.filter(|name| definition.may_be(name)).collect()
    }

    /// The source names that have more functions than subprograms were found for.
    fn unexplained(&self) -> Vec<String> {
        let mut found: HashMap<&str, usize> = HashMap::new();
        let subprograms = self.claimants.iter().flat_map(|unit| &unit.subprograms);
        for (_, definition) in subprograms {
            if let [name] = self.names_of(definition)[..] {
                *found.entry(name).or_default() += 1;
            }
        }
        let is_unexplained = |(name, symbols): &(&String, &Vec<Symbol<'_>>)| {
            // Static functions of several units may have one name.
            let repeats = symbols.iter().filter(|it| it.name == symbols[0].name);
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
    fn add_dropped(&mut self) {
        let names = self.unexplained();
        let mut others = Vec::new();
        if !names.is_empty() || self.symbolizer.may_lack_symbols() {
            let known: HashSet<usize> =
                self.claimants.iter().map(|it| it.site.unit_index).collect();
            let units = self
                .symbolizer
                .units_with_dropped_code(&self.section_sizes());
            let units = units.into_iter().filter(|unit| !known.contains(unit));
            others.extend(units.filter_map(|unit| self.site(unit)));
        }
        let (with_rows, without_rows): (Vec<_>, Vec<_>) =
            (others.into_iter()).partition(|site| self.has_row_at_start(site));
        let claimant = |site| Claimant {
            site,
            subprograms: Vec::new(),
        };
        self.claimants.extend(with_rows.into_iter().map(claimant));
        for index in 0..self.claimants.len() {
            let Claimant { site, subprograms } = &self.claimants[index];
            if site.sequences.len() > subprograms.len() {
                let dropped = self.dropped_in(site, &names);
                self.claimants[index].subprograms.extend(dropped);
            }
        }
        // A tool may drop the sequence too.
        let mut names = self.unexplained();
        for index in 0..self.claimants.len() {
            let Claimant { site, subprograms } = &self.claimants[index];
            let known: HashSet<ScopeId> = subprograms.iter().map(|(id, _)| *id).collect();
            let mut dropped = self.dropped_in(site, &names);
            dropped.retain(|(id, _)| !known.contains(id));
            self.claimants[index].subprograms.extend(dropped);
        }
        names = self.unexplained();
        for site in without_rows {
            let subprograms = self.dropped_in(&site, &names);
            if !subprograms.is_empty() {
                self.claimants.push(Claimant { site, subprograms });
                names = self.unexplained();
            }
        }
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
    fn dropped_scope(&self, site: &Site<'_, '_>, definition: &Definition) -> Option<ScopeId> {
        let scopes = site.scopes();
        let by_offset = |scope: &crate::scopes::Scope<'_>| scope.offset;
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
            let has_symbol = |definition: &&Definition| {
                (self.symbols[name].iter()).any(|symbol| definition.has_symbol(symbol.name))
            };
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

    /// Gives each subprogram its sequence. One that is left over stands for a function too.
    fn with_rows(&self) -> Vec<Function<'a>> {
        let mut functions = Vec::new();
        let mut kept: Option<Described<'_, 's, 'a>> = None;
        for Claimant { site, subprograms } in &self.claimants {
            let matcher = SequenceMatcher::new(site, self.code.clone());
            let mut matched: Vec<(ScopeId, &Definition, Vec<usize>)> = Vec::new();
            for (id, definition) in subprograms {
                matched.push((*id, definition, matcher.best_for(*id)));
            }
            // A lone sequence belongs to the code that is there, and not to what was dropped.
            if site.sequences.len() == 1 && site.has_scopes() {
                let dropped = matched
                    .iter_mut()
                    .filter(|(id, ..)| !site.is_covered_by(*id));
                dropped.for_each(|(.., sequences)| sequences.clear());
            }
            let taken: HashSet<usize> = matched.iter().flat_map(|it| it.2.clone()).collect();
            let mut spare: Vec<usize> = matcher.distinct().collect();
            spare.retain(|id| !taken.contains(id));
            if !spare.is_empty() && site.sequences.len() > matched.len() {
                self.add_by_rows(site, &matcher, &mut spare, &mut matched);
            }
            let mut unmatched = 0;
            for (.., sequences) in matched.iter_mut().filter(|it| it.2.is_empty()) {
                unmatched += 1;
                sequences.clone_from(&spare);
                if spare.is_empty() && site.sequences.len() > 1 {
                    sequences.extend(matcher.distinct());
                }
            }
            if spare.len() <= unmatched {
                spare.clear();
            }
            for (id, definition, sequences) in matched {
                let described = Described {
                    site,
                    function: id,
                    rows: sequences.first().map(|&id| site.lines.sequence(id)),
                };
                let description = if site.is_covered_by(id) {
                    kept.get_or_insert(described);
                    Description::Covering(id)
                } else {
                    Description::Dropped(id, inlined::restore(described, kept, self.code.clone()))
                };
                let is_assembly = language(site) == Some(gimli::DW_LANG_Mips_Assembler);
                functions.push(Function {
                    unit: Some(site.unit_index),
                    sequences,
                    labelled_code: site.range_of(id).filter(|_| is_assembly),
                    ..self.named_function(definition, description)
                });
            }
            functions.extend(spare.into_iter().map(|id| Function {
                unit: Some(site.unit_index),
                sequences: vec![id],
                ..Function::new(Description::Rows)
            }));
        }
        functions
    }

    /// Where a folded function's symbol was stripped, its sequence still leads to its DIE.
    fn add_by_rows(
        &self,
        site: &Site<'s, 'a>,
        matcher: &SequenceMatcher<'_, 's, 'a>,
        spare: &mut Vec<usize>,
        matched: &mut Vec<(ScopeId, &'s Definition, Vec<usize>)>,
    ) {
        let known: HashSet<ScopeId> = matched.iter().map(|(id, ..)| *id).collect();
        let mut open: HashSet<usize> = spare.iter().copied().collect();
        for definition in site.definitions().all() {
            let is_visited = source_start(&definition.position).is_some_and(|start| {
                site.sequences.len() > 1 && matcher.visiting(&start).any(|id| open.contains(&id))
            });
            let is_lone = site.sequences.len() == 1 && {
                let rows = site.lines.sequence(site.sequences[0]);
                let in_text = |row| site.definitions().around(&site.position(Some(row)));
                let start = source_start(&definition.position);
                let mut rows = rows.rows_in(self.code.clone()).iter();
                !open.is_empty()
                    && self.dropped_scope(site, definition).is_some()
                    && start.is_some()
                    && rows.any(|row| in_text(row) == start.as_ref())
            };
            if (is_visited || is_lone)
                && let Some(id) = self.dropped_scope(site, definition)
                && !known.contains(&id)
            {
                let sequences = matcher.best_for(id);
                open.retain(|id| !sequences.contains(id));
                matched.push((id, definition, sequences));
            }
        }
        spare.retain(|id| open.contains(id));
    }

    fn named_function(&self, definition: &Definition, description: Description) -> Function<'a> {
        let names = self.names_of(definition);
        let symbols = names.iter().flat_map(|&name| &self.symbols[name]);
        let symbols: Vec<&str> = symbols.map(|symbol| symbol.name).collect();
        Function {
            own_symbol: (symbols.iter().copied()).find(|symbol| definition.has_symbol(symbol)),
            symbols,
            name: match names[..] {
                [name] if name != definition.name => Some(name.to_owned()),
                _ => None,
            },
            declaration: Some((definition.name.clone(), definition.position.clone())),
            ..Function::new(description)
        }
    }

    /// GCC's `-fipa-icf` makes one function an alias of another, and leaves it a DIE without code.
    /// An alias that the source asks for has no DIE, or only a declaration.
    fn add_merged(&self, functions: &mut Vec<Function<'a>>) {
        let found = functions
            .iter()
            .filter(|it| it.symbols.len() == 1 || it.name.is_some());
        let explained: HashSet<&str> = found.flat_map(|it| it.symbols.clone()).collect();
        let mut names = self.unexplained();
        names.retain(|name| !explained.contains(self.symbols[name][0].name));
        let Some(Claimant { site, subprograms }) = self.claimants.first() else {
            return;
        };
        if names.is_empty() {
            return;
        }
        let mut homes = vec![site.definitions()];
        if is_link_time_unit(site) {
            let units = 0..self.symbolizer.units.count();
            homes.extend(units.filter_map(|unit| self.symbolizer.definitions_in(unit)));
        }
        let is_kept = |definition: &Definition| {
            let same = |(_, kept): &(_, Definition)| {
                kept.name == definition.name && kept.position == definition.position
            };
            subprograms.iter().any(same)
        };
        for name in names {
            let symbol = &self.symbols[&name][0];
            let is_clone = without_clone_suffix(symbol.name) != symbol.name;
            let is_its_own = |definition: &&Definition| {
                // A C library's header may have an `extern inline` body for what is an alias here.
                let is_only_for_inlining = definition.is_abstract
                    && definition.is_external
                    && !(is_clone || is_mangled(symbol.name));
                (symbol.is_local || definition.is_external)
                    && !is_only_for_inlining
                    && !is_kept(definition)
            };
            let mut definitions = homes.iter().flat_map(|home| home.named(&name));
            if let Some(definition) = definitions.find(is_its_own) {
                functions.push(self.named_function(definition, Description::Name));
            }
        }
    }

    /// A symbol that no DIE accounts for is an alias, unless something shows another function.
    fn add_unexplained(&self, functions: &mut Vec<Function<'a>>, kept_count: usize) {
        let explained: HashSet<&str> = functions.iter().flat_map(|it| it.symbols.clone()).collect();
        let mut unexplained: Vec<_> = self.symbols.iter().collect();
        unexplained.retain(|(_, symbols)| !explained.contains(symbols[0].name));
        let sequences: usize = self
            .claimants
            .iter()
            .map(|it| it.site.sequences.len())
            .sum();
        let described = functions.iter().filter(|it| it.declaration.is_some());
        let described = described.count();
        // rustc has LLVM merge equal functions, which leaves no DIE, and the language has no aliases.
        let is_rust = (self.claimants.first())
            .is_some_and(|first| language(&first.site) == Some(gimli::DW_LANG_Rust));
        let is_folded = (is_rust && self.symbols.len() > 1)
            || sequences > described.max(1)
            || (kept_count == 0 && described > 0);
        if !is_folded {
            return;
        }
        let names = |symbols: &[Symbol<'a>]| Vec::from_iter(symbols.iter().map(|it| it.name));
        let mut nameless: Vec<_> = (functions.iter_mut())
            .filter(|function| function.declaration.is_none())
            .collect();
        for function in &mut nameless {
            function.symbols = unexplained.iter().flat_map(|it| names(it.1)).collect();
        }
        if let ([(name, _)], [_, ..]) = (&unexplained[..], &nameless[..]) {
            nameless
                .into_iter()
                .for_each(|it| it.name = Some((*name).clone()));
            return;
        }
        functions.extend(unexplained.into_iter().map(|(name, symbols)| Function {
            symbols: names(symbols),
            declaration: Some((name.clone(), Position::default())),
            ..Function::new(Description::Name)
        }));
    }
}

fn language(site: &Site<'_, '_>) -> Option<gimli::DwLang> {
    match site
        .unit
        .root()
        .entry()
        .ok()?
        .attr_value(gimli::DW_AT_language)?
    {
        AttributeValue::Language(language) => Some(language),
        _ => None,
    }
}

/// GCC's LTO puts the code in a unit of this name, and each function's own DIE in its source's unit.
fn is_link_time_unit(site: &Site<'_, '_>) -> bool {
    (site.unit.raw.name).is_some_and(|name| name.slice() == b"<artificial>")
}
