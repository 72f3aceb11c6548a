//! The header and entries of a macro unit in `.debug_macro` (§6.3, §7.23), and the entries of
//! `.debug_macinfo`, which has no headers (DWARF 4 §6.3, §7.22).

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::constants::*;
use gimli::{Encoding, Format};

use super::value::Value;
use crate::cursor::{Cursor, Field};
use crate::damage::DecodeError;

/// The bits of a header's `flags` (§6.3.1).
const OFFSET_SIZE_FLAG: u8 = 1;
const DEBUG_LINE_OFFSET_FLAG: u8 = 2;
const OPCODE_OPERANDS_TABLE_FLAG: u8 = 4;
const DEFINED_FLAGS: u8 = 7;

/// The forms that an `opcode_operands_table` may have (§6.3.1). Each takes at least one byte.
#[rustfmt::skip]
const OPERAND_FORMS: [DwForm; 22] = [
    DW_FORM_block, DW_FORM_block1, DW_FORM_block2, DW_FORM_block4, DW_FORM_data1, DW_FORM_data2,
    DW_FORM_data4, DW_FORM_data8, DW_FORM_data16, DW_FORM_flag, DW_FORM_line_strp, DW_FORM_sdata,
    DW_FORM_sec_offset, DW_FORM_string, DW_FORM_strp, DW_FORM_strp_sup, DW_FORM_strx, DW_FORM_strx1,
    DW_FORM_strx2, DW_FORM_strx3, DW_FORM_strx4, DW_FORM_udata,
];

/// The header of a macro unit, which says how to read its entries.
#[derive(Clone, Debug, Default)]
pub struct MacroHeader<'a> {
    /// 5, or 4 for GNU's extension, which differs only in its names. 0 in `.debug_macinfo`.
    pub version: u16,
    /// The size of the unit's offsets. None in `.debug_macinfo`, which has no offsets.
    pub format: Option<Format>,
    /// The offset of the line table that has the files of `start_file` entries.
    pub debug_line_offset: Option<Field>,
    /// The form of each operand, for each opcode that the header describes.
    pub opcode_operands: BTreeMap<u8, &'a [u8]>,
    /// Whether to read a ULEB128 index in place of the offset of a `strp` entry, as GCC writes them in
    /// split DWARF 4. Nothing in the header says so, and [`read`](Self::read) leaves it false.
    pub strp_holds_index: bool,
}

/// Where the text of a define or undef entry is (§6.3.2.1).
#[derive(Clone, Copy, Debug)]
pub enum MacroText<'a> {
    /// In the entry.
    Inline(&'a [u8]),
    /// At this offset of `.debug_str`.
    Offset(u64),
    /// At the offset that has this index in the unit's `.debug_str_offsets`.
    Index(u64),
    /// At this offset of the supplementary file's `.debug_str`.
    Supplementary(u64),
}

/// What an entry says, whichever opcode encodes it.
#[derive(Clone, Copy, Debug)]
pub enum MacroDirective<'a> {
    /// Defines a macro (§6.3.2.2).
    Define(MacroText<'a>),
    /// Undefines a macro (§6.3.2.3).
    Undef(MacroText<'a>),
    /// Starts the file with this index in the line table (§6.3.3.1).
    StartFile(u64),
    /// Ends the file that was started last.
    EndFile,
    /// Stands for the entries of the macro unit at this offset (§6.3.4).
    Import(u64),
    /// The same, for a macro unit of the supplementary file.
    ImportSupplementary(u64),
    /// A vendor's entry, whose meaning is not known.
    Vendor,
}

/// One entry. Offsets count from the start of the section.
#[derive(Clone, Debug)]
pub struct MacroEntry<'a> {
    /// The offset of the opcode.
    pub offset: usize,
    /// The opcode, or the type in `.debug_macinfo`, where 1 to 4 have the same meaning.
    pub opcode: DwMacro,
    /// The line of the source directive. 0 if the entry has none.
    pub line: u64,
    /// What the entry says.
    pub directive: MacroDirective<'a>,
    /// The bytes after the opcode and the line, which give the text, the file or the import's target.
    pub operand: Range<usize>,
}

/// Why a macro unit does not decode. It displays as a clause about the unit.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum MacroError {
    /// The header or an entry runs past the end of the section.
    #[error("the section ends before its last entry, of opcode 0")]
    Truncated,
    /// A LEB128 has more than 64 significant bits.
    #[error("an operand is too large")]
    NumberTooLarge,
    /// The layout of this version is not known.
    #[error("its version is {0}, not 4, 5 or 6")]
    Version(u16),
    /// A reserved flag may announce a field that is not known.
    #[error("its flags are {0:#x}, with reserved bits set")]
    ReservedFlags(u8),
    /// An opcode, and a form that the header may not give it.
    #[error("its table gives opcode {0:#x} the form {1:#x}, which is not allowed there")]
    OperandForm(u8, u8),
    /// The header has two descriptions of this opcode.
    #[error("its table describes opcode {0:#x} twice")]
    OpcodeRepeated(u8),
    /// The operands of this opcode of `.debug_macro` are not known.
    #[error("opcode {0:#x} is neither the standard's nor in the unit's table")]
    UnknownOpcode(u8),
    /// The operands of this type of `.debug_macinfo` are not known.
    #[error("the entry has the unknown type {0:#x}")]
    UnknownMacinfoType(u8),
}

impl From<DecodeError> for MacroError {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Truncated => Self::Truncated,
            _ => Self::NumberTooLarge,
        }
    }
}

impl<'a> MacroHeader<'a> {
    /// What stands for a header in `.debug_macinfo`.
    pub fn of_macinfo() -> Self {
        Self::default()
    }

    /// The format of the header at the cursor. None unless a known version and known flags are there.
    pub fn format_at(mut cursor: Cursor<'_>) -> Option<Format> {
        Some(read_version_and_flags(&mut cursor).ok()?.2)
    }

    /// Reads the header at the cursor, and leaves that at the first entry.
    pub fn read(cursor: &mut Cursor<'a>) -> Result<Self, MacroError> {
        let (version, flags, format) = read_version_and_flags(cursor)?;
        let mut header = Self {
            version,
            format: Some(format),
            ..Self::default()
        };
        if flags & DEBUG_LINE_OFFSET_FLAG != 0 {
            let offset = cursor.field(|cursor| cursor.read_unsigned(format.word_size()))?;
            header.debug_line_offset = Some(offset);
        }
        if flags & OPCODE_OPERANDS_TABLE_FLAG != 0 {
            for _ in 0..cursor.read_u8()? {
                let (opcode, count) = (cursor.read_u8()?, cursor.read_uleb128()?);
                let forms = cursor.split(count)?.rest();
                let is_allowed = |form: u8| OPERAND_FORMS.contains(&DwForm(form.into()));
                if let Some(&form) = forms.iter().find(|&&form| !is_allowed(form)) {
                    return Err(MacroError::OperandForm(opcode, form));
                } else if header.opcode_operands.insert(opcode, forms).is_some() {
                    return Err(MacroError::OpcodeRepeated(opcode));
                }
            }
        }
        Ok(header)
    }

    /// Reads the entry at the cursor. None for the opcode 0, which ends the unit.
    pub fn read_entry(
        &self,
        cursor: &mut Cursor<'a>,
    ) -> Result<Option<MacroEntry<'a>>, MacroError> {
        let offset = cursor.offset();
        let opcode = DwMacro(cursor.read_u8()?);
        if opcode.0 == 0 {
            return Ok(None);
        }
        let last_known = match self.format {
            Some(_) => DW_MACRO_undef_strx,
            None => DW_MACRO_end_file,
        };
        let has_line = opcode <= last_known
            && !matches!(
                opcode,
                DW_MACRO_end_file | DW_MACRO_import | DW_MACRO_import_sup
            );
        let line = if has_line { cursor.read_uleb128()? } else { 0 };
        let operand_start = cursor.offset();
        let directive = if opcode <= last_known {
            self.read_standard_operand(opcode, cursor)?
        } else {
            self.skip_vendor_operands(opcode.0, cursor)?;
            MacroDirective::Vendor
        };
        Ok(Some(MacroEntry {
            offset,
            opcode,
            line,
            directive,
            operand: operand_start..cursor.offset(),
        }))
    }

    fn read_standard_operand(
        &self,
        opcode: DwMacro,
        cursor: &mut Cursor<'a>,
    ) -> Result<MacroDirective<'a>, DecodeError> {
        use MacroDirective::*;
        let offset_size = self.format.map_or(0, Format::word_size);
        let text = match opcode {
            DW_MACRO_start_file => return cursor.read_uleb128().map(StartFile),
            DW_MACRO_end_file => return Ok(EndFile),
            DW_MACRO_import => return cursor.read_unsigned(offset_size).map(Import),
            DW_MACRO_import_sup => {
                return cursor.read_unsigned(offset_size).map(ImportSupplementary);
            }
            DW_MACRO_define | DW_MACRO_undef => MacroText::Inline(cursor.read_string()?),
            DW_MACRO_define_strp | DW_MACRO_undef_strp if !self.strp_holds_index => {
                MacroText::Offset(cursor.read_unsigned(offset_size)?)
            }
            DW_MACRO_define_sup | DW_MACRO_undef_sup => {
                MacroText::Supplementary(cursor.read_unsigned(offset_size)?)
            }
            _ => MacroText::Index(cursor.read_uleb128()?),
        };
        Ok(match opcode {
            DW_MACRO_define | DW_MACRO_define_strp | DW_MACRO_define_sup | DW_MACRO_define_strx => {
                Define(text)
            }
            _ => Undef(text),
        })
    }

    fn skip_vendor_operands(&self, opcode: u8, cursor: &mut Cursor<'a>) -> Result<(), MacroError> {
        let Some(format) = self.format else {
            if opcode != DW_MACINFO_vendor_ext.0 {
                return Err(MacroError::UnknownMacinfoType(opcode));
            }
            // A constant and a string (DWARF 4 §6.3.1.4).
            cursor.skip_leb128()?;
            cursor.read_string()?;
            return Ok(());
        };
        // No form that is allowed here holds an address.
        let encoding = Encoding {
            format,
            version: 5,
            address_size: 0,
        };
        let forms = self.opcode_operands.get(&opcode);
        for &form in *forms.ok_or(MacroError::UnknownOpcode(opcode))? {
            Value::skip(DwForm(form.into()), cursor, encoding)?;
        }
        Ok(())
    }
}

/// Reads a header's first two fields, and gives them with the format that the flags select.
fn read_version_and_flags(cursor: &mut Cursor<'_>) -> Result<(u16, u8, Format), MacroError> {
    let (version, flags) = (cursor.read_u16()?, cursor.read_u8()?);
    if !matches!(version, 4..=6) {
        return Err(MacroError::Version(version));
    } else if flags > DEFINED_FLAGS {
        return Err(MacroError::ReservedFlags(flags));
    }
    let format = if flags & OFFSET_SIZE_FLAG == 0 {
        Format::Dwarf32
    } else {
        Format::Dwarf64
    };
    Ok((version, flags, format))
}
