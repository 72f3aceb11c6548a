//! Finds the addresses and string offsets in a line table (DWARF 5 §6.2.4, §6.2.5).

use gimli::SectionId::{DebugLine, DebugLineStr, DebugStr};
use opdwarf_dwarf::tables::contributions::Contribution;
use opdwarf_dwarf::tables::line_header::LineHeader;
use opdwarf_dwarf::tables::line_program::{LineOpcode, LineProgram};

use super::checker::FieldChecker;
use super::field_kind::FieldKind;

/// Checks the fields of one line table. None if it does not decode to its end.
pub fn visit(checker: &mut FieldChecker<'_, '_>, table: Contribution<'_>) -> Option<()> {
    // An operand of `DW_LNE_set_address` gives its own size, so the unit's address size is not needed.
    let header = LineHeader::read(
        checker.file.section(DebugLine),
        table.start,
        8,
        checker.file.units.extensions(),
    )
    .ok()?;
    let length_end = header.program.start - header.header_length;
    let length = length_end - usize::from(table.format.word_size())..length_end;
    checker.check_field(
        DebugLine,
        length,
        "a line table's header_length",
        FieldKind::Distance,
    );
    for paths in [&header.directories, &header.files] {
        for value in (0..paths.len()).flat_map(|position| paths.fields(position)) {
            let place = value.offset..value.offset + value.bytes.len();
            let target = match value.form {
                gimli::DW_FORM_line_strp => DebugLineStr,
                gimli::DW_FORM_strp => DebugStr,
                _ if value.declared_form != gimli::DW_FORM_null => {
                    checker.claim(DebugLine, place);
                    continue;
                }
                _ => continue,
            };
            checker.check_field(
                DebugLine,
                place,
                "a path in a line table",
                FieldKind::Offset(target),
            );
        }
    }
    // A vendor's fields may follow the file names.
    checker.claim(DebugLine, header.files.place.end..header.program.start);
    let mut program = LineProgram::new(&header);
    while let Some(executed) = program.step().ok()? {
        if let LineOpcode::Extended(opcode) = executed.opcode {
            let operands = program.extended.place.clone();
            if opcode == gimli::DW_LNE_set_address {
                checker.check_field(
                    DebugLine,
                    operands,
                    "DW_LNE_set_address",
                    FieldKind::CodeAddress,
                );
            } else {
                checker.claim(DebugLine, operands);
            }
        }
    }
    Some(())
}
