//! Finds every function whose code is at an address, where a linker or compiler folded identical ones.
//!
//! | Tool | A folded function's DIE | Its line sequence | Its symbol |
//! |---|---|---|---|
//! | gold | At the shared address | At the shared address | Removed if it is local |
//! | lld, mold | At 0 or -1, as dropped code | At the shared address | Kept |
//! | GCC's `-fipa-icf` | Without addresses | None | Kept |
//! | LLVM's MergeFunctions, in rustc | None | None | Kept |

mod definitions;
mod inlined;
mod pairing;
mod rows;
mod search;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use definitions::Definition;
use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::container::Symbol;
use opdwarf_dwarf::meaning::{Position, RowsKept, ScopeId};

use crate::functions::Member;
use crate::site::Site;
use crate::symbol_names::{source_name, without_clone_suffix};
use crate::symbolizer::Symbolizer;
pub(crate) use definitions::Definitions;

/// What the file still has of one of the functions that share some code.
enum Description {
    /// A subprogram whose ranges hold the code.
    Covering(ScopeId),
    /// A subprogram that is marked as dropped.
    Dropped(ScopeId, inlined::Copies),
    /// Only a line sequence.
    Rows,
    /// A DIE that has no addresses.
    Declaration,
    /// Only a symbol.
    Symbol,
}

struct Function {
    description: Description,
    definition: Option<Definition>,
    unit: Option<usize>,
    /// More than one where the rows do not settle which is the function's. Sorted.
    sequences: Vec<usize>,
    /// The source names of the symbols that may be its own.
    names: Vec<String>,
    /// An assembler writes a DIE for each symbol, so its DIEs with equal ranges are aliases.
    labelled_code: Option<Range<u64>>,
}

impl Function {
    fn new(description: Description, names: Vec<String>) -> Self {
        Self {
            description,
            definition: None,
            unit: None,
            sequences: Vec::new(),
            names,
            labelled_code: None,
        }
    }

    /// The name for its outermost frame, unless the frame's DIE says as much.
    fn name(&self) -> Option<&str> {
        let own = self.definition.as_ref().map(|own| own.name.as_str());
        match (&self.names[..], &self.description) {
            ([name], _) if Some(name.as_str()) != own => Some(name),
            (_, Description::Declaration) => own,
            _ => None,
        }
    }
}

/// A piece of code, and the units that claim it.
type Claim = (Range<u64>, Vec<usize>);

/// What lookups have learnt of a file's folded functions.
#[derive(Default)]
pub(crate) struct Folding {
    searched: Mutex<HashMap<Claim, Arc<[Function]>>>,
    is_linked_by_gold: OnceLock<bool>,
    has_static_functions: OnceLock<bool>,
}

impl<'a> Symbolizer<'a> {
    pub(crate) fn is_linked_by_gold(&self) -> bool {
        *self
            .folding
            .is_linked_by_gold
            .get_or_init(|| self.units.file.is_linked_by_gold())
    }

    /// Whether the linker dropped code, and the symbols that would show it to be folded into that of
    /// `found` may have been stripped, as by `ld --discard-all`.
    pub(crate) fn may_lack_symbols(&self, found: &[Symbol<'_>]) -> bool {
        let has_static_functions = self
            .folding
            .has_static_functions
            .get_or_init(|| self.units.file.has_static_function_symbols());
        let may_be_stripped = !has_static_functions || found.is_empty();
        may_be_stripped && !self.units.layout().is_relocatable && self.has_dropped_code()
    }

    /// The functions at `pc` that a query by the symbol `asked` may mean, the likeliest first. The
    /// result is empty if the file has no more on them than `site` does.
    pub(crate) fn folded_functions(
        &self,
        pc: u64,
        site: Option<&Site<'_, 'a>>,
        units: Vec<usize>,
        symbols: &[Symbol<'a>],
        asked: Option<&'a str>,
        rows: RowsKept,
    ) -> Vec<Member<'_, 'a>> {
        let ranges = symbols.iter().map(Symbol::range);
        let code = (ranges.chain(site.into_iter().flat_map(Site::extents)))
            .reduce(|a, b| a.start.max(b.start)..a.end.min(b.end));
        let Some(code) = code else {
            return Vec::new();
        };
        let sites_of = |functions: &[Function]| -> HashMap<usize, Site<'_, 'a>> {
            let units: HashSet<usize> = functions.iter().filter_map(|own| own.unit).collect();
            let site = |unit| Some((unit, self.site_in(unit, pc, rows).ok()?));
            units.into_iter().filter_map(site).collect()
        };
        let mut functions = self.search((code.clone(), units.clone()), symbols);
        let mut sites = sites_of(&functions);
        // Overlays and overlapping units need not agree on where functions start.
        let has_ended = |function: &Function| {
            let site = function.unit.and_then(|unit| sites.get(&unit));
            matches!(function.description, Description::Covering(id)
                if site.is_some_and(|site| !site.is_covered_by(id)))
        };
        if functions.iter().any(has_ended) {
            functions = self.search((pc..code.end, units), symbols);
            sites = sites_of(&functions);
        }
        if let [only] = &functions[..]
            && matches!(only.description, Description::Rows)
        {
            return Vec::new();
        }
        let mut chosen = choose(&functions, asked);
        let mut labelled = HashSet::new();
        chosen.retain(|(function, _)| {
            let code = function.labelled_code.as_ref();
            code.is_none_or(|code| labelled.insert((code, function.unit)))
        });
        let members = chosen.into_iter().map(|(function, name)| {
            let site = function.unit.and_then(|unit| sites.get(&unit));
            member(function, site, name)
        });
        members.collect()
    }

    fn search(&self, claim: Claim, symbols: &[Symbol<'a>]) -> Arc<[Function]> {
        let cache = || (self.folding.searched.lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = cache().get(&claim) {
            return Arc::clone(found);
        }
        let search = search::Search::run(self, claim.0.clone(), &claim.1, symbols);
        let found: Arc<[Function]> = search.functions().into();
        cache().insert(claim, Arc::clone(&found));
        found
    }
}

/// `site` has all that the function's unit says of the address.
fn member<'s, 'a>(
    function: &Function,
    site: Option<&Site<'s, 'a>>,
    name: Option<String>,
) -> Member<'s, 'a> {
    let sequences = &function.sequences;
    let (site, is_incomplete) = match (&function.description, site) {
        (Description::Covering(id), Some(site)) => {
            (Some(site.narrowed(Some(*id), sequences)), false)
        }
        (Description::Rows, Some(site)) => (Some(site.narrowed(None, sequences)), false),
        (Description::Dropped(id, copies), Some(site)) => {
            let here = (copies.code.iter()).filter(|(code, _)| code.contains(&site.pc));
            let site = site.restored(*id, here.map(|(_, id)| *id), sequences);
            let is_complete = copies.is_certain && site.has_rows();
            (Some(site), !is_complete)
        }
        _ => (None, true),
    };
    let declared = match &function.definition {
        Some(definition) if is_incomplete => definition.position.clone(),
        _ => Position::default(),
    };
    Member {
        site,
        name,
        declared,
        is_incomplete,
    }
}

/// The functions that a query by this symbol may mean, each with the name for its outermost frame.
fn choose<'f>(
    functions: &'f [Function],
    asked: Option<&str>,
) -> Vec<(&'f Function, Option<String>)> {
    let named = |function: &'f Function| (function, function.name().map(str::to_owned));
    let Some(asked) = asked else {
        return functions.iter().map(named).collect();
    };
    let name = source_name(asked);
    let (mut own, others): (Vec<_>, Vec<_>) =
        (functions.iter()).partition(|function| function.names.contains(&name));
    // The instances of a Rust generic may differ only in their symbols' hashes.
    let has_symbol = |function: &&Function| {
        let definition = function.definition.as_ref();
        definition.is_some_and(|own| own.symbol() == without_clone_suffix(asked))
    };
    if own.iter().any(has_symbol) {
        own.retain(has_symbol);
    }
    let has_code = |function: &&Function| function.unit.is_some();
    if own.is_empty() {
        // The symbol is an alias, and of which function is not known.
        own = others;
    } else if !own.iter().any(has_code) {
        // A sequence that no DIE accounts for is that of a symbol which none accounts for.
        let is_nameless =
            |function: &&Function| function.names.is_empty() && function.definition.is_none();
        if own[0].definition.is_none() && others.iter().any(is_nameless) {
            let nameless = others.into_iter().filter(is_nameless);
            return Vec::from_iter(
                nameless.map(|function| (function, Some(demangle_or_keep(asked)))),
            );
        }
        own.extend(others.into_iter().filter(has_code));
    }
    own.into_iter().map(named).collect()
}
