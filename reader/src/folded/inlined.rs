//! Finds the inlined calls of a function whose DIEs a linker marked as dropped when it folded it.
//!
//! lld and mold overwrite every address in those DIEs, and leave the lengths and the line sequence.

use std::collections::HashMap;
use std::ops::Range;

use opdwarf_dwarf::meaning::{RangeEntry, Row, ScopeId, Slots};

use super::rows::{inlined_in, start_of};
use crate::units::UnitLookup;

/// One range of an inlined copy, and the slots that the copy owns there.
pub(super) type CopyRange = (Range<u64>, ScopeId, Slots);

/// The code of each inlined copy.
#[derive(Default)]
pub(super) struct Copies {
    pub code: Vec<CopyRange>,
    /// False where the ranges are guessed from source lines.
    pub is_certain: bool,
}

/// A subprogram, and the index of its line sequence.
#[derive(Clone, Copy)]
pub(super) struct SubprogramRows<'d, 's, 'a> {
    pub lookup: &'d UnitLookup<'s, 'a>,
    pub function: ScopeId,
    pub sequence: Option<usize>,
}

/// Finds where the inlined copies of a dropped function lie in `code`. `kept` is the function that
/// the linker kept, where it has DIEs.
pub(super) fn restore<'s, 'a>(
    dropped: SubprogramRows<'_, 's, 'a>,
    kept: Option<SubprogramRows<'_, 's, 'a>>,
    code: Range<u64>,
) -> Copies {
    let (lookup, function) = (dropped.lookup, dropped.function);
    let certain = if inlined_in(lookup, function).next().is_none() {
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
/// lengths and masks, and the rows bear that out.
fn like_kept<'s, 'a>(
    dropped: SubprogramRows<'_, 's, 'a>,
    kept: SubprogramRows<'_, 's, 'a>,
    code: Range<u64>,
) -> Option<Vec<CopyRange>> {
    let calls = |side: SubprogramRows<'_, '_, '_>| {
        let copies = inlined_in(side.lookup, side.function);
        Vec::from_iter([side.function].into_iter().chain(copies))
    };
    let (own, theirs) = (calls(dropped), calls(kept));
    if own.len() != theirs.len() {
        return None;
    }
    let (own_scopes, their_scopes) = (dropped.lookup.scopes(), kept.lookup.scopes());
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
        // The linker leaves the masks of a dropped DIE as they are.
        let masks = [
            own_scopes.list[twin].masks(),
            their_scopes.list[their].masks(),
        ];
        for (index, entry) in their_entries.iter().enumerate() {
            let [slots, their_slots] = [masks[0].get(index)?, masks[1].get(index)?];
            if slots != their_slots {
                return None;
            }
            copies.extend(entry.code().map(|range| (range, twin, slots)));
        }
    }
    // Wherever the kept function's row lies in the text of its innermost call, the other's must too.
    let (own_sequence, their_sequence) = (dropped.sequence?, kept.sequence?);
    let is_in_text =
        |lookup: &UnitLookup<'s, 'a>, sequence: usize, pointer: (u64, u8), id: ScopeId| {
            let row = lookup.row_at(sequence, pointer);
            row.and_then(|row| lookup.source_start_of(row)) == start_of(lookup, id).as_ref()
        };
    let rows = [
        dropped.lookup.rows_in(own_sequence, code.clone()),
        kept.lookup.rows_in(their_sequence, code),
    ];
    for pointer in rows
        .into_iter()
        .flatten()
        .map(|row| (row.address, row.op_index))
    {
        let covering = kept.lookup.covering_at(pointer.0);
        let owners = (covering.0.iter())
            .filter(|(_, slots)| slots.is_none_or(|slots| slots.contains(pointer.1)));
        let innermost = owners.map(|&(id, _)| id).rfind(|id| twins.contains_key(id));
        if let Some(their) = innermost
            && is_in_text(kept.lookup, their_sequence, pointer, their)
            && !is_in_text(dropped.lookup, own_sequence, pointer, twins[&their])
        {
            return None;
        }
    }
    Some(copies)
}

/// Gives each row to the first copy of the function whose text it lies in.
fn by_lines(dropped: SubprogramRows<'_, '_, '_>, code: Range<u64>) -> Vec<CopyRange> {
    let lookup = dropped.lookup;
    let mut first_copies = HashMap::new();
    for id in inlined_in(lookup, dropped.function) {
        if let Some(start) = start_of(lookup, id) {
            first_copies.entry(start).or_insert(id);
        }
    }
    let with_end = code.start..code.end.saturating_add(1);
    let rows = dropped
        .sequence
        .map_or_else(Vec::new, |sequence| lookup.rows_in(sequence, with_end));
    let locate = |pair: &[Row]| {
        let text = lookup.source_start_of(pair[0])?;
        Some((
            pair[0].address..pair[1].address,
            *first_copies.get(text)?,
            Slots::ALL,
        ))
    };
    rows.windows(2).filter_map(locate).collect()
}
