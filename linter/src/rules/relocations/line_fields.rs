//! Finds the addresses and string offsets in a line table (DWARF 5 §6.2.4, §6.2.5).

use gimli::SectionId::{self, DebugLineStr, DebugStr};
use gimli::{DwForm, Encoding, Format, Reader};
use opdwarf_dwarf::Slice;

use super::audit::{Audit, Holds};
use super::table_fields::version;

pub fn visit<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    format: Format,
) -> gimli::Result<()> {
    let version = version(input, 2..=5)?;
    let address_size = match version {
        5 => input.split(2)?.read_address_size()?,
        _ => 0,
    };
    let (length, _) = audit.read(
        id,
        input,
        format.word_size(),
        ("a line table's header_length", Holds::Distance),
    )?;
    let mut header = input.split(usize::try_from(length).unwrap_or(usize::MAX))?;
    header.skip(if version >= 4 { 5 } else { 4 })?;
    let opcode_base = header.read_u8()?;
    let operands = header.split(opcode_base.saturating_sub(1).into())?;
    if version == 5 {
        let encoding = Encoding {
            format,
            version,
            address_size,
        };
        paths(audit, id, &mut header, encoding)?;
        paths(audit, id, &mut header, encoding)?;
    }
    while !input.is_empty() {
        match input.read_u8()? {
            0 => {
                let length = input.read_uleb128()?;
                let mut operation = input.split(usize::try_from(length).unwrap_or(usize::MAX))?;
                if operation.read_u8()? == gimli::DW_LNE_set_address.0 {
                    let size = u8::try_from(operation.len()).unwrap_or(0);
                    audit.read(
                        id,
                        &mut operation,
                        size,
                        ("DW_LNE_set_address", Holds::Code),
                    )?;
                } else {
                    let start = operation.offset_from(audit.file.section(id));
                    audit.claim(id, start..start + operation.len());
                }
            }
            special if special >= opcode_base => {}
            opcode if opcode == gimli::DW_LNS_fixed_advance_pc.0 => input.skip(2)?,
            opcode => {
                (0..operands[usize::from(opcode) - 1]).try_for_each(|_| input.skip_leb128())?
            }
        }
    }
    Ok(())
}

/// The directories, or the files.
fn paths<'a>(
    audit: &mut Audit<'_, 'a>,
    id: SectionId,
    input: &mut Slice<'a>,
    encoding: Encoding,
) -> gimli::Result<()> {
    let mut specs = Vec::new();
    for _ in 0..input.read_u8()? {
        input.skip_leb128()?;
        let form = DwForm(input.read_uleb128_u16()?);
        // These take no bytes, so a count alone could ask for any number of them.
        if !matches!(
            form,
            gimli::DW_FORM_flag_present | gimli::DW_FORM_implicit_const
        ) {
            specs.push(form);
        }
    }
    let count = input.read_uleb128()?;
    for spec in (0..count)
        .take_while(|_| !specs.is_empty())
        .flat_map(|_| &specs)
    {
        let start = input.offset_from(audit.file.section(id));
        let value = crate::contributions::read_value(*spec, input, encoding)?;
        let target = match value.form {
            gimli::DW_FORM_line_strp => DebugLineStr,
            gimli::DW_FORM_strp => DebugStr,
            _ => continue,
        };
        let place = start..start + value.bytes.len();
        audit.field(id, place, "a path in a line table", Holds::Offset(target));
    }
    Ok(())
}
