//! Finds the addresses in range lists and location lists (DWARF 5 §7.7.3, §7.25).

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::Reader;
use gimli::SectionId::{self, *};
use gimli::constants::*;
use opdwarf_dwarf::meaning::Unit;
use opdwarf_dwarf::{Slice, address_mask};

use super::audit::{Audit, Holds, setter};

#[derive(Default)]
pub struct Lists {
    /// By section, a bit for each offset where an entry has been visited. Lists can share their tails.
    seen: BTreeMap<SectionId, Vec<u64>>,
    /// The present unit's base address is 0, so its pairs before DWARF 5 are addresses.
    pub has_no_base: bool,
    /// The first pair of each list of such a unit, where it has no relocation, with that unit.
    bare: Vec<(SectionId, Range<usize>, Option<usize>)>,
}

impl Lists {
    /// Visits the list that an attribute leads to, if it is one, up to any damage.
    pub fn visit<'a>(
        &mut self,
        audit: &mut Audit<'_, 'a>,
        unit: &Unit<'a>,
        name: DwAt,
        id: SectionId,
        offset: u64,
    ) {
        let section = audit.file.section(id);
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
        let (mut input, size) = (section.range_from(offset as usize..), unit.address_size());
        let first = offset as usize..offset as usize + 2 * usize::from(size);
        if self.has_no_base
            && matches!(id, DebugLoc | DebugRanges)
            && input
                .clone()
                .read_address(size)
                .is_ok_and(|it| it != address_mask(size))
            && audit.claim(id, first.clone()).is_empty()
        {
            self.bare.push((id, first, audit.unit));
        }
        while !input.is_empty() {
            let offset = input.offset_from(section);
            let (word, bit) = (&mut seen[offset / 64], 1 << (offset % 64));
            if *word & bit != 0 {
                break;
            }
            *word |= bit;
            let goes_on = match id {
                DebugLoc | DebugRanges => pair(audit, id, &mut input, size),
                _ => entry(audit, id, &mut input, size),
            };
            if goes_on != Ok(true) {
                break;
            }
        }
    }

    /// Two zeros are an empty list if another list or the section's end follows. If not, they are
    /// addresses that lack their relocations.
    pub fn finish(self, audit: &mut Audit<'_, '_>) {
        for (id, place, unit) in self.bare {
            let (bytes, next) = (audit.file.section(id).slice(), place.end);
            if next < bytes.len()
                && (self.seen[&id][next / 64] & 1 << (next % 64) == 0
                    || bytes[place.clone()].iter().any(|&byte| byte != 0))
            {
                audit.unit = unit;
                audit.tally(id, place, Holds::Code, &[]);
            }
        }
    }
}

const START: (&str, Holds) = ("a list entry's start", Holds::Code);
const END: (&str, Holds) = ("a list entry's end", Holds::Code);
const BASE: (&str, Holds) = ("a list's base address", Holds::Code);

fn start_and_end<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    size: u8,
) -> gimli::Result<()> {
    let offset = input.offset_from(audit.file.section(id));
    let ends = [
        audit.read(id, input, size, START)?.1,
        audit.read(id, input, size, END)?.1,
    ];
    audit.pair(
        id,
        offset..offset + 2 * usize::from(size),
        "a list entry",
        ends,
    );
    Ok(())
}

/// Before DWARF 5. A pair with no relocation counts from the base address.
fn pair<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    size: u8,
) -> gimli::Result<bool> {
    let (offset, mut ahead) = (input.offset_from(audit.file.section(id)), *input);
    let (start, end) = (ahead.read_address(size)?, ahead.read_address(size)?);
    if (start, end) == (0, 0) {
        return Ok(false);
    }
    if start == address_mask(size) {
        input.skip(size.into())?;
        return audit.read(id, input, size, BASE).map(|_| true);
    }
    if setter(audit.claim(id, offset..offset + 2 * usize::from(size))).is_some() {
        start_and_end(audit, id, input, size)?;
    }
    *input = ahead;
    if id == DebugLoc {
        let length = input.read_u16()?;
        input.skip(length.into())?;
    }
    Ok(true)
}

fn entry<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    size: u8,
) -> gimli::Result<bool> {
    let code = input.read_u8()?;
    // The kinds of range list entries are the same, without DW_LLE_default_location.
    let kind = match id {
        DebugRngLists if code > DW_RLE_start_length.0 => return Ok(false),
        DebugRngLists if code >= DW_RLE_base_address.0 => DwLle(code + 1),
        _ => DwLle(code),
    };
    let (numbers, is_location) = match kind {
        DW_LLE_base_addressx => (1, false),
        DW_LLE_startx_endx | DW_LLE_startx_length | DW_LLE_offset_pair => (2, true),
        DW_LLE_default_location => (0, true),
        DW_LLE_base_address => audit.read(id, input, size, BASE).map(|_| (0, false))?,
        DW_LLE_start_end => start_and_end(audit, id, input, size).map(|()| (0, true))?,
        DW_LLE_start_length => audit.read(id, input, size, START).map(|_| (1, true))?,
        DW_LLE_GNU_view_pair => (2, false),
        _ => return Ok(false),
    };
    (0..numbers).try_for_each(|_| input.skip_leb128())?;
    if is_location && id == DebugLocLists {
        let length = input.read_uleb128()?;
        input.skip(usize::try_from(length).unwrap_or(usize::MAX))?;
    }
    Ok(true)
}
