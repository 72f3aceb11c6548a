//! The header and entries of a macro unit (DWARF 5 §6.3, §7.23), and the entries of
//! `.debug_macinfo`, which has no headers (DWARF 4 §6.3, §7.22).

use std::collections::HashMap;

use gimli::constants::*;
use gimli::{Format, Reader};
use opdwarf_dwarf::Slice;

use crate::rules::names::pool::read_value;

const OFFSET_SIZE_FLAG: u8 = 1;
const DEBUG_LINE_OFFSET_FLAG: u8 = 2;
const OPCODE_OPERANDS_TABLE_FLAG: u8 = 4;
const DEFINED_FLAGS: u8 = 7;

/// §6.3.1. Each takes at least one byte.
#[rustfmt::skip]
const ALLOWED_FORMS: [DwForm; 22] = [
    DW_FORM_block, DW_FORM_block1, DW_FORM_block2, DW_FORM_block4, DW_FORM_data1, DW_FORM_data2,
    DW_FORM_data4, DW_FORM_data8, DW_FORM_data16, DW_FORM_flag, DW_FORM_line_strp, DW_FORM_sdata,
    DW_FORM_sec_offset, DW_FORM_string, DW_FORM_strp, DW_FORM_strp_sup, DW_FORM_strx, DW_FORM_strx1,
    DW_FORM_strx2, DW_FORM_strx3, DW_FORM_strx4, DW_FORM_udata,
];

#[derive(Clone, Copy)]
pub enum Text<'a> {
    Inline(&'a [u8]),
    Offset(u64),
    Index(u64),
    Supplementary(u64),
}

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Define(Text<'a>),
    Undef(Text<'a>),
    StartFile { line: u64, file: u64 },
    EndFile,
    Import(u64),
    ImportSupplementary(u64),
    Vendor,
}

pub struct Header<'a> {
    /// None in `.debug_macinfo`.
    pub format: Option<Format>,
    pub debug_line_offset: Option<u64>,
    forms: HashMap<u8, &'a [u8]>,
    /// The `strp` opcodes have a ULEB128 index in place of their offset.
    pub strp_holds_index: bool,
}

/// Why bytes do not decode.
pub struct Cause(pub String);

impl From<gimli::Error> for Cause {
    fn from(error: gimli::Error) -> Self {
        Self(match error {
            gimli::Error::UnexpectedEof(_) => {
                "the section ends before its last entry, of opcode 0".into()
            }
            _ => "an operand is too large".into(),
        })
    }
}

/// Whether a version and flags that make sense come first.
pub fn starts_with_header(mut input: Slice<'_>) -> bool {
    matches!(
        (input.read_u16(), input.read_u8()),
        (Ok(4 | 5), Ok(0..=DEFINED_FLAGS))
    )
}

impl<'a> Header<'a> {
    pub fn of_macinfo() -> Self {
        Self {
            format: None,
            debug_line_offset: None,
            forms: HashMap::new(),
            strp_holds_index: false,
        }
    }

    /// GNU's version 4 differs from version 5 only in its names.
    pub fn read(input: &mut Slice<'a>, strp_holds_index: bool) -> Result<Self, Cause> {
        let (version, flags) = (input.read_u16()?, input.read_u8()?);
        if !matches!(version, 4 | 5) {
            return Err(Cause(format!("its version is {version}, not 4 or 5")));
        }
        if flags > DEFINED_FLAGS {
            return Err(Cause(format!(
                "its flags are {flags:#x}, with reserved bits set"
            )));
        }
        let format = if flags & OFFSET_SIZE_FLAG == 0 {
            Format::Dwarf32
        } else {
            Format::Dwarf64
        };
        let has_lines = flags & DEBUG_LINE_OFFSET_FLAG != 0;
        let debug_line_offset = has_lines
            .then(|| input.read_uint(format.word_size().into()))
            .transpose()?;
        let count = if flags & OPCODE_OPERANDS_TABLE_FLAG == 0 {
            0
        } else {
            input.read_u8()?
        };
        let mut forms = HashMap::new();
        for _ in 0..count {
            let (opcode, operands) = (input.read_u8()?, input.read_uleb128()?);
            let list = input
                .split(usize::try_from(operands).unwrap_or(usize::MAX))?
                .slice();
            if let Some(form) = list
                .iter()
                .find(|&&form| !ALLOWED_FORMS.contains(&DwForm(form.into())))
            {
                return Err(Cause(format!(
                    "its table gives opcode {opcode:#x} the form {form:#x}, which is not allowed there"
                )));
            }
            if forms.insert(opcode, list).is_some() {
                return Err(Cause(format!(
                    "its table describes opcode {opcode:#x} twice"
                )));
            }
        }
        Ok(Self {
            format: Some(format),
            debug_line_offset,
            forms,
            strp_holds_index: strp_holds_index && version == 4,
        })
    }

    /// None at the end of the unit.
    pub fn entry(&self, input: &mut Slice<'a>) -> Result<Option<Entry<'a>>, Cause> {
        let opcode = input.read_u8()?;
        let inline = |input: &mut Slice<'a>| {
            input.read_uleb128()?;
            input
                .read_null_terminated_slice()
                .map(|text| Text::Inline(text.slice()))
        };
        Ok(Some(match (DwMacro(opcode), self.format) {
            (DwMacro(0), _) => return Ok(None),
            (DW_MACRO_define, _) => Entry::Define(inline(input)?),
            (DW_MACRO_undef, _) => Entry::Undef(inline(input)?),
            (DW_MACRO_start_file, _) => Entry::StartFile {
                line: input.read_uleb128()?,
                file: input.read_uleb128()?,
            },
            (DW_MACRO_end_file, _) => Entry::EndFile,
            (opcode, Some(format)) => self.newer_entry(opcode, format, input)?,
            _ if opcode == DW_MACINFO_vendor_ext.0 => inline(input).map(|_| Entry::Vendor)?,
            _ => return Err(Cause(format!("the entry has the unknown type {opcode:#x}"))),
        }))
    }

    fn newer_entry(
        &self,
        opcode: DwMacro,
        format: Format,
        input: &mut Slice<'a>,
    ) -> Result<Entry<'a>, Cause> {
        let offset = |input: &mut Slice<'a>| input.read_uint(format.word_size().into());
        let line_and_offset =
            |input: &mut Slice<'a>| input.read_uleb128().and_then(|_| offset(input));
        let line_and_index =
            |input: &mut Slice<'a>| input.read_uleb128().and_then(|_| input.read_uleb128());
        Ok(match opcode {
            DW_MACRO_define_strp if self.strp_holds_index => {
                Entry::Define(Text::Index(line_and_index(input)?))
            }
            DW_MACRO_undef_strp if self.strp_holds_index => {
                Entry::Undef(Text::Index(line_and_index(input)?))
            }
            DW_MACRO_define_strp => Entry::Define(Text::Offset(line_and_offset(input)?)),
            DW_MACRO_undef_strp => Entry::Undef(Text::Offset(line_and_offset(input)?)),
            DW_MACRO_define_sup => Entry::Define(Text::Supplementary(line_and_offset(input)?)),
            DW_MACRO_undef_sup => Entry::Undef(Text::Supplementary(line_and_offset(input)?)),
            DW_MACRO_define_strx => Entry::Define(Text::Index(line_and_index(input)?)),
            DW_MACRO_undef_strx => Entry::Undef(Text::Index(line_and_index(input)?)),
            DW_MACRO_import => Entry::Import(offset(input)?),
            DW_MACRO_import_sup => Entry::ImportSupplementary(offset(input)?),
            DwMacro(code) => {
                let unknown = || {
                    Cause(format!(
                        "opcode {code:#x} is neither the standard's nor in the unit's table"
                    ))
                };
                for &form in *self.forms.get(&code).ok_or_else(unknown)? {
                    read_value(DwForm(form.into()), input, format)?;
                }
                Entry::Vendor
            }
        })
    }
}
