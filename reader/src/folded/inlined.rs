//! Finds the inlined calls of a function whose DIEs a linker marked as dropped when it folded it.
//!
//! lld and mold overwrite every address in those DIEs, and leave the lengths and the line sequence.

use std::collections::HashMap;
use std::ops::Range;

use opdwarf_dwarf::meaning::{RangeEntry, ScopeId, Sequence};

use super::rows::{inlined_in, start_of};
use crate::site::Site;

/// The code of each inlined copy.
#[derive(Default)]
pub(super) struct Copies {
    pub code: Vec<(Range<u64>, ScopeId)>,
    /// False where the places are guessed from source lines.
    pub is_certain: bool,
}

/// A subprogram, and its line sequence.
#[derive(Clone, Copy)]
pub(super) struct Described<'d, 's, 'a> {
    pub site: &'d Site<'s, 'a>,
    pub function: ScopeId,
    pub rows: Option<Sequence<'s>>,
}

/// `kept` is the function that the linker kept, where it has DIEs.
pub(super) fn restore<'s, 'a>(
    dropped: Described<'_, 's, 'a>,
    kept: Option<Described<'_, 's, 'a>>,
    code: Range<u64>,
) -> Copies {
    let (site, function) = (dropped.site, dropped.function);
    let certain = if inlined_in(site, function).next().is_none() {
        Some(Vec::new())
    } else {
        kept.and_then(|kept| like_kept(dropped, kept, code.clone()))
    };
    Copies {
        is_certain: certain.is_some(),
        code: certain.unwrap_or_else(|| by_lines(dropped, code)),
    }
}

/// The copies lie where the kept function's do, if the two have the same nesting and the same
/// lengths, and the rows bear that out.
fn like_kept<'s, 'a>(
    dropped: Described<'_, 's, 'a>,
    kept: Described<'_, 's, 'a>,
    code: Range<u64>,
) -> Option<Vec<(Range<u64>, ScopeId)>> {
    let calls = |side: Described<'_, '_, '_>| {
        let copies = inlined_in(side.site, side.function);
        Vec::from_iter([side.function].into_iter().chain(copies))
    };
    let (own, theirs) = (calls(dropped), calls(kept));
    if own.len() != theirs.len() || dropped.site.unit.is_vliw() {
        return None;
    }
    let (own_scopes, their_scopes) = (dropped.site.scopes(), kept.site.scopes());
    let twins: HashMap<ScopeId, ScopeId> = theirs.iter().copied().zip(own).collect();
    let mut copies = Vec::new();
    for &their in &theirs[1..] {
        let twin = twins[&their];
        let caller = twins.get(&their_scopes.list[their].caller()?).copied();
        let (entries, their_entries) = (own_scopes.entries(twin), their_scopes.entries(their));
        let is_as_long = |(entry, their): (&RangeEntry, &RangeEntry)| {
            entry.dropped_size().is_none_or(|size| size == their.size())
        };
        if own_scopes.list[twin].caller() != caller
            || entries.len() != their_entries.len()
            || !entries.iter().zip(their_entries).all(is_as_long)
        {
            return None;
        }
        copies.extend(their_scopes.code(their).map(|range| (range, twin)));
    }
    // Wherever the kept function's row lies in the text of its innermost call, the other's must too.
    let (own_rows, their_rows) = (dropped.rows?, kept.rows?);
    let is_in_text = |side: Described<'_, 's, 'a>, rows: Sequence<'s>, pc: u64, id: ScopeId| {
        let position = side.site.position(rows.row_at(pc, 0));
        side.site.definitions().around(&position) == start_of(side.site, id).as_ref()
    };
    let rows = [own_rows, their_rows].map(|rows| rows.rows_in(code.clone()));
    for pc in rows.into_iter().flatten().map(|row| row.address) {
        let covering = kept.site.covering_at(pc);
        let innermost = covering.keys().rfind(|id| twins.contains_key(id));
        if let Some(&their) = innermost
            && is_in_text(kept, their_rows, pc, their)
            && !is_in_text(dropped, own_rows, pc, twins[&their])
        {
            return None;
        }
    }
    Some(copies)
}

/// Gives each row to the first copy of the function whose text it lies in.
fn by_lines(dropped: Described<'_, '_, '_>, code: Range<u64>) -> Vec<(Range<u64>, ScopeId)> {
    let site = dropped.site;
    let mut first_copies = HashMap::new();
    for id in inlined_in(site, dropped.function) {
        if let Some(start) = start_of(site, id) {
            first_copies.entry(start).or_insert(id);
        }
    }
    let with_end = code.start..code.end.saturating_add(1);
    let rows = dropped.rows.map_or(&[][..], |rows| rows.rows_in(with_end));
    let place = |pair: &[opdwarf_dwarf::meaning::Row]| {
        let text = site.definitions().around(&site.position(Some(&pair[0])))?;
        Some((pair[0].address..pair[1].address, *first_copies.get(text)?))
    };
    rows.windows(2).filter_map(place).collect()
}
