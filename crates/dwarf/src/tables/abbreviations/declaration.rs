//! One abbreviation, with the layout of the DIEs that use it (§7.5.3).

use std::ops::Range;
use std::sync::Arc;

use gimli::{DwAt, DwForm, DwTag, Encoding};
use opdwarf_codes::Extensions;

use crate::cursor::Cursor;
use crate::damage::DecodeError;
use crate::tables::value::Value;

/// In place of the index of an attribute.
pub(super) const NO_INDEX: u16 = u16::MAX;

/// One attribute of an abbreviation.
#[derive(Clone, Copy, Debug)]
pub struct AttributeSpecification {
    /// The attribute.
    pub name: DwAt,
    /// The attribute's form, which may be `DW_FORM_indirect`. That also stands for a proposal's form,
    /// since in both cases only the [`Value`] says what it means.
    pub form: DwForm,
    /// The proposal's form, or else `DW_FORM_null`.
    pub(super) declared_form: DwForm,
    /// The value, if the form is `DW_FORM_implicit_const`. Otherwise 0.
    pub implicit_const: i64,
    /// The bytes between this value and the last one before it whose size varies, or else the code.
    pub(super) distance: u16,
    /// If this value's size varies, the index of the next such value.
    pub(super) next_varying: u16,
    /// The size of the value if it is a number of 1 to 8 bytes, and else 0.
    pub(super) number_size: u8,
    /// Whether a proposal has given the code another meaning in every unit.
    pub(super) is_redefined: bool,
}

impl AttributeSpecification {
    /// Reads its value at the cursor, knowing no proposal's form. [`Abbreviation::read`] reads any.
    #[inline(always)]
    pub(crate) fn read_standard<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
    ) -> Result<Value<'a>, DecodeError> {
        if self.number_size != 0 {
            let offset = cursor.offset();
            return Ok(Value {
                name: self.name,
                form: self.form,
                declared_form: gimli::DW_FORM_null,
                indirections: 0,
                offset,
                number: cursor.read_unsigned(self.number_size)?,
                bytes: cursor.since(offset),
            });
        }
        Value::read(
            (self.name, self.form, self.implicit_const),
            cursor,
            encoding,
        )
    }

    /// The form's code in the abbreviation table.
    pub fn stored_form(&self) -> DwForm {
        if self.declared_form == gimli::DW_FORM_null {
            self.form
        } else {
            self.declared_form
        }
    }
}

/// One declaration of an abbreviation table.
#[derive(Debug)]
pub struct Abbreviation {
    /// The code by which DIEs use it.
    pub code: u64,
    /// The tag of those DIEs.
    pub tag: DwTag,
    /// Whether a list of children follows each of those DIEs.
    pub has_children: bool,
    /// The attributes, in the order of their values.
    pub attributes: Box<[AttributeSpecification]>,
    /// The declaration's bytes in `.debug_abbrev`.
    pub place: Range<usize>,
    /// The index of the first value whose size varies.
    pub(super) first_varying: u16,
    /// The index of the last such value.
    pub(super) last_varying: u16,
    /// The size of the values after the last whose size varies.
    pub(super) fixed_tail: u16,
    /// A bit for each attribute, by `name_bit`, which rules out most that it lacks.
    pub(super) name_bits: u64,
    /// For each of those bits that is set, the index of its first attribute, or 255 if that is larger.
    pub(super) first_with_bit: [u8; 64],
    /// None unless proposals declare forms or redefine attributes.
    pub(crate) extensions: Option<Arc<Extensions>>,
}

impl Abbreviation {
    /// Reads the value of one of its attributes at the cursor.
    #[inline(always)]
    pub fn read<'a>(
        &self,
        spec: &AttributeSpecification,
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
    ) -> Result<Value<'a>, DecodeError> {
        if spec.form == gimli::DW_FORM_indirect
            && let Some(extensions) = &self.extensions
        {
            // A copy, so that the caller's cursor can stay in registers.
            let mut copy = *cursor;
            let value = Value::read_with(
                (spec.name, spec.stored_form()),
                &mut copy,
                encoding,
                extensions,
            );
            cursor.move_to(copy.offset());
            return value;
        }
        spec.read_standard(cursor, encoding)
    }

    /// The index of the first attribute of this name. A code that a proposal has redefined is no longer
    /// that attribute, and only [`Self::index_of_code`] finds it.
    #[inline]
    pub fn index_of(&self, name: DwAt) -> Option<usize> {
        let bit = name_bit(name.0);
        if self.name_bits >> bit & 1 == 0 {
            return None;
        }
        let first = usize::from(self.first_with_bit[usize::from(bit)]);
        if self.attributes[first].name == name {
            return Some(first);
        }
        (self.attributes.iter()).position(|spec| spec.name == name && !spec.is_redefined)
    }

    /// The index of the first attribute with this code, whatever it means.
    #[inline]
    pub fn index_of_code(&self, code: DwAt) -> Option<usize> {
        if self.extensions.is_none() {
            return self.index_of(code);
        }
        self.attributes.iter().position(|spec| spec.name == code)
    }

    /// Whether it has this attribute.
    #[inline]
    pub fn has(&self, name: DwAt) -> bool {
        self.index_of(name).is_some()
    }

    /// The size of a DIE's values, if that is the same in every DIE.
    #[inline]
    pub fn fixed_size(&self) -> Option<usize> {
        (self.first_varying == NO_INDEX).then_some(self.fixed_tail.into())
    }

    /// How far after the code the value of attribute `index` starts, if that is the same in every DIE.
    #[inline]
    pub fn fixed_position(&self, index: usize) -> Option<usize> {
        (index <= usize::from(self.first_varying)).then(|| self.attributes[index].distance.into())
    }

    /// How far before the end of a DIE the value of attribute `index` starts, if neither that value
    /// nor any later one varies in size.
    #[inline]
    pub fn fixed_position_from_end(&self, index: usize) -> Option<usize> {
        let is_in_tail = self.last_varying == NO_INDEX || index > usize::from(self.last_varying);
        is_in_tail.then(|| usize::from(self.fixed_tail - self.attributes[index].distance))
    }

    /// The lowest attribute that it has twice.
    #[inline]
    pub fn repeated(&self) -> Option<DwAt> {
        if self.name_bits.count_ones() as usize == self.attributes.len() {
            return None;
        }
        let names = self.attributes.iter().map(|spec| spec.name).enumerate();
        let repeats = names.filter(|&(index, name)| self.index_of_code(name) != Some(index));
        repeats.map(|(_, name)| name).min()
    }

    /// Moves a cursor from just after a DIE's code to the value of attribute `index`.
    #[inline(always)]
    pub fn seek(
        &self,
        index: usize,
        cursor: &mut Cursor<'_>,
        encoding: Encoding,
    ) -> Result<(), DecodeError> {
        self.skip_varying_before(index, cursor, encoding)?;
        cursor.skip(self.attributes[index].distance.into())
    }

    /// Moves a cursor from just after a DIE's code past all its values.
    #[inline(always)]
    pub fn skip_values(
        &self,
        cursor: &mut Cursor<'_>,
        encoding: Encoding,
    ) -> Result<(), DecodeError> {
        self.skip_varying_before(NO_INDEX.into(), cursor, encoding)?;
        cursor.skip(self.fixed_tail.into())
    }

    #[inline(always)]
    fn skip_varying_before(
        &self,
        end: usize,
        cursor: &mut Cursor<'_>,
        encoding: Encoding,
    ) -> Result<(), DecodeError> {
        let mut index = usize::from(self.first_varying);
        while index < end {
            let spec = &self.attributes[index];
            cursor.skip(spec.distance.into())?;
            if spec.form == gimli::DW_FORM_indirect {
                cursor.move_to(self.end_of_indirect(spec, *cursor, encoding)?);
            } else {
                Value::skip(spec.form, cursor, encoding)?;
            }
            index = spec.next_varying.into();
        }
        Ok(())
    }

    #[cold]
    fn end_of_indirect(
        &self,
        spec: &AttributeSpecification,
        mut cursor: Cursor<'_>,
        encoding: Encoding,
    ) -> Result<usize, DecodeError> {
        self.read(spec, &mut cursor, encoding)?;
        Ok(cursor.offset())
    }
}

/// Which of 64 bits stands for an attribute. The codes that one DIE has seldom share a bit.
#[inline]
pub(super) fn name_bit(name: u16) -> u16 {
    (name ^ name >> 6) % 64
}
