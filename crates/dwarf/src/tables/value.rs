//! Attribute values as they are stored, in every form (§7.5.5).

use gimli::constants::*;
use gimli::{Encoding, Endianity, RunTimeEndian};
use opdwarf_codes::{Class, Classes, DW_FORM_LLVM_addrx_offset};

use crate::cursor::Cursor;
use crate::damage::DecodeError;

/// One value of an attribute, or of a field whose form a header gives.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    /// The attribute, or `DW_AT_null` outside a DIE.
    pub name: DwAt,
    /// Never `DW_FORM_indirect`, but the form that it leads to (§7.5.3). For a proposal's form it is the
    /// standard one that has the same meaning, or `DW_FORM_null` if none has.
    pub form: DwForm,
    /// The proposal's form in which it is stored, or else `DW_FORM_null`.
    pub declared_form: DwForm,
    /// How many form codes precede the value, each announced by `DW_FORM_indirect`. At most 255.
    pub indirections: u8,
    /// Where the value starts in its section. For a block, where its contents do.
    pub offset: usize,
    /// A constant, flag, address, offset or index. A signed one is in two's complement.
    pub number: u64,
    /// What is stored at `offset`, without a string's NUL.
    pub bytes: &'a [u8],
}

/// What a value of the class `reference` counts from (§7.5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// An offset from the header of the unit that has the value.
    InUnit(u64),
    /// An offset in `.debug_info`.
    InSection(u64),
    /// An offset in the supplementary file's `.debug_info` (§7.3.6).
    InSupplementary(u64),
    /// The signature of a type unit.
    Signature(u64),
}

impl Reference {
    /// The reference that `number` is in this form. None for a form of another class.
    #[inline]
    pub fn new(form: DwForm, number: u64) -> Option<Self> {
        Some(match form {
            DW_FORM_ref4 | DW_FORM_ref1 | DW_FORM_ref2 | DW_FORM_ref8 | DW_FORM_ref_udata => {
                Self::InUnit(number)
            }
            DW_FORM_ref_addr => Self::InSection(number),
            DW_FORM_ref_sup4 | DW_FORM_ref_sup8 | DW_FORM_GNU_ref_alt => {
                Self::InSupplementary(number)
            }
            DW_FORM_ref_sig8 => Self::Signature(number),
            _ => return None,
        })
    }
}

/// The size of every value in this form. None if the size varies, or the form is not known.
#[inline]
pub fn fixed_size(form: DwForm, encoding: Encoding) -> Option<u8> {
    Some(match form {
        DW_FORM_flag_present | DW_FORM_implicit_const => 0,
        DW_FORM_data1 | DW_FORM_flag | DW_FORM_ref1 | DW_FORM_strx1 | DW_FORM_addrx1 => 1,
        DW_FORM_data2 | DW_FORM_ref2 | DW_FORM_strx2 | DW_FORM_addrx2 => 2,
        DW_FORM_strx3 | DW_FORM_addrx3 => 3,
        DW_FORM_data4 | DW_FORM_ref4 | DW_FORM_ref_sup4 | DW_FORM_strx4 | DW_FORM_addrx4 => 4,
        DW_FORM_data8 | DW_FORM_ref8 | DW_FORM_ref_sup8 | DW_FORM_ref_sig8 => 8,
        DW_FORM_data16 => 16,
        DW_FORM_addr => encoding.address_size,
        // DWARF 2 §7.5.4
        DW_FORM_ref_addr if encoding.version == 2 => encoding.address_size,
        DW_FORM_ref_addr | DW_FORM_sec_offset | DW_FORM_strp | DW_FORM_line_strp
        | DW_FORM_strp_sup | DW_FORM_GNU_ref_alt | DW_FORM_GNU_strp_alt => {
            encoding.format.word_size()
        }
        _ => return None,
    })
}

impl<'a> Value<'a> {
    /// Reads one value. `implicit_const` is the number that an abbreviation gives for that form.
    #[inline(always)]
    pub fn read(
        (name, mut form, implicit_const): (DwAt, DwForm, i64),
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
    ) -> Result<Self, DecodeError> {
        let mut indirections: u8 = 0;
        while form == DW_FORM_indirect {
            form = DwForm(cursor.read_uleb128_u16()?);
            indirections = indirections.saturating_add(1);
        }
        let mut offset = cursor.offset();
        let mut block = |length: u64, cursor: &mut Cursor<'a>| {
            offset = cursor.offset();
            cursor.split(length).map(|_| 0)
        };
        let number = match (fixed_size(form, encoding), form) {
            (Some(size @ 1..=8), _) => cursor.read_unsigned(size)?,
            (_, DW_FORM_flag_present) => 1,
            (_, DW_FORM_implicit_const) if indirections == 0 => implicit_const as u64,
            // After `DW_FORM_indirect` no abbreviation has the constant, so binutils reads it here.
            (_, DW_FORM_implicit_const | DW_FORM_sdata) => cursor.read_sleb128()? as u64,
            (Some(size), _) => block(size.into(), cursor)?,
            (
                _,
                DW_FORM_udata
                | DW_FORM_ref_udata
                | DW_FORM_strx
                | DW_FORM_addrx
                | DW_FORM_loclistx
                | DW_FORM_rnglistx
                | DW_FORM_GNU_addr_index
                | DW_FORM_GNU_str_index,
            ) => cursor.read_uleb128()?,
            (_, DW_FORM_block | DW_FORM_exprloc) => block(cursor.read_uleb128()?, cursor)?,
            (_, DW_FORM_block1) => block(cursor.read_unsigned(1)?, cursor)?,
            (_, DW_FORM_block2) => block(cursor.read_unsigned(2)?, cursor)?,
            (_, DW_FORM_block4) => block(cursor.read_unsigned(4)?, cursor)?,
            (_, DW_FORM_string) => cursor.read_string().map(|_| 0)?,
            _ if form == DW_FORM_LLVM_addrx_offset => {
                let index = cursor.read_uleb128()?;
                cursor.skip(4).map(|()| index)?
            }
            _ => return Err(DecodeError::UnknownForm(form)),
        };
        let stored = cursor.since(offset);
        Ok(Self {
            name,
            form,
            declared_form: DW_FORM_null,
            indirections,
            offset,
            number,
            bytes: &stored[..stored.len() - usize::from(form == DW_FORM_string)],
        })
    }

    /// Reads a value that stands outside a DIE, as in the header of a line table.
    pub fn read_field(
        form: DwForm,
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
    ) -> Result<Self, DecodeError> {
        Self::read((DW_AT_null, form, 0), cursor, encoding)
    }

    /// Moves past a value in this form.
    #[inline(always)]
    pub fn skip(
        form: DwForm,
        cursor: &mut Cursor<'a>,
        encoding: Encoding,
    ) -> Result<(), DecodeError> {
        // These two are most of the values whose size varies.
        if form == DW_FORM_exprloc {
            let length = cursor.read_uleb128()?;
            return cursor.split(length).map(drop);
        } else if form == DW_FORM_string {
            return cursor.read_string().map(drop);
        }
        // A copy, so that the caller's cursor can stay in registers.
        let mut copy = *cursor;
        Self::read_field(form, &mut copy, encoding)?;
        cursor.move_to(copy.offset());
        Ok(())
    }

    /// Whether its form can hold this class in a unit of this version.
    #[inline]
    pub fn is(&self, class: Class, version: u16) -> bool {
        Classes::of_form(self.form, version).has(class)
    }

    /// A constant of at most 64 bits. Only the signed forms are negative, since producers use the
    /// others for what needs no sign (§7.5.5).
    #[inline]
    pub fn integer(&self) -> Option<i128> {
        match self.form {
            DW_FORM_data1 | DW_FORM_data2 | DW_FORM_data4 | DW_FORM_data8 | DW_FORM_udata => {
                Some(self.number.into())
            }
            DW_FORM_sdata | DW_FORM_implicit_const => Some((self.number as i64).into()),
            _ => None,
        }
    }

    /// A constant of at most 64 bits that is not negative.
    #[inline]
    pub fn unsigned(&self) -> Option<u64> {
        self.integer()?.try_into().ok()
    }

    /// What `DW_FORM_LLVM_addrx_offset` adds to the address that it indexes. 0 for any other form.
    #[inline]
    pub fn address_addend(&self, endian: RunTimeEndian) -> u64 {
        match self.bytes.last_chunk::<4>() {
            Some(bytes) if self.form == DW_FORM_LLVM_addrx_offset => endian.read_u32(bytes).into(),
            _ => 0,
        }
    }

    /// The value of a flag. None for a form of another class.
    #[inline]
    pub fn flag(&self) -> Option<bool> {
        self.is(Class::Flag, 5).then_some(self.number != 0)
    }

    /// The contents of a value in one of the `DW_FORM_block` forms.
    #[inline]
    pub fn block(&self) -> Option<&'a [u8]> {
        self.is(Class::Block, 5).then_some(self.bytes)
    }

    /// The bytes of an expression. Go still writes them as blocks, as all did before DWARF 4.
    #[inline]
    pub fn expression(&self) -> Option<&'a [u8]> {
        self.is(Class::Exprloc, 3).then_some(self.bytes)
    }

    /// What the value refers to. None for a form of another class.
    #[inline]
    pub fn reference(&self) -> Option<Reference> {
        Reference::new(self.form, self.number)
    }

    /// An offset in another section, for an attribute that is known to hold one. In DWARF 3 that is
    /// a constant of an offset's size, which some later producers still write, and in DWARF 2 it is
    /// a constant of any size (§7.5.4 of each).
    #[inline]
    pub fn section_offset(&self, encoding: Encoding) -> Option<usize> {
        let is_offset = self.form == DW_FORM_sec_offset
            || (matches!(self.form, DW_FORM_data4 | DW_FORM_data8)
                && self.bytes.len() == usize::from(encoding.format.word_size()))
            || (encoding.version == 2
                && self.unsigned().is_some()
                && !matches!(self.name, DW_AT_data_member_location | DW_AT_start_scope));
        is_offset.then(|| usize::try_from(self.number).unwrap_or(usize::MAX))
    }
}
