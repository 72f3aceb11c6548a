//! What is left of one function after folding, and what that says about an address.

use std::ops::Range;
use std::sync::Arc;

use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::meaning::{Position, ScopeId};

use super::inlined::Copies;
use crate::symbol_names::{source_name, without_clone_suffix};
use crate::units::{Definition, UnitLookup};

/// One function that an address may belong to.
pub(crate) struct PossibleFunction<'s, 'a> {
    /// Its unit's lookup, narrowed to this function. None where it has neither scopes nor rows.
    pub lookup: Option<UnitLookup<'s, 'a>>,
    /// The name for its outermost frame, in place of the DIE's.
    pub name: Option<Arc<str>>,
    /// The position for its only frame, where there are no rows.
    pub declared: Position,
    /// Whether it lost its lines or its inlined calls when it was folded.
    pub is_incomplete: bool,
}

/// What the file still has of one of the functions that share some code.
pub(super) enum Description {
    /// A subprogram whose ranges hold the code.
    Covering(ScopeId),
    /// A subprogram that the linker marked as dropped, and where its inlined copies must lie.
    Dropped(ScopeId, Copies),
    /// Only a line sequence.
    Rows,
    /// A DIE that has no addresses.
    Declaration,
    /// Only a symbol.
    Symbol,
}

/// One of the functions that share some code.
pub(super) struct Function {
    pub description: Description,
    pub definition: Option<Definition>,
    /// The index of the unit that has its scopes or rows.
    pub unit: Option<usize>,
    /// Its line sequence, or several where the rows do not settle which is its own. Sorted.
    pub sequences: Vec<usize>,
    /// The source names of the symbols that may be its own.
    pub names: Vec<String>,
    /// An assembler writes a DIE for each symbol, so its DIEs with equal ranges are aliases.
    pub labelled_code: Option<Range<u64>>,
}

impl Function {
    pub fn new(description: Description, names: Vec<String>) -> Self {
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
    pub fn name(&self) -> Option<&str> {
        let own = self.definition.as_ref().map(|own| own.name.as_str());
        match (&self.names[..], &self.description) {
            ([name], _) if Some(name.as_str()) != own => Some(name),
            (_, Description::Declaration) => own,
            _ => None,
        }
    }
}

/// Narrows `lookup`, which has all that the function's unit says about the address, to that function.
pub(super) fn narrow_to<'s, 'a>(
    function: &Function,
    lookup: Option<&UnitLookup<'s, 'a>>,
    name: Option<String>,
) -> PossibleFunction<'s, 'a> {
    let sequences = &function.sequences;
    let (lookup, is_incomplete) = match (&function.description, lookup) {
        (Description::Covering(id), Some(lookup)) => {
            (Some(lookup.narrowed(Some(*id), sequences)), false)
        }
        (Description::Rows, Some(lookup)) => (Some(lookup.narrowed(None, sequences)), false),
        (Description::Dropped(id, copies), Some(lookup)) => {
            let here = (copies.code.iter()).filter(|(code, ..)| code.contains(&lookup.pc));
            let lookup = lookup.restored(*id, here.map(|&(_, id, slots)| (id, slots)), sequences);
            let is_complete = copies.is_certain && lookup.has_rows();
            (Some(lookup), !is_complete)
        }
        _ => (None, true),
    };
    let declared = match &function.definition {
        Some(definition) if is_incomplete => definition.position.clone(),
        _ => Position::default(),
    };
    PossibleFunction {
        lookup,
        name: name.map(Arc::from),
        declared,
        is_incomplete,
    }
}

/// The functions that a query by this symbol may mean, each with the name for its outermost frame.
pub(super) fn choose<'f>(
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
