//! `.debug_rnglists` and `.debug_aranges`.

use gimli::SectionId;
use gimli::write::{Address, Result, Writer};

use super::{OFFSET_SIZE, Section, VERSION};
use crate::dwarf::RangeListEntry;

/// Writes a table's header, and returns the place of its length (§7.28).
pub fn begin_rnglists(out: &mut Section, address_size: u8) -> Result<usize> {
    let place = out.begin_length()?;
    out.write_u16(VERSION)?;
    out.write_u8(address_size)?;
    out.write_u8(0)?; // segment_selector_size
    out.write_u32(0)?; // offset_entry_count
    Ok(place)
}

/// §7.25
pub fn write_list(out: &mut Section, entries: &[RangeListEntry], address_size: u8) -> Result<()> {
    for entry in entries {
        match *entry {
            RangeListEntry::BaseAddress(address) => {
                out.write_u8(gimli::DW_RLE_base_address.0)?;
                out.write_address(address, address_size)?;
            }
            RangeListEntry::OffsetPair(start, end) => {
                out.write_u8(gimli::DW_RLE_offset_pair.0)?;
                out.write_uleb128(start)?;
                out.write_uleb128(end)?;
            }
            RangeListEntry::StartLength(start, length) => {
                out.write_u8(gimli::DW_RLE_start_length.0)?;
                out.write_address(start, address_size)?;
                out.write_uleb128(length)?;
            }
        }
    }
    out.write_u8(gimli::DW_RLE_end_of_list.0)
}

/// §7.21
pub fn write_aranges(
    out: &mut Section,
    ranges: &[(Address, u64)],
    unit_offset: usize,
    address_size: u8,
) -> Result<()> {
    if ranges.is_empty() {
        return Ok(());
    }
    let place = out.begin_length()?;
    out.write_u16(2)?; // This table's version is 2 in DWARF 5 too.
    out.write_offset(unit_offset, SectionId::DebugInfo, OFFSET_SIZE)?;
    out.write_u8(address_size)?;
    out.write_u8(0)?; // segment_selector_size
    while !(out.len() - place).is_multiple_of(2 * usize::from(address_size)) {
        out.write_u8(0)?;
    }
    for &(start, length) in ranges.iter().chain(&[(Address::Constant(0), 0)]) {
        out.write_address(start, address_size)?;
        out.write_udata(length, address_size)?;
    }
    out.end_length(place)
}
