//! The expressions in a file's location lists (DWARF 5 §7.7.3, and §2.6.2 of DWARF 4).
//!
//! Attributes of any unit may share a list or its tail. So each list is read for the first
//! attribute that has it, and only up to the start of the next list: no byte is read twice.

use std::ops::Range;

use gimli::SectionId;
use opdwarf_reader::internal::{Slice, Unit, Units};
use opdwarf_vocabulary::Vocabulary;
use opdwarf_vocabulary::internal::{Instructions, Kind, Language, Opcode};
use rayon::prelude::*;

use super::dies::{self, Holds};

pub struct LocationLists {
    /// Each list's section and start, and the offset of the first value that has it. Sorted.
    starts: Vec<(SectionId, usize, usize)>,
}

impl LocationLists {
    pub fn new(units: &Units<'_>, vocabulary: &Vocabulary) -> Self {
        if vocabulary.declared().operations.is_empty() {
            return Self { starts: Vec::new() };
        }
        let of_unit = |unit: Unit<'_>| {
            let (id, mut starts) = (section(&unit).0, Vec::new());
            dies::walk(&unit, vocabulary, |die| {
                for attribute in die.attributes {
                    if let Some(Holds::List(start)) = attribute.holds(&unit, vocabulary) {
                        starts.push((id, start, attribute.offset));
                    }
                }
            });
            starts
        };
        let mut starts: Vec<_> = (0..units.count())
            .into_par_iter()
            .flat_map_iter(|index| units.open(index).map(of_unit).unwrap_or_default())
            .collect();
        starts.sort_unstable();
        starts.dedup_by_key(|&mut (id, start, _)| (id, start));
        Self { starts }
    }

    /// The places of a list's expressions, if the value at `holder` is the first to have it.
    pub fn expressions(
        &self,
        unit: &Unit<'_>,
        vocabulary: &Vocabulary,
        start: usize,
        holder: usize,
    ) -> Vec<Range<usize>> {
        let (id, bytes) = section(unit);
        let mut found = Vec::new();
        if let Ok(index) = self.starts.binary_search(&(id, start, holder)) {
            let next = self.starts.get(index + 1).filter(|next| next.0 == id);
            let end = next.map_or(bytes.len(), |next| next.1);
            let entries = Instructions::new(bytes, start..end, unit.raw.encoding());
            match id {
                SectionId::DebugLoc => read_pairs(entries, &mut found),
                _ => read_entries(entries, vocabulary, &mut found),
            };
        }
        found
    }
}

/// The section that holds a unit's lists.
pub fn section<'a>(unit: &Unit<'a>) -> (SectionId, Slice<'a>) {
    // gimli shows these two sections only to `borrow`, the older one first.
    let mut both = Vec::with_capacity(2);
    unit.dwarf.locations.borrow(|&bytes| both.push(bytes));
    match unit.raw.version() {
        ..5 => (SectionId::DebugLoc, both[0]),
        _ => (SectionId::DebugLocLists, both[1]),
    }
}

fn read_entries(
    mut entries: Instructions<'_>,
    vocabulary: &Vocabulary,
    found: &mut Vec<Range<usize>>,
) -> Option<()> {
    let kinds = vocabulary.operations(Language::LocationList);
    loop {
        let entry = entries.next(kinds).ok()?;
        if entry.operation.opcode == Opcode::Byte(gimli::DW_LLE_end_of_list.0) {
            return Some(());
        }
        let operands = entry.operands.into_iter();
        let expressions = operands.filter(|operand| operand.kind == Kind::Expression);
        found.extend(expressions.map(|operand| operand.place));
    }
}

fn read_pairs(mut entries: Instructions<'_>, found: &mut Vec<Range<usize>>) -> Option<()> {
    loop {
        let (begin, end) = (
            entries.operand(Kind::Address)?,
            entries.operand(Kind::Address)?,
        );
        let selects_base = begin.value == (1 << (8 * begin.place.len())) - 1;
        if (begin.value, end.value) == (0, 0) {
            return Some(());
        } else if !selects_base {
            found.push(entries.counted(Kind::Expression, Kind::Unsigned(2))?.place);
        }
    }
}
