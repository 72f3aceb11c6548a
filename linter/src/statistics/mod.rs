//! Measures how much of their scopes a file's parameters and locals have a location for, and what one
//! build has lost against another. `dwlint --stats` and `--compare` print these values, and
//! docs/stats.md defines them. Their JSON is stable, while this module may change in any release.

mod budget;
mod compare;
mod contents;
mod declared;
mod figures;
mod function;
mod identity;
mod location;
mod unit;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use opdwarf_dwarf::meaning::Units;
use opdwarf_vocabulary::Vocabulary;
use rayon::prelude::*;

use crate::context::Context;
use crate::file_context::FileContext;
use crate::overlapping_ranges::OverlappingRanges;
use crate::{Linter, Options, gaps, parts};
pub use compare::{Change, Comparison, LostParameter, Shares, compare};
pub use contents::{Contents, pair_by_contents};
pub use figures::{BUCKETS, ByteCounts, EntryCounts, Figures, Totals};
pub use function::{CopySite, Function, Variable, VariableKind};
pub use identity::{last_part, pair, without_clones, without_positions};

/// The coverage of one file.
pub struct Statistics {
    /// The sums over all its functions.
    pub totals: Totals,
    /// Every function of the source that has code, sorted by name and path.
    pub functions: Vec<Function>,
    /// Why the figures leave part of the file out, each with its place.
    pub gaps: Vec<String>,
    /// The symbols of code that no subprogram covers, without the suffixes of clones.
    undescribed: BTreeSet<String>,
}

/// The measurements of some units. Joining is associative, so the result does not depend on the number
/// of threads.
#[derive(Default)]
struct Gathered {
    totals: Totals,
    functions: HashMap<identity::Identity, Function>,
    gaps: Vec<String>,
    code: Vec<Range<u64>>,
}

impl Gathered {
    fn gap(why: String) -> Self {
        Self {
            gaps: vec![why],
            ..Self::default()
        }
    }

    fn add(&mut self, function: Function) {
        use std::collections::hash_map::Entry;
        match self.functions.entry(function.identity.clone()) {
            Entry::Occupied(known) => known.into_mut().join(function),
            Entry::Vacant(place) => _ = place.insert(function),
        }
    }

    fn join(mut self, later: Self) -> Self {
        self.totals += &later.totals;
        self.gaps.extend(later.gaps);
        self.code.extend(later.code);
        if self.functions.is_empty() {
            self.functions = later.functions
        } else {
            later
                .functions
                .into_values()
                .for_each(|function| self.add(function))
        }
        self
    }
}

/// Measures a file. Of the options, only the report of progress is used.
pub fn measure(linter: &Linter<'_>, options: &Options) -> Statistics {
    let (program, known) = (&linter.units, Vocabulary::default());
    let measure_part = |units| {
        let file = FileContext::new(units, options, &known, linter.vocabulary.as_ref());
        let mut gathered = (0..units.count())
            .into_par_iter()
            .map(|index| measure_unit(program, &file, index))
            .reduce(Gathered::default, Gathered::join);
        gathered.gaps.extend(file.gaps.into_list());
        gathered
    };
    let all = match program.unapplied_relocation() {
        Some(damage) => Gathered::gap(gaps::of_damage(program, None, damage)),
        None => (0..parts::count(program))
            .into_par_iter()
            .filter_map(|part| parts::get(program, part).map(measure_part))
            .reduce(Gathered::default, Gathered::join),
    };
    let mut functions: Vec<Function> = all.functions.into_values().collect();
    functions.par_iter_mut().for_each(Function::finish);
    functions.par_sort_unstable_by(|a, b| a.identity.cmp(&b.identity));
    let mut totals = all.totals;
    totals.functions = functions.len() as u64;
    Statistics {
        totals,
        functions,
        gaps: [gaps::of_companions(program), all.gaps].concat(),
        undescribed: undescribed(program, all.code),
    }
}

fn measure_unit<'a>(program: &Units<'a>, file: &FileContext<'_, 'a>, index: usize) -> Gathered {
    let unit = match file.units.open(index) {
        Ok(unit) => unit,
        Err(damage) => return Gathered::gap(gaps::of_damage(file.units, Some(index), &damage)),
    };
    let context = Context::new(file, &unit);
    let mut gathered = unit::measure(program, &context)
        .unwrap_or_else(|| Gathered::gap(gaps::of_unit(file.units, &unit, budget::EXHAUSTED)));
    if let Some(damage) = context.scopes.damage.first() {
        gathered
            .gaps
            .push(gaps::of_damage(file.units, Some(index), damage));
    }
    let unread = [
        crate::unit_gaps::of_lists(&context),
        crate::unit_gaps::of_missing_strings(&context),
        gaps::of_missing_skeleton(file.units, &unit),
    ];
    gathered.gaps.extend(unread.into_iter().flatten());
    file.options.advance(unit.bytes.len(), file.size());
    gathered
}

fn undescribed(units: &Units<'_>, code: Vec<Range<u64>>) -> BTreeSet<String> {
    let described = OverlappingRanges::new(code.into_iter());
    let symbols = units.symbols().within(0..=u64::MAX).iter();
    symbols
        .filter(|symbol| symbol.size > 0 && units.layout().code_at(symbol.address).is_some())
        .filter(|symbol| {
            !described.overlaps(symbol.address..symbol.address.saturating_add(symbol.size))
        })
        .map(|symbol| identity::split_clone(symbol.name).0.to_owned())
        .collect()
}
