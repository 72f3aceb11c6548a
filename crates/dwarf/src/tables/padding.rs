//! Finds the LEB128s that have more bytes than their values need (§7.6).
//!
//! Only a program that reproduces a file's bytes cares about them, so this is kept apart from the
//! decoders' hot paths.

use gimli::Encoding;
use gimli::constants::*;
use opdwarf_codes::{Extensions, Kind};

use super::abbreviations::{Abbreviation, Abbreviations, AttributeSpecification};
use super::line_header::PathList;
use super::operands::Operand;
use super::value::{Value, fixed_size};
use crate::cursor::Cursor;
use crate::damage::DecodeError;

/// The fewest bytes that hold this value as a LEB128.
pub fn leb128_size(value: i128, is_signed: bool) -> usize {
    let magnitude = if value < 0 { !value } else { value };
    let bits = i128::BITS - magnitude.leading_zeros() + u32::from(is_signed);
    bits.div_ceil(7).max(1) as usize
}

fn uleb128_size(value: impl Into<i128>) -> usize {
    leb128_size(value.into(), false)
}

impl Operand {
    /// The size of the operand if it is a padded LEB128, or of its length if that is one.
    pub fn padded_size(&self) -> Option<usize> {
        let stored = self.place.len();
        let (size, least) = match self.kind {
            Kind::Uleb128
            | Kind::AddressIndex
            | Kind::ReferenceUleb128
            | Kind::Row
            | Kind::StringOffsetUleb128
            | Kind::ListIndex => (stored, uleb128_size(self.value)),
            Kind::Sleb128 => (stored, leb128_size(self.value, true)),
            Kind::Block | Kind::Expression => (self.value as usize, uleb128_size(stored as u64)),
            _ => return None,
        };
        (size > least).then_some(size)
    }
}

/// An attribute's value, with the size of every field that encodes it.
#[derive(Clone, Debug)]
pub struct EncodedValue {
    /// The attribute, or `DW_AT_null` outside a DIE.
    pub name: DwAt,
    /// As [`Value::form`].
    pub form: DwForm,
    /// As [`Value::stored_form`].
    pub stored_form: DwForm,
    /// The form code that follows each `DW_FORM_indirect` (§7.5.3).
    pub form_codes: Vec<Operand>,
    /// The value itself. Its kind says only whether a LEB128 holds it or its length.
    pub operand: Operand,
}

impl EncodedValue {
    /// Reads the value of an attribute at the cursor.
    pub fn read(
        abbreviation: &Abbreviation,
        specification: &AttributeSpecification,
        cursor: &mut Cursor<'_>,
        encoding: Encoding,
    ) -> Result<Self, DecodeError> {
        let mut prefix = *cursor;
        let value = abbreviation.read(specification, cursor, encoding)?;
        let (mut form, mut form_codes) = (specification.stored_form(), Vec::new());
        while form == DW_FORM_indirect {
            let code = prefix.field(Cursor::read_uleb128)?;
            form = DwForm(code.value as u16);
            form_codes.push(Operand {
                kind: Kind::Uleb128,
                place: code.place,
                value: code.value.into(),
            });
        }
        Ok(Self {
            name: value.name,
            form: value.form,
            stored_form: form,
            form_codes,
            operand: as_operand(
                &value,
                prefix.offset(),
                encoding,
                abbreviation.extensions.as_deref(),
            ),
        })
    }

    /// The value's fields that may be padded LEB128s.
    pub fn fields(&self) -> impl Iterator<Item = &Operand> {
        self.form_codes.iter().chain([&self.operand])
    }
}

/// `start` is where the value's length starts, if it has one.
fn as_operand(
    value: &Value<'_>,
    start: usize,
    encoding: Encoding,
    extensions: Option<&Extensions>,
) -> Operand {
    let length_size = (value.offset - start) as i128;
    let declared = extensions.and_then(|extensions| extensions.forms.get(&value.declared_form.0));
    let (kind, number) = match value.form {
        DW_FORM_null => (Kind::Bytes, 0),
        _ if declared.is_some() => match declared.map(|form| &form.layout.operands[..]) {
            Some(&[kind @ (Kind::Sleb128 | Kind::Signed(_))]) => {
                (kind, (value.number as i64).into())
            }
            Some(&[Kind::Uleb128]) => (Kind::Uleb128, value.number.into()),
            _ => (Kind::Unsigned(value.bytes.len() as u8), value.number.into()),
        },
        DW_FORM_sdata | DW_FORM_implicit_const => (Kind::Sleb128, (value.number as i64).into()),
        DW_FORM_block | DW_FORM_exprloc => (Kind::Block, length_size),
        DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4 => (Kind::Bytes, length_size),
        DW_FORM_string => (Kind::String, 0),
        form => {
            let kind = fixed_size(form, encoding).map_or(Kind::Uleb128, Kind::Unsigned);
            (kind, value.number.into())
        }
    };
    Operand {
        kind,
        place: value.offset..value.offset + value.bytes.len(),
        value: number,
    }
}

impl Abbreviations {
    /// Whether the table, which starts at `start`, is just its declarations in their shortest encoding
    /// and a terminator. One that repeats a code is not.
    pub fn is_shortest_encoding(&self, start: usize) -> bool {
        let declarations: usize = self.list.iter().map(shortest_size).sum();
        self.end == Some(start + declarations + 1)
    }
}

fn shortest_size(abbreviation: &Abbreviation) -> usize {
    /// The byte that says whether there are children, and the pair of zeros after the attributes.
    const FIXED_BYTES: usize = 3;
    let attributes = abbreviation.attributes.iter().map(|attribute| {
        let constant = match attribute.form {
            DW_FORM_implicit_const => leb128_size(attribute.implicit_const.into(), true),
            _ => 0,
        };
        uleb128_size(attribute.name.0) + uleb128_size(attribute.stored_form().0) + constant
    });
    let code_and_tag = uleb128_size(abbreviation.code) + uleb128_size(abbreviation.tag.0);
    code_and_tag + attributes.sum::<usize>() + FIXED_BYTES
}

impl PathList<'_> {
    /// Whether a LEB128 in the entry format or the count of a DWARF 5 list is padded.
    pub fn has_padded_format(&self) -> bool {
        let pairs = self.format.iter();
        let pairs =
            pairs.map(|pair| uleb128_size(pair.content.0) + uleb128_size(pair.stored_form.0));
        let shortest = 1 + pairs.sum::<usize>() + uleb128_size(self.len() as u64);
        let first_entry = self
            .get(0)
            .map_or(self.place.end, |entry| entry.place.start);
        first_entry - self.place.start > shortest
    }

    /// The fields of one entry as operands, in the order of `format`, which must not use
    /// `DW_FORM_indirect`.
    pub fn operands(&self, position: usize, encoding: Encoding) -> impl Iterator<Item = Operand> {
        let mut start = self.get(position).map_or(0, |entry| entry.place.start);
        self.fields(position).map(move |value| {
            let operand = as_operand(&value, start, encoding, self.extensions.as_deref());
            start = operand.place.end + usize::from(value.form == DW_FORM_string);
            operand
        })
    }
}
