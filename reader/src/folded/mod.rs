//! Finds every function whose code is at an address, where a linker or compiler folded identical ones.
//!
//! | Tool | A folded function's DIE | Its line sequence | Its symbol |
//! |---|---|---|---|
//! | gold | At the shared address | At the shared address | Removed if it is local |
//! | lld, mold | At 0 or -1, as dropped code | At the shared address | Kept |
//! | GCC's `-fipa-icf` | Without addresses | None | Kept |
//! | LLVM's MergeFunctions, in rustc | None | None | Kept |

mod function;
mod inlined;
mod pairing;
mod rows;
mod search;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};
use opdwarf_dwarf::container::Symbol;

pub(crate) use self::function::PossibleFunction;
use self::function::{Description, Function, choose, narrow_to};
use self::search::Search;
use crate::units::{UnitFinder, UnitLookup};

/// A piece of code, and the indexes of the units that claim it.
type ClaimedCode = (Range<u64>, Vec<usize>);

/// What lookups have learnt of a file's folded functions.
#[derive(Default)]
pub(crate) struct Folding {
    searched: Mutex<HashMap<ClaimedCode, Arc<[Function]>>>,
    has_static_functions: OnceLock<bool>,
}

impl Folding {
    /// Whether the linker dropped code, and the symbols that would show it to be folded into that of
    /// `found` may have been stripped, as by `ld --discard-all`.
    pub fn may_lack_symbols(&self, finder: &UnitFinder<'_>, found: &[Symbol<'_>]) -> bool {
        let has_static_functions = || finder.units.file.has_static_function_symbols();
        let may_be_stripped =
            found.is_empty() || !self.has_static_functions.get_or_init(has_static_functions);
        may_be_stripped && !finder.units.layout().is_relocatable && finder.has_dropped_code()
    }

    /// The functions at `pc` that a query by the symbol `asked` may mean, the likeliest first. The
    /// result is empty if the file has no more on them than `lookup` does.
    pub fn functions<'s, 'a>(
        &self,
        finder: &'s UnitFinder<'a>,
        pc: u64,
        lookup: Option<&UnitLookup<'_, 'a>>,
        units: Vec<usize>,
        symbols: &[Symbol<'a>],
        asked: Option<&'a str>,
    ) -> Vec<PossibleFunction<'s, 'a>> {
        let ranges = symbols.iter().map(Symbol::range);
        let code = (ranges.chain(lookup.into_iter().flat_map(UnitLookup::extents)))
            .reduce(|a, b| a.start.max(b.start)..a.end.min(b.end));
        let Some(code) = code else {
            return Vec::new();
        };
        let lookups_of = |functions: &[Function]| -> HashMap<usize, UnitLookup<'s, 'a>> {
            let units: HashSet<usize> = functions.iter().filter_map(|own| own.unit).collect();
            let lookup = |unit| Some((unit, finder.lookup_in(unit, pc).ok()?));
            units.into_iter().filter_map(lookup).collect()
        };
        let mut functions = self.search(finder, (code.clone(), units.clone()), symbols);
        let mut lookups = lookups_of(&functions);
        // Overlays and overlapping units need not agree on where functions start.
        let has_ended = |function: &Function| {
            let lookup = function.unit.and_then(|unit| lookups.get(&unit));
            matches!(function.description, Description::Covering(id)
                if lookup.is_some_and(|lookup| !lookup.is_covered_by(id)))
        };
        if functions.iter().any(has_ended) {
            functions = self.search(finder, (pc..code.end, units), symbols);
            lookups = lookups_of(&functions);
        }
        if let [only] = &functions[..]
            && matches!(only.description, Description::Rows)
        {
            return Vec::new();
        }
        let mut chosen = choose(&functions, asked);
        let mut labelled = HashSet::default();
        chosen.retain(|(function, _)| {
            let code = function.labelled_code.as_ref();
            code.is_none_or(|code| labelled.insert((code, function.unit)))
        });
        let narrowed = chosen.into_iter().map(|(function, name)| {
            let lookup = function.unit.and_then(|unit| lookups.get(&unit));
            narrow_to(function, lookup, name)
        });
        narrowed.collect()
    }

    /// The functions that share this code, which are searched for only once.
    fn search<'a>(
        &self,
        finder: &UnitFinder<'a>,
        claim: ClaimedCode,
        symbols: &[Symbol<'a>],
    ) -> Arc<[Function]> {
        let cache = || (self.searched.lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = cache().get(&claim) {
            return Arc::clone(found);
        }
        let search = Search::run(
            finder,
            claim.0.clone(),
            &claim.1,
            symbols,
            self.may_lack_symbols(finder, symbols),
        );
        let found: Arc<[Function]> = search.functions().into();
        cache().insert(claim, Arc::clone(&found));
        found
    }
}
