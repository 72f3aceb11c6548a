//! Pairs the subprograms, line sequences and symbols of one piece of code into functions.

use std::collections::HashSet;

use opdwarf_demangle::is_mangled;
use opdwarf_dwarf::meaning::ScopeId;

use super::function::{Description, Function};
use super::inlined::{self, SubprogramRows};
use super::rows::SequenceMatcher;
use super::search::{Claimant, Search};
use crate::symbol_names::without_clone_suffix;
use crate::units::{Definition, UnitLookup, source_start};

/// A subprogram whose rows nothing identifies gets a chain for each of this many sequences. Further ones
/// are listed on their own, so that the answer does not grow as functions times sequences.
const MAX_GUESSES: usize = 8;

/// A subprogram, and the sequences that may be its own.
struct PairedSubprogram<'d> {
    id: ScopeId,
    definition: &'d Definition,
    sequences: Vec<usize>,
}

impl<'s, 'a> Search<'s, 'a> {
    /// The functions that share the code, starting with the one whose code was kept. An alias is no
    /// function of its own.
    pub fn functions(&self) -> Vec<Function> {
        let mut functions = Vec::new();
        let mut kept: Option<SubprogramRows<'_, 's, 'a>> = None;
        for claimant in &self.claimants {
            let lookup = &claimant.lookup;
            let is_assembly = lookup.unit.is_assembly();
            let (paired, spare) = self.pair(claimant);
            for PairedSubprogram {
                id,
                definition,
                sequences,
            } in paired
            {
                let described = SubprogramRows {
                    lookup,
                    function: id,
                    sequence: sequences.first().copied(),
                };
                let description = if lookup.is_covered_by(id) {
                    kept.get_or_insert(described);
                    Description::Covering(id)
                } else {
                    Description::Dropped(id, inlined::restore(described, kept, self.code.clone()))
                };
                functions.push(Function {
                    unit: Some(lookup.unit_index()),
                    sequences,
                    labelled_code: is_assembly.then(|| lookup.range_of(id)).flatten(),
                    ..self.defined_function(definition, description)
                });
            }
            functions.extend(spare.into_iter().map(|index| Function {
                unit: Some(lookup.unit_index()),
                sequences: vec![index],
                ..Function::new(Description::Rows, Vec::new())
            }));
        }
        if kept.is_some() {
            self.add_merged(&mut functions);
        }
        self.add_symbols(&mut functions, kept.is_some());
        functions
    }

    /// Gives each of a unit's subprograms its sequence, and returns those that are left over too.
    fn pair<'d>(&self, claimant: &'d Claimant<'s, 'a>) -> (Vec<PairedSubprogram<'d>>, Vec<usize>) {
        let lookup = &claimant.lookup;
        let matcher = SequenceMatcher::new(lookup, self.code.clone());
        let pair = |(id, definition): &'d (ScopeId, Definition)| {
            // A lone sequence belongs to the code that is there, and not to what was dropped.
            let has_rows =
                lookup.is_covered_by(*id) || !lookup.has_scopes() || lookup.sequences.len() > 1;
            PairedSubprogram {
                id: *id,
                definition,
                sequences: if has_rows {
                    matcher.best_for(*id)
                } else {
                    Vec::new()
                },
            }
        };
        let mut paired: Vec<PairedSubprogram<'d>> = claimant.subprograms.iter().map(pair).collect();
        let taken: HashSet<usize> = paired
            .iter()
            .flat_map(|own| &own.sequences)
            .copied()
            .collect();
        let mut spare: Vec<usize> = matcher.distinct().collect();
        spare.retain(|index| !taken.contains(index));
        if !spare.is_empty() && lookup.sequences.len() > paired.len() {
            self.add_by_rows(lookup, &matcher, &mut spare, &mut paired);
        }
        let mut unmatched = 0;
        for own in paired.iter_mut().filter(|own| own.sequences.is_empty()) {
            unmatched += 1;
            if spare.is_empty() && lookup.sequences.len() > 1 {
                own.sequences.extend(matcher.distinct().take(MAX_GUESSES));
            } else {
                own.sequences.extend(spare.iter().take(MAX_GUESSES));
            }
        }
        if spare.len() <= unmatched.min(MAX_GUESSES) {
            spare.clear();
        }
        (paired, spare)
    }

    /// Where a folded function's symbol was stripped, its sequence still leads to its DIE.
    fn add_by_rows<'d>(
        &self,
        lookup: &UnitLookup<'s, 'a>,
        matcher: &SequenceMatcher<'_, 's, 'a>,
        spare: &mut Vec<usize>,
        paired: &mut Vec<PairedSubprogram<'d>>,
    ) where
        's: 'd,
    {
        let known: HashSet<ScopeId> = paired.iter().map(|own| own.id).collect();
        let mut open: HashSet<usize> = spare.iter().copied().collect();
        for definition in lookup.definitions().all() {
            if let Some(start) = source_start(&definition.position)
                && let Some(id) = self.dropped_scope(lookup, definition)
                && !known.contains(&id)
                && matcher.visiting(&start).any(|index| open.contains(&index))
            {
                let sequences = matcher.best_for(id);
                for index in &sequences {
                    open.remove(index);
                }
                paired.push(PairedSubprogram {
                    id,
                    definition,
                    sequences,
                });
            }
        }
        spare.retain(|index| open.contains(index));
    }

    fn defined_function(&self, definition: &Definition, description: Description) -> Function {
        let names = self.names_of(definition).into_iter().map(str::to_owned);
        Function {
            definition: Some(definition.clone()),
            ..Function::new(description, names.collect())
        }
    }

    /// GCC's `-fipa-icf` makes one function an alias of another, and leaves it a DIE without code.
    /// An alias that the source asks for has no DIE, or only a declaration.
    fn add_merged(&self, functions: &mut Vec<Function>) {
        let mut names = self.unexplained_originals();
        let with_one_name = functions
            .iter()
            .filter(|function| function.names.len() == 1);
        let explained: HashSet<&String> = with_one_name.flat_map(|own| &own.names).collect();
        names.retain(|name| !explained.contains(name));
        if names.is_empty() {
            return;
        }
        let Claimant {
            lookup,
            subprograms,
        } = &self.claimants[0];
        let mut searched = vec![lookup.definitions()];
        if is_link_time_unit(lookup) {
            let units = 0..self.finder.units.count();
            searched.extend(units.filter_map(|unit| self.finder.definitions_in(unit)));
        }
        let is_kept = |definition: &Definition| {
            let is_same = |(_, kept): &(_, Definition)| {
                kept.name == definition.name && kept.position == definition.position
            };
            subprograms.iter().any(is_same)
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
            let mut definitions = searched
                .iter()
                .flat_map(|definitions| definitions.named(&name));
            if let Some(definition) = definitions.find(is_its_own) {
                functions.push(self.defined_function(definition, Description::Declaration));
            }
        }
    }

    /// A symbol that no DIE accounts for is an alias, unless something shows another function.
    fn add_symbols(&self, functions: &mut Vec<Function>, is_covered: bool) {
        let lookups = || self.claimants.iter().map(|claimant| &claimant.lookup);
        let sequences: usize = lookups().map(|lookup| lookup.sequences.len()).sum();
        let defined = functions
            .iter()
            .filter(|own| own.definition.is_some())
            .count();
        // rustc has LLVM merge equal functions, which leaves no DIE, and the language has no aliases.
        let is_rust = lookups().next().and_then(|lookup| lookup.unit.language())
            == Some(gimli::DW_LNAME_Rust);
        let is_folded = (is_rust && self.symbols.len() > 1)
            || sequences > defined.max(1)
            || (!is_covered && defined > 0);
        if !is_folded {
            return;
        }
        let explained: HashSet<&String> = functions.iter().flat_map(|own| &own.names).collect();
        let unexplained = self.symbols.keys().filter(|name| !explained.contains(name));
        let unexplained: Vec<String> = unexplained.cloned().collect();
        let is_nameless = |function: &Function| function.definition.is_none();
        if unexplained.len() == 1 && functions.iter().any(is_nameless) {
            for function in functions.iter_mut().filter(|own| is_nameless(own)) {
                function.names.clone_from(&unexplained);
            }
        } else {
            let alone = |name| Function::new(Description::Symbol, vec![name]);
            functions.extend(unexplained.into_iter().map(alone));
        }
    }
}

/// Whether GCC's LTO made the unit. It puts the code there, and each function's own DIE in its source's unit.
fn is_link_time_unit(lookup: &UnitLookup<'_, '_>) -> bool {
    (lookup.unit.name).is_some_and(|name| name == b"<artificial>")
}
