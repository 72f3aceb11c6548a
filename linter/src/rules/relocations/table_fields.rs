//! Finds the addresses and offsets in the tables that can be read without their units.

use gimli::SectionId::{self, *};
use gimli::{Format, Reader};
use opdwarf_dwarf::Slice;

use super::audit::{Audit, Holds};
use super::line_fields;
use crate::rules::frames::tables::Frames;

/// Reads one table, from after its length. An error leaves the rest of the table unjudged.
type Visit = for<'a> fn(&mut Audit<'_, 'a>, SectionId, &mut Slice<'a>, Format) -> gimli::Result<()>;

pub fn visit(audit: &mut Audit<'_, '_>) {
    let units = audit.file.units;
    let is_version_5 = |index| {
        units
            .header(index)
            .is_ok_and(|header| header.encoding.version >= 5)
    };
    // GNU's address table for DWARF 4 has no header.
    if (0..units.count()).all(is_version_5) {
        tables(audit, DebugAddr, addresses);
    }
    tables(audit, DebugAranges, aranges);
    tables(audit, DebugLine, line_fields::visit);
    tables(audit, DebugNames, names);
    tables(audit, DebugStrOffsets, string_offsets);
    for id in [
        DebugPubNames,
        DebugPubTypes,
        DebugGnuPubNames,
        DebugGnuPubTypes,
    ] {
        tables(audit, id, public_names);
    }
    _ = macros(audit);
    for [cie, address] in audit.file.analysis::<Frames>().pointers.iter().cloned() {
        audit.field(
            DebugFrame,
            cie,
            "an FDE's CIE_pointer",
            Holds::Offset(DebugFrame),
        );
        audit.field(
            DebugFrame,
            address,
            "an FDE's initial_location",
            Holds::Code,
        );
    }
}

fn tables(audit: &mut Audit<'_, '_>, id: SectionId, visit: Visit) {
    let section = audit.file.section(id);
    let mut input = section;
    while !input.is_empty() {
        let start = input.offset_from(section);
        let length = input.read_initial_length();
        let Ok((mut table, format)) =
            length.and_then(|(length, format)| Ok((input.split(length)?, format)))
        else {
            audit.claim(id, start..usize::MAX);
            break;
        };
        audit.field(
            id,
            start..table.offset_from(section),
            "a table's length",
            Holds::Distance,
        );
        if visit(audit, id, &mut table, format).is_err() {
            audit.claim(id, start..input.offset_from(section));
        }
    }
    audit.leftovers(id);
}

pub fn version(input: &mut Slice<'_>, known: std::ops::RangeInclusive<u16>) -> gimli::Result<u16> {
    let version = input.read_u16()?;
    match known.contains(&version) {
        true => Ok(version),
        false => Err(gimli::Error::UnknownVersion(version.into())),
    }
}

/// The size of an address, where no segment selector comes before each.
fn address_size(input: &mut Slice<'_>) -> gimli::Result<u8> {
    match (input.read_address_size()?, input.read_u8()?) {
        (size, 0) => Ok(size),
        (size, _) => Err(gimli::Error::UnsupportedAddressSize(size)),
    }
}

/// §7.27
fn addresses<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    _: Format,
) -> gimli::Result<()> {
    version(input, 5..=5)?;
    let size = address_size(input)?;
    while !input.is_empty() {
        audit.read(id, input, size, ("an entry of .debug_addr", Holds::Address))?;
    }
    Ok(())
}

/// §7.26
fn string_offsets<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    format: Format,
) -> gimli::Result<()> {
    version(input, 5..=5)?;
    input.skip(2)?;
    while !input.is_empty() {
        audit.read(
            id,
            input,
            format.word_size(),
            ("an entry of .debug_str_offsets", Holds::Offset(DebugStr)),
        )?;
    }
    Ok(())
}

/// §7.21
fn aranges<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    format: Format,
) -> gimli::Result<()> {
    version(input, 2..=2)?;
    let unit = (
        "the debug_info_offset of .debug_aranges",
        Holds::Offset(DebugInfo),
    );
    audit.read(id, input, format.word_size(), unit)?;
    let size = address_size(input)?;
    let header = usize::from(format.initial_length_size() + format.word_size() + 4);
    input.skip(header.next_multiple_of(2 * usize::from(size)) - header)?;
    while !input.is_empty() {
        let ends_set = input.iter().take(2 * usize::from(size)).all(|&it| it == 0);
        let holds = if ends_set {
            Holds::Anything
        } else {
            Holds::Address
        };
        audit.read(id, input, size, ("an address in .debug_aranges", holds))?;
        audit.read(
            id,
            input,
            size,
            ("a length in .debug_aranges", Holds::Extent),
        )?;
    }
    Ok(())
}

/// DWARF 4 §7.19
fn public_names<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    format: Format,
) -> gimli::Result<()> {
    version(input, 2..=2)?;
    let unit = (
        "the debug_info_offset of a set of public names",
        Holds::Offset(DebugInfo),
    );
    audit.read(id, input, format.word_size(), unit).map(|_| ())
}

/// §6.1.1.4
fn names<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    format: Format,
) -> gimli::Result<()> {
    version(input, 5..=5)?;
    input.skip(2)?;
    let mut counts = [0; 7];
    for count in &mut counts {
        *count = u64::from(input.read_u32()?);
    }
    let [
        units,
        local_types,
        foreign_types,
        buckets,
        names,
        _,
        augmentation,
    ] = counts;
    let skip =
        |input: &mut Slice<'a>, size: u64| input.skip(usize::try_from(size).unwrap_or(usize::MAX));
    skip(input, augmentation.next_multiple_of(4))?;
    for _ in 0..units + local_types {
        audit.read(
            id,
            input,
            format.word_size(),
            ("a unit's offset in .debug_names", Holds::Offset(DebugInfo)),
        )?;
    }
    let hashes = if buckets == 0 { 0 } else { names };
    skip(input, 8 * foreign_types + 4 * (buckets + hashes))?;
    for _ in 0..names {
        audit.read(
            id,
            input,
            format.word_size(),
            ("a string's offset in .debug_names", Holds::Offset(DebugStr)),
        )?;
    }
    Ok(())
}

/// §6.3. These tables have no length, so all is unknown after a vendor's opcode.
fn macros(audit: &mut Audit<'_, '_>) -> gimli::Result<()> {
    let mut input = audit.file.section(DebugMacro);
    while !input.is_empty() {
        version(&mut input, 4..=5)?;
        let flags = input.read_u8()?;
        let size = if flags & 1 == 0 { 4 } else { 8 };
        let mut offset = |input: &mut _, name, id| {
            audit
                .read(DebugMacro, input, size, (name, Holds::Offset(id)))
                .map(|_| ())
        };
        if flags & 2 != 0 {
            offset(
                &mut input,
                "the debug_line_offset of .debug_macro",
                DebugLine,
            )?;
        }
        if flags & 4 != 0 {
            return Ok(());
        }
        loop {
            match gimli::DwMacro(input.read_u8()?) {
                gimli::DwMacro(0) => break,
                gimli::DW_MACRO_define | gimli::DW_MACRO_undef => {
                    input.skip_leb128()?;
                    input.read_null_terminated_slice()?;
                }
                gimli::DW_MACRO_start_file
                | gimli::DW_MACRO_define_strx
                | gimli::DW_MACRO_undef_strx => {
                    input.skip_leb128()?;
                    input.skip_leb128()?;
                }
                gimli::DW_MACRO_end_file => {}
                gimli::DW_MACRO_define_strp | gimli::DW_MACRO_undef_strp => {
                    input.skip_leb128()?;
                    offset(&mut input, "a string's offset in .debug_macro", DebugStr)?;
                }
                gimli::DW_MACRO_import => offset(&mut input, "DW_MACRO_import", DebugMacro)?,
                _ => return Ok(()),
            }
        }
    }
    Ok(())
}
