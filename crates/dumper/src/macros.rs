//! `.debug_macro` (§6.3) stays as bytes, but for each header's offset of a line table.

use gimli::constants::*;
use gimli::{Encoding, Format, SectionId};
use opdwarf_dwarf::tables::operands::{Instructions, Operand};
use opdwarf_vocabulary::Kind;

use crate::dumper::Dumper;
use crate::input::unsigned;

/// The bits of a header's `flags` (§6.3.1).
const OFFSET_SIZE_FLAG: u64 = 1;
const DEBUG_LINE_OFFSET_FLAG: u64 = 2;
const OPCODE_OPERANDS_TABLE_FLAG: u64 = 4;

impl Dumper<'_> {
    /// The section's `data`, with labels for the line tables. None if some offset of one may have to
    /// stay a number.
    pub fn macros(&self, section: usize, is_split: bool) -> Option<Vec<String>> {
        let lines = self.input.section(SectionId::DebugLine, is_split);
        let users = lines.map(|lines| self.input.users(SectionId::DebugLine, lines));
        let (mut items, mut done) = (Vec::new(), 0);
        for field in self.line_offset_fields(section)? {
            let offset = field.value as usize;
            let user = users.as_ref().and_then(|users| users.get(&offset));
            if let Some(lines) = lines
                && user.is_some_and(|unit| self.line_table_of(unit).is_some())
            {
                items.extend(self.data(section, done..field.place.start));
                let label = self.label((lines, offset), "lines");
                items.push(format!("u{} {label}", 8 * field.place.len()));
                done = field.place.end;
            } else if offset != 0 {
                return None;
            }
        }
        items.extend(self.data(section, done..self.input.bytes(section).len()));
        Some(items)
    }

    /// Each macro unit's `debug_line_offset`. None if the section does not decode.
    fn line_offset_fields(&self, section: usize) -> Option<Vec<Operand>> {
        let (mut fields, mut start) = (Vec::new(), 0);
        let dwarf32 = self.input.default_encoding();
        while start < self.input.bytes(section).len() {
            let mut cursor = self.input.cursor(section, start..usize::MAX, dwarf32);
            let (version, flags) = (unsigned(&mut cursor, 2)?, unsigned(&mut cursor, 1)?);
            if !matches!(version, 4 | 5) || flags & OPCODE_OPERANDS_TABLE_FLAG != 0 {
                return None;
            }
            if flags & OFFSET_SIZE_FLAG != 0 {
                let dwarf64 = Encoding {
                    format: Format::Dwarf64,
                    ..dwarf32
                };
                cursor = self
                    .input
                    .cursor(section, cursor.offset()..usize::MAX, dwarf64);
            }
            if flags & DEBUG_LINE_OFFSET_FLAG != 0 {
                fields.push(cursor.operand(Kind::Offset)?);
            }
            skip_entries(&mut cursor)?;
            start = cursor.offset();
        }
        Some(fields)
    }
}

/// Moves past a macro unit's entries and their terminator (§6.3.2, §6.3.3).
fn skip_entries(cursor: &mut Instructions<'_>) -> Option<()> {
    loop {
        let operands: &[Kind] = match DwMacro(unsigned(cursor, 1)? as u8) {
            DwMacro(0) => return Some(()),
            DW_MACRO_define | DW_MACRO_undef => &[Kind::Uleb128, Kind::String],
            DW_MACRO_start_file | DW_MACRO_define_strx | DW_MACRO_undef_strx => &[Kind::Uleb128; 2],
            DW_MACRO_end_file => &[],
            DW_MACRO_define_strp | DW_MACRO_undef_strp | DW_MACRO_define_sup
            | DW_MACRO_undef_sup => &[Kind::Uleb128, Kind::Offset],
            DW_MACRO_import | DW_MACRO_import_sup => &[Kind::Offset],
            _ => return None,
        };
        for &kind in operands {
            cursor.operand(kind)?;
        }
    }
}
