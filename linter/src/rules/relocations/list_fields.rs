//! Finds the addresses in range lists and location lists (DWARF 5 §7.7.3, §7.25).

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::SectionId::{self, *};
use gimli::constants::*;
use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::tables::lists::{ListEntryKind, ListFormat, ListKind, RawListEntry};
use opdwarf_dwarf::{Cursor, address_mask};

use super::checker::FieldChecker;
use super::field_kind::{FieldKind, placing_relocation};
use super::relocated_pair_mismatch::check_range;

/// The state of the walk over all units' lists.
#[derive(Default)]
pub struct ListFields {
    /// For each section, a bit for each offset where an entry has been visited. Lists can share their tails.
    seen: BTreeMap<SectionId, Vec<u64>>,
    /// Whether the current unit's base address is 0, so that its pairs before DWARF 5 are addresses.
    pub has_no_base: bool,
    /// The first pair of each list of such a unit, where it has no relocation, with that unit.
    unrelocated_starts: Vec<(SectionId, Range<usize>, Option<usize>)>,
}

impl ListFields {
    /// Visits the list that an attribute leads to, if it is one, up to any damage.
    pub fn visit<'a>(
        &mut self,
        checker: &mut FieldChecker<'_, 'a>,
        unit: &Unit<'a>,
        name: DwAt,
        id: SectionId,
        offset: u64,
    ) {
        let section = checker.file.section(id);
        let is_list = matches!(id, DebugLoc | DebugLocLists | DebugRanges | DebugRngLists)
            && !matches!(
                name,
                DW_AT_GNU_locviews
                    | DW_AT_GNU_ranges_base
                    | DW_AT_rnglists_base
                    | DW_AT_loclists_base
            );
        if !is_list || offset >= section.len() as u64 {
            return;
        }
        let seen = self
            .seen
            .entry(id)
            .or_insert_with(|| vec![0; section.len().div_ceil(64)]);
        let (mut cursor, size) = (Cursor::at(section, offset as usize), unit.address_size());
        let is_before_version_5 = matches!(id, DebugLoc | DebugRanges);
        let first = cursor.offset()..cursor.offset() + 2 * usize::from(size);
        if self.has_no_base
            && is_before_version_5
            && { cursor }
                .read_unsigned(size)
                .is_ok_and(|start| start != address_mask(size))
            && checker.claim(id, first.clone()).is_empty()
        {
            self.unrelocated_starts.push((id, first, checker.unit));
        }
        let kind = match id {
            DebugRanges | DebugRngLists => ListKind::Ranges,
            _ => ListKind::Locations,
        };
        // A unit of any version may have an indexed form, which leads to a section of DWARF 5.
        let encoding = gimli::Encoding {
            version: if is_before_version_5 { 4 } else { 5 },
            ..unit.encoding()
        };
        let format = ListFormat::new(
            kind,
            encoding,
            false,
            unit.extensions().map(|extensions| &**extensions),
        );
        while !cursor.is_empty() {
            let (word, bit) = (&mut seen[cursor.offset() / 64], 1 << (cursor.offset() % 64));
            if *word & bit != 0 {
                break;
            }
            *word |= bit;
            match format.read_entry(&mut cursor) {
                Ok(entry) if entry.kind != ListEntryKind::EndOfList => {
                    check_entry(checker, id, entry)
                }
                _ => break,
            }
        }
    }

    /// Counts the lists whose first pair has no relocation, now that the start of every list is known.
    /// Two zeros are an empty list if another list or the section's end follows. If not, they are
    /// addresses that lack their relocations.
    pub fn finish(self, checker: &mut FieldChecker<'_, '_>) {
        for (id, place, unit) in self.unrelocated_starts {
            let (bytes, next) = (checker.file.section(id).slice(), place.end);
            if next < bytes.len()
                && (self.seen[&id][next / 64] & 1 << (next % 64) == 0
                    || bytes[place.clone()].iter().any(|&byte| byte != 0))
            {
                checker.unit = unit;
                checker.count_address(id, place, FieldKind::CodeAddress, &[]);
            }
        }
    }
}

fn check_entry(checker: &mut FieldChecker<'_, '_>, id: SectionId, entry: RawListEntry) {
    let [first, second] = entry.operands.map(|operand| operand.place);
    let both = first.start..second.end;
    let has_two_addresses = match entry.kind {
        ListEntryKind::StartEnd => true,
        // Before DWARF 5, a pair counts from the base address unless it has a relocation.
        ListEntryKind::OffsetPair if matches!(id, DebugLoc | DebugRanges) => {
            placing_relocation(checker.claim(id, both.clone())).is_some()
        }
        _ => false,
    };
    let mut check = |place, name| checker.check_field(id, place, name, FieldKind::CodeAddress);
    if has_two_addresses {
        let ends = [
            check(first, "a list entry's start"),
            check(second, "a list entry's end"),
        ];
        check_range(checker, id, both, "a list entry", ends);
    } else if entry.kind == ListEntryKind::StartLength {
        check(first, "a list entry's start");
    } else if entry.kind == ListEntryKind::BaseAddress {
        check(first, "a list's base address");
    }
}
