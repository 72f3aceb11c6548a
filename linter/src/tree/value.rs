//! Attribute values as they are stored (DWARF 5 §7.5.5), read without gimli's conversions.

use gimli::constants::*;
use gimli::{AttributeSpecification, Encoding, Reader};
use opdwarf_reader::internal::Slice;
use opdwarf_vocabulary::internal::{Class, Classes};

#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    pub name: DwAt,
    /// Never `DW_FORM_indirect`, but the form that it leads to (§7.5.3).
    pub form: DwForm,
    pub is_doubly_indirect: bool,
    /// Where it starts in the unit's section. For a block or a string, where its contents do.
    pub offset: usize,
    /// A constant, flag, address, offset or index. A signed one is in two's complement.
    pub number: u64,
    /// What is stored at `offset`, without a string's NUL.
    pub bytes: &'a [u8],
}

/// None for a form whose size varies, or that is not known.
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
    /// `end` is the offset in the section at which `input` ends.
    #[inline(always)]
    pub fn read(
        spec: &AttributeSpecification,
        input: &mut Slice<'a>,
        end: usize,
        encoding: Encoding,
    ) -> gimli::Result<Self> {
        let (mut form, mut is_doubly_indirect) = (spec.form(), false);
        while form == DW_FORM_indirect {
            form = DwForm(input.read_uleb128_u16()?);
            is_doubly_indirect |= form == DW_FORM_indirect;
        }
        let mut start = *input;
        let mut contents = |length: gimli::Result<u64>, input: &mut Slice<'a>| {
            start = *input;
            input
                .skip(usize::try_from(length?).unwrap_or(usize::MAX))
                .map(|()| 0)
        };
        let number = match (fixed_size(form, encoding), form) {
            (Some(4), _) => input.read_u32()?.into(),
            (Some(1), _) => input.read_u8()?.into(),
            (_, DW_FORM_flag_present) => 1,
            (_, DW_FORM_implicit_const) => {
                spec.implicit_const_value()
                    .ok_or(gimli::Error::InvalidImplicitConst)? as u64
            }
            (Some(size @ 1..=8), _) => input.read_uint(size.into())?,
            (Some(size), _) => contents(Ok(size.into()), input)?,
            (_, DW_FORM_sdata) => input.read_sleb128()? as u64,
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
            ) => input.read_uleb128()?,
            (_, DW_FORM_block | DW_FORM_exprloc) => contents(input.read_uleb128(), input)?,
            (_, DW_FORM_block1) => contents(input.read_uint(1), input)?,
            (_, DW_FORM_block2) => contents(input.read_uint(2), input)?,
            (_, DW_FORM_block4) => contents(input.read_uint(4), input)?,
            (_, DW_FORM_string) => input.read_null_terminated_slice().map(|_| 0)?,
            _ => return Err(gimli::Error::UnknownForm(form)),
        };
        let length = start.len() - input.len() - usize::from(form == DW_FORM_string);
        Ok(Self {
            name: spec.name(),
            form,
            is_doubly_indirect,
            offset: end - start.len(),
            number,
            bytes: &start.slice()[..length],
        })
    }

    /// Whether its form can hold this class in a unit of this version.
    pub fn is(&self, class: Class, version: u16) -> bool {
        Classes::of_form(self.form, version).has(class)
    }

    /// A constant that fits, and is not negative.
    pub fn unsigned(&self) -> Option<u64> {
        let is_negative =
            matches!(self.form, DW_FORM_sdata | DW_FORM_implicit_const) && (self.number as i64) < 0;
        (self.is(Class::Constant, 5) && self.form != DW_FORM_data16 && !is_negative)
            .then_some(self.number)
    }
}
