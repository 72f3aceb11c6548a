//! Abbreviation tables, each declaration with the layout of the DIEs that use it (§7.5.3).

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{DwAt, DwForm, DwTag, Encoding};
use opdwarf_codes::Extensions;

use super::value::{Value, fixed_size};
use crate::cursor::{Cursor, Slice};
use crate::damage::DecodeError;

/// With this many attributes of 16 bytes, the distances within a DIE still fit in 16 bits.
const MAX_ATTRIBUTES: usize = 4095;

/// In place of the index of an attribute.
const NO_INDEX: u16 = u16::MAX;

/// One attribute of an abbreviation.
#[derive(Clone, Copy, Debug)]
pub struct AttributeSpecification {
    /// The attribute.
    pub name: DwAt,
    /// Its form, which may be `DW_FORM_indirect`. That also stands for a proposal's form, since in both
    /// cases only the [`Value`] says what it means.
    pub form: DwForm,
    /// The proposal's form, or else `DW_FORM_null`.
    declared_form: DwForm,
    /// The value, if the form is `DW_FORM_implicit_const`. Otherwise 0.
    pub implicit_const: i64,
    /// The bytes between this value and the last one before it whose size varies, or else the code.
    distance: u16,
    /// If this value's size varies, the index of the next such value.
    next_varying: u16,
    /// The size of the value if it is a number of 1 to 8 bytes, and else 0.
    number_size: u8,
    /// Whether a proposal has given the code another meaning in every unit.
    is_redefined: bool,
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
    first_varying: u16,
    /// The index of the last such value.
    last_varying: u16,
    /// The size of the values after the last whose size varies.
    fixed_tail: u16,
    /// A bit for each attribute, by `name_bit`, which rules out most that it lacks.
    name_bits: u64,
    /// For each of those bits that is set, the index of its first attribute, or 255 if that is larger.
    first_with_bit: [u8; 64],
    /// None unless proposals declare forms or redefine attributes.
    pub(super) extensions: Option<Arc<Extensions>>,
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
fn name_bit(name: u16) -> u16 {
    (name ^ name >> 6) % 64
}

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
