//! Reads the tables of `.debug_abbrev` (§7.5.3).

mod declaration;

use std::sync::Arc;

use foldhash::HashMap;
use gimli::{DwAt, DwForm, DwTag, Encoding};
use opdwarf_codes::Extensions;

pub use self::declaration::{Abbreviation, AttributeSpecification};
use self::declaration::{NO_INDEX, name_bit};
use super::value::fixed_size;
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// With this many attributes of 16 bytes, the distances within a DIE still fit in 16 bits.
const MAX_ATTRIBUTES: usize = 4095;

/// One table of `.debug_abbrev`.
#[derive(Debug, Default)]
pub struct Abbreviations {
    /// The declarations in order, up to any that does not decode.
    pub list: Vec<Abbreviation>,
    /// The offset past the table's terminator. None if it has none.
    pub end: Option<usize>,
    /// The first declaration that is invalid: its offset, and a clause that says why.
    pub fault: Option<(usize, String)>,
    /// The table has its terminator, and no declaration has an attribute twice.
    pub is_plain: bool,
    /// The index of each declaration whose code is not its index plus one, as it nearly always is.
    out_of_order: HashMap<u64, usize>,
    /// None unless proposals declare forms or redefine attributes.
    extensions: Option<Arc<Extensions>>,
}

impl Abbreviations {
    /// Reads the table at `start`, for units of this encoding.
    pub fn read(
        section: Slice<'_>,
        start: usize,
        encoding: Encoding,
        extensions: Option<&Arc<Extensions>>,
    ) -> Self {
        let mut table = Self {
            extensions: extensions
                .filter(|known| !known.forms.is_empty() || !known.redefined_attributes.is_empty())
                .cloned(),
            ..Self::default()
        };
        let mut cursor = Cursor::at(section, start);
        let mut attributes = Vec::new();
        table.list.reserve(128);
        while table.end.is_none() && !cursor.is_empty() {
            let offset = cursor.offset();
            if let Err(cause) =
                table.read_declaration(&mut cursor, encoding, &mut attributes, start)
            {
                let why = match cause {
                    DecodeError::Truncated => "it runs past the end of the section".to_owned(),
                    _ => cause.to_string(),
                };
                table.note_fault(offset, why);
                break;
            }
        }
        table.list.shrink_to_fit();
        table.is_plain = table.end.is_some()
            && table
                .list
                .iter()
                .all(|abbreviation| abbreviation.repeated().is_none());
        table
    }

    /// The first declaration with this code.
    #[inline(always)]
    pub fn get(&self, code: u64) -> Option<&Abbreviation> {
        self.list.get(self.index_of(code)?)
    }

    /// The index in `list` of the first declaration with this code.
    #[inline(always)]
    pub fn index_of(&self, code: u64) -> Option<usize> {
        let index = (code as usize).wrapping_sub(1);
        match self.list.get(index) {
            Some(abbreviation) if abbreviation.code == code => Some(index),
            _ => self.index_out_of_order(code),
        }
    }

    #[inline(never)]
    fn index_out_of_order(&self, code: u64) -> Option<usize> {
        self.out_of_order.get(&code).copied()
    }

    #[cold]
    fn note_fault(&mut self, offset: usize, why: String) {
        self.fault.get_or_insert((offset, why));
    }

    /// Reads a declaration or the terminator. `attributes` is a buffer that lasts for the table.
    #[inline]
    fn read_declaration(
        &mut self,
        cursor: &mut Cursor<'_>,
        encoding: Encoding,
        attributes: &mut Vec<AttributeSpecification>,
        table_start: usize,
    ) -> Result<(), DecodeError> {
        let offset = cursor.offset();
        let code = cursor.read_uleb128()?;
        if code == 0 {
            self.end = Some(cursor.offset());
            return Ok(());
        }
        let (tag, children) = (DwTag(cursor.read_uleb128_u16()?), cursor.read_u8()?);
        if tag.0 == 0 {
            self.note_fault(offset, "its tag is 0".to_owned());
        }
        if children > 1 {
            self.note_fault(
                offset,
                format!("its children byte is {children}, not 0 or 1"),
            );
            return Err(DecodeError::Other("its children byte is invalid"));
        }
        let (mut first_varying, mut last_varying) = (NO_INDEX, NO_INDEX);
        let (mut distance, mut name_bits, mut first_with_bit) = (0, 0, [u8::MAX; 64]);
        attributes.clear();
        loop {
            let (name, form) = (cursor.read_uleb128_u16()?, cursor.read_uleb128_u16()?);
            match (name, form) {
                (0, 0) => break,
                (0, _) => self.note_fault(offset, "it has attribute 0 with a form".to_owned()),
                (_, 0) => self.note_fault(offset, format!("its attribute {name:#x} has form 0")),
                _ => {}
            }
            if attributes.len() == MAX_ATTRIBUTES {
                return Err(DecodeError::Other(
                    "it has more attributes than the limit of 4,095",
                ));
            }
            let index = attributes.len() as u16;
            let (form, declared_form) = match &self.extensions {
                Some(extensions) if extensions.forms.contains_key(&form) => {
                    (gimli::DW_FORM_indirect, DwForm(form))
                }
                _ => (DwForm(form), gimli::DW_FORM_null),
            };
            let has_constant = form == gimli::DW_FORM_implicit_const;
            let size = fixed_size(form, encoding);
            let is_redefined = (self.extensions.as_ref())
                .is_some_and(|known| known.redefined_attributes.get(&name) == Some(&None));
            attributes.push(AttributeSpecification {
                name: DwAt(name),
                form,
                declared_form,
                implicit_const: if has_constant {
                    cursor.read_sleb128()?
                } else {
                    0
                },
                distance,
                next_varying: NO_INDEX,
                number_size: size.filter(|&size| size <= 8).unwrap_or(0),
                is_redefined,
            });
            if !is_redefined {
                name_bits |= 1 << name_bit(name);
                let first = &mut first_with_bit[usize::from(name_bit(name))];
                *first = (*first).min(index.try_into().unwrap_or(u8::MAX));
            }
            if let Some(size) = size {
                distance = distance.saturating_add(size.into());
                continue;
            }
            match attributes.get_mut(usize::from(last_varying)) {
                Some(previous) => previous.next_varying = index,
                None => first_varying = index,
            }
            (last_varying, distance) = (index, 0);
        }
        if self.is_defined(code) {
            let why =
                format!("its code {code} is already defined in the table at {table_start:#x}");
            self.note_fault(offset, why);
            return Ok(());
        }
        if code != self.list.len() as u64 + 1 {
            self.out_of_order.insert(code, self.list.len());
        }
        self.list.push(Abbreviation {
            code,
            tag,
            has_children: children == 1,
            attributes: attributes.as_slice().into(),
            place: offset..cursor.offset(),
            first_varying,
            last_varying,
            fixed_tail: distance,
            name_bits,
            first_with_bit,
            extensions: self.extensions.clone(),
        });
        Ok(())
    }

    fn is_defined(&self, code: u64) -> bool {
        let is_next_in_order = self.out_of_order.is_empty() && code > self.list.len() as u64;
        !is_next_in_order && self.index_of(code).is_some()
    }
}
