//! Finds the functions that an address may belong to, once the symbol table is joined to the DWARF.

use std::collections::HashSet;
use std::sync::Arc;

use opdwarf_demangle::{demangle_or_keep, is_mangled};
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::container::{DebugFile, Symbol};
use opdwarf_dwarf::meaning::Position;

use crate::chain::{Candidate, Doubt};
use crate::folded::{Folding, PossibleFunction};
use crate::function_symbols::FunctionSymbols;
use crate::symbol_names::{are_variants, source_name};
use crate::units::{UnitFinder, UnitLookup};

/// More code than this before a function's DIE is not taken for nops.
const MAX_PATCHABLE_BYTES: u64 = 64;

/// The functions that an address may belong to. Nearly always there is one.
pub(crate) struct Functions<'s, 'a> {
    finder: &'s UnitFinder<'a>,
    /// The likeliest first. At least one has a lookup.
    possible: Vec<PossibleFunction<'s, 'a>>,
    /// The only function's symbol, which may say more than a DIE without a linkage name.
    mangled_symbol: Option<&'a str>,
    /// Whether the only function shares the address with a second line sequence, which is all that is
    /// left of a function that was folded into it (`spec/op-masks.md`, "Lookup").
    has_spare_sequence: bool,
}

impl<'s, 'a> Functions<'s, 'a> {
    /// The lookups of the functions that have scopes or rows.
    pub fn lookups(&self) -> impl Iterator<Item = &UnitLookup<'s, 'a>> {
        self.possible
            .iter()
            .filter_map(|function| function.lookup.as_ref())
    }

    /// The lookup of the likeliest function.
    pub fn lookup(&self) -> &UnitLookup<'s, 'a> {
        self.lookups().next().expect("one function has a lookup")
    }

    /// The function's lookup, unless there are several functions.
    pub fn only_lookup(&self) -> Option<&UnitLookup<'s, 'a>> {
        match &self.possible[..] {
            [function] => function.lookup.as_ref(),
            _ => None,
        }
    }

    /// Joins the chains that `ask` gives for each lookup, which it is given with its index in `lookups`.
    pub fn candidates(
        &self,
        ask: impl Fn(usize, &UnitLookup<'s, 'a>) -> (Vec<Candidate>, Vec<Doubt>),
    ) -> (Vec<Candidate>, Vec<Doubt>) {
        let (mut candidates, mut doubts) = (Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        let (mut asked, mut distinct) = (0, 0);
        for function in &self.possible {
            let (mut own, own_doubts) = match &function.lookup {
                Some(lookup) => {
                    asked += 1;
                    ask(asked - 1, lookup)
                }
                None => (vec![Candidate::unowned(None, Position::default())], vec![]),
            };
            for candidate in &mut own {
                self.complete(function, candidate);
            }
            if self.possible.len() == 1 {
                (candidates, doubts) = (own, own_doubts);
                break;
            }
            own.retain(|candidate| seen.insert(candidate.frames.clone()));
            distinct += usize::from(!own.is_empty());
            candidates.append(&mut own);
            for doubt in own_doubts {
                if !doubts.contains(&doubt) {
                    doubts.push(doubt);
                }
            }
        }
        if self.possible[0].is_incomplete {
            doubts.insert(0, Doubt::LostInFolding);
        } else if distinct > 1 {
            let is_named = |candidate: &&Candidate| {
                (candidate.frames.last()).is_some_and(|frame| frame.function.is_some())
            };
            if candidates.iter().filter(is_named).count() > 1 {
                doubts.insert(0, Doubt::Folded);
            } else if !doubts.contains(&Doubt::Ambiguous) {
                doubts.insert(0, Doubt::Ambiguous);
            }
        } else if self.has_spare_sequence && candidates.len() == 1 {
            doubts.insert(0, Doubt::Folded);
        }
        (candidates, doubts)
    }

    /// Fills in what the symbol table or the declaration adds to the outermost frame.
    fn complete(&self, function: &PossibleFunction<'_, '_>, candidate: &mut Candidate) {
        let Some(outermost) = candidate.frames.last_mut() else {
            return;
        };
        if function.name.is_some() {
            outermost.function.clone_from(&function.name);
        } else if let Some(symbol) = self.mangled_symbol
            && candidate.lacks_linkage_name
        {
            let name = self.finder.names.of_symbol(symbol);
            if !is_mangled(&name) {
                outermost.function = Some(name);
            }
        }
        if outermost.position == Position::default()
            && !function.lookup.as_ref().is_some_and(UnitLookup::has_rows)
        {
            outermost.position = function.declared.clone();
        }
    }
}

/// Joins a file's units with its symbols.
pub(crate) struct FunctionFinder<'a> {
    pub units: UnitFinder<'a>,
    pub symbols: FunctionSymbols,
    folding: Folding,
    is_linked_by_gold: bool,
}

impl<'a> FunctionFinder<'a> {
    pub fn new(file: &'a DebugFile) -> Self {
        Self {
            units: UnitFinder::new(file),
            symbols: FunctionSymbols::default(),
            folding: Folding::default(),
            is_linked_by_gold: file.is_linked_by_gold(),
        }
    }

    /// The functions at `pc`, or of those the one that has this symbol. None if nothing covers `pc`.
    pub fn at(
        &self,
        pc: u64,
        symbol: Option<&'a str>,
    ) -> Result<Option<Functions<'_, 'a>>, Damage> {
        let finder = &self.units;
        let mut lookup = finder.lookup(pc)?;
        let symbols = self.symbols.at(&finder.units, pc);
        // An offset may lead out of the symbol, and a label names no function.
        let asked = symbol.filter(|&name| symbols.iter().any(|symbol| symbol.name == name));
        let mut is_incomplete = false;
        if let Some(innermost) = symbols.last()
            && !lookup.as_ref().is_some_and(UnitLookup::has_scopes)
        {
            if let Some(lookup) = &mut lookup {
                lookup.forget_rows_before(innermost.address);
                is_incomplete = is_copied_body(lookup, innermost);
            }
            lookup = lookup.filter(UnitLookup::has_rows);
            if lookup.is_none()
                && let Some(functions) = self.before_entry(pc, innermost, asked)
            {
                return Ok(Some(functions));
            }
        }
        let has_one_name = symbols
            .windows(2)
            .all(|pair| pair[0].name != pair[1].name && are_variants(pair[0].name, pair[1].name));
        let mangled_symbol = symbols.last().map(|symbol| symbol.name);
        let mangled_symbol = mangled_symbol.filter(|name| has_one_name && is_mangled(name));

        let mut units = Vec::from_iter(lookup.as_ref().map(|lookup| lookup.unit_index()));
        // Hundreds of units may claim their copy of one inline function, and need not be parsed. Only
        // gold removes the symbol that would show a folded function among them.
        if mangled_symbol.is_none() || self.is_linked_by_gold {
            let others = finder.units_at(pc).into_iter();
            let first = units.first().copied();
            units.extend(others.filter(|&unit| Some(unit) != first));
        }
        let is_plain = has_one_name
            && units.len() <= 1
            && lookup.as_ref().is_none_or(UnitLookup::has_one_function)
            && !(lookup.is_some() && self.folding.may_lack_symbols(finder, &symbols));
        if !is_plain {
            let possible =
                self.folding
                    .functions(finder, pc, lookup.as_ref(), units, &symbols, asked);
            if possible.iter().any(|function| function.lookup.is_some()) {
                let mangled_symbol = if possible.len() == 1 {
                    mangled_symbol
                } else {
                    None
                };
                let has_spare_sequence = possible.len() == 1
                    && asked.is_none()
                    && lookup
                        .is_some_and(|lookup| lookup.has_scopes() && lookup.sequences.len() > 1);
                return Ok(Some(Functions {
                    finder,
                    possible,
                    mangled_symbol,
                    has_spare_sequence,
                }));
            }
        }
        Ok(lookup.map(|lookup| Functions {
            finder,
            possible: vec![PossibleFunction {
                name: (!lookup.has_scopes())
                    .then(|| self.code_name(pc, asked))
                    .flatten(),
                lookup: Some(lookup),
                declared: Position::default(),
                is_incomplete,
            }],
            mangled_symbol,
            has_spare_sequence: false,
        }))
    }

    /// With `-fpatchable-function-entry`, as in arm64 kernels, GCC starts a function's DIE and rows after
    /// the nops at its symbol. They get the function's first line.
    fn before_entry(
        &self,
        pc: u64,
        symbol: &Symbol<'a>,
        asked: Option<&'a str>,
    ) -> Option<Functions<'_, 'a>> {
        let last = self.units.lookup(symbol.range().end - 1).ok()??;
        let entry = last.range_of(last.subprograms().next()?)?.start;
        if entry <= pc || entry - symbol.address > MAX_PATCHABLE_BYTES {
            return None;
        }
        let mut functions = self.at(entry, asked).ok()??;
        for function in &mut functions.possible {
            if let Some(lookup) = &mut function.lookup {
                let subprogram = lookup.subprograms().next()?;
                let first_row = |sequence| lookup.first_row_in(sequence, entry..u64::MAX);
                function.declared = lookup.position(lookup.first_sequence().and_then(first_row));
                *lookup = lookup.restored(subprogram, std::iter::empty(), &[]);
            }
        }
        Some(functions)
    }

    /// The name of code that has no DIE. Among aliases, it is the one that was asked for.
    fn code_name(&self, pc: u64, asked: Option<&str>) -> Option<Arc<str>> {
        let symbol = asked.or_else(|| Some(self.units.units.symbols().at(pc)?.name))?;
        Some(demangle_or_keep(symbol).into())
    }
}

/// Whether the address is past the first instruction of a copied body.
///
/// Where a function must keep an address of its own, GCC's `-fipa-icf` gives it a copy of the identical
/// one's body. That has no ranges in its DIE, and one row, which is right only for its first instruction.
fn is_copied_body(lookup: &UnitLookup<'_, '_>, symbol: &Symbol<'_>) -> bool {
    let Some(sequence) = lookup.first_sequence() else {
        return false;
    };
    let row = lookup.row_at(sequence, (lookup.pc, 0));
    lookup.pc > symbol.address
        && row.is_some_and(|row| row.address == symbol.address)
        && lookup
            .first_row_in(sequence, symbol.address + 1..symbol.range().end)
            .is_none()
        && lookup.definitions().has(&source_name(symbol.name))
}
