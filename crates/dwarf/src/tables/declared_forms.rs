//! Values in the forms that proposals declare, which the standard's §7.5.6 lacks.

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_codes::{Extensions, FormMeaning};

use super::operands::read_operand;
use super::value::Value;
use crate::cursor::Cursor;
use crate::damage::DecodeError;

impl<'a> Value<'a> {
    /// Reads a value in any form that is built in or declared, following `DW_FORM_indirect`.
    #[inline(never)]
    pub fn read_with(
        (name, mut form): (DwAt, DwForm),
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
        extensions: &Extensions,
    ) -> Result<Self, DecodeError> {
        let (start, stated, mut indirections) = (*cursor, form, 0_u8);
        while form == DW_FORM_indirect {
            form = DwForm(cursor.read_uleb128_u16()?);
            indirections = indirections.saturating_add(1);
        }
        let Some(declared) = extensions.forms.get(&form.0) else {
            *cursor = start;
            return Self::read((name, stated, 0), cursor, encoding);
        };
        let (offset, mut number) = (cursor.offset(), 0);
        for &kind in &declared.layout.operands {
            number = read_operand(cursor, kind, encoding)?;
        }
        Ok(Self {
            name,
            form: declared.standard_form(),
            declared_form: form,
            indirections,
            offset,
            number: match declared.meaning {
                FormMeaning::Like(_) => number,
                FormMeaning::Opaque(_) => 0,
            },
            bytes: cursor.since(offset),
        })
    }

    /// The code by which the file gives the form, after any `DW_FORM_indirect`.
    pub fn stored_form(&self) -> DwForm {
        if self.declared_form == DW_FORM_null {
            self.form
        } else {
            self.declared_form
        }
    }
}
