//! `.debug_line` (§6.2.4, §7.22).

use gimli::SectionId;
use gimli::write::{LineStringTable, Result, Writer};

use super::{OFFSET_SIZE, Section, VERSION};
use crate::dwarf::{LineOpcode, LineProgram};

const STANDARD_OPCODE_LENGTHS: [u8; LineOpcode::OPCODE_BASE as usize - 1] =
    [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

pub fn write(
    out: &mut Section,
    program: &LineProgram,
    address_size: u8,
    strings: &mut LineStringTable,
) -> Result<()> {
    let unit_length = out.begin_length()?;
    out.write_u16(VERSION)?;
    out.write_u8(address_size)?;
    out.write_u8(0)?; // segment_selector_size
    let header_length = out.begin_length()?;
    let encoding = &program.encoding;
    out.write(&[
        encoding.minimum_instruction_length,
        encoding.maximum_operations_per_instruction,
        encoding.default_is_stmt.into(),
        encoding.line_base as u8,
        encoding.line_range,
        LineOpcode::OPCODE_BASE,
    ])?;
    out.write(&STANDARD_OPCODE_LENGTHS)?;

    let mut write_path = |out: &mut Section, path: &str| {
        let id = strings.add(path.as_bytes());
        out.write_offset(strings.offset(id).0, SectionId::DebugLineStr, OFFSET_SIZE)
    };
    let path = (gimli::DW_LNCT_path, gimli::DW_FORM_line_strp);
    write_entry_format(out, &[path])?;
    out.write_uleb128(1)?;
    write_path(out, &program.comp_dir)?;
    write_entry_format(
        out,
        &[path, (gimli::DW_LNCT_directory_index, gimli::DW_FORM_udata)],
    )?;
    out.write_uleb128(program.files.len() as u64)?;
    for file in &program.files {
        write_path(out, file)?;
        out.write_uleb128(0)?;
    }
    out.end_length(header_length)?;

    for &opcode in &program.opcodes {
        write_opcode(out, opcode, address_size)?;
    }
    out.end_length(unit_length)
}

fn write_entry_format(out: &mut Section, format: &[(gimli::DwLnct, gimli::DwForm)]) -> Result<()> {
    out.write_u8(format.len() as u8)?;
    for (content, form) in format {
        out.write_uleb128(content.0.into())?;
        out.write_uleb128(form.0.into())?;
    }
    Ok(())
}

fn write_opcode(out: &mut Section, opcode: LineOpcode, address_size: u8) -> Result<()> {
    let mut with_uleb128 = |opcode: gimli::DwLns, operand: u64| {
        out.write_u8(opcode.0)?;
        out.write_uleb128(operand)
    };
    match opcode {
        LineOpcode::Special(adjusted) => out.write_u8(LineOpcode::OPCODE_BASE + adjusted),
        LineOpcode::AdvancePc(operations) => with_uleb128(gimli::DW_LNS_advance_pc, operations),
        LineOpcode::SetFile(file) => with_uleb128(gimli::DW_LNS_set_file, file),
        LineOpcode::SetColumn(column) => with_uleb128(gimli::DW_LNS_set_column, column),
        LineOpcode::AdvanceLine(lines) => {
            out.write_u8(gimli::DW_LNS_advance_line.0)?;
            out.write_sleb128(lines)
        }
        LineOpcode::ConstAddPc => out.write_u8(gimli::DW_LNS_const_add_pc.0),
        LineOpcode::FixedAdvancePc(bytes) => {
            out.write_u8(gimli::DW_LNS_fixed_advance_pc.0)?;
            out.write_u16(bytes)
        }
        LineOpcode::EndSequence => out.write(&[0, 1, gimli::DW_LNE_end_sequence.0]),
        LineOpcode::SetAddress(address) => {
            out.write(&[0, 1 + address_size, gimli::DW_LNE_set_address.0])?;
            out.write_address(address, address_size)
        }
    }
}
