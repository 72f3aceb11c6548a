//! The sets of `.debug_aranges`, which give each unit's addresses (§6.1.2, §7.21).

use std::ops::Range;

use gimli::Format;

use super::contributions::Contribution;
use crate::cursor::{Cursor, Field};
use crate::damage::DecodeError;

/// One set of address ranges, with its header's fields as they are stored.
#[derive(Clone)]
pub struct AddressRangeSet<'a> {
    /// The offset of the header.
    pub start: usize,
    /// The size of `debug_info_offset`.
    pub format: Format,
    /// 2 in every version of DWARF so far. A set of any other version is read in the same way.
    pub version: u16,
    /// The offset of the unit's header in `.debug_info`.
    pub debug_info_offset: Field,
    /// The size of a tuple's address and of its length.
    pub address_size: u8,
    /// The size of the segment selector that starts each tuple.
    pub segment_selector_size: u8,
    /// The padding and the tuples.
    after_header: Cursor<'a>,
}

/// One range of addresses, or the terminator of a set.
#[derive(Clone, Debug)]
pub struct AddressRangeTuple<'a> {
    /// The segment selector's bytes, which are none on a target with one address space.
    pub segment_selector: &'a [u8],
    /// The first address.
    pub address: Field,
    /// The number of bytes.
    pub length: Field,
}

/// The tuples of a set up to the end that its length gives, with any terminators.
#[derive(Clone)]
pub struct AddressRangeTuples<'a> {
    /// The bytes that align the first tuple. The standard gives them no value.
    pub padding: Range<usize>,
    cursor: Cursor<'a>,
    address_size: u8,
    segment_selector_size: u8,
}

impl<'a> AddressRangeSet<'a> {
    /// Reads the header.
    #[inline]
    pub fn read(contribution: Contribution<'a>) -> Result<Self, DecodeError> {
        let (format, mut cursor) = (contribution.format, contribution.body);
        Ok(Self {
            start: contribution.start,
            format,
            version: cursor.read_u16()?,
            debug_info_offset: cursor.field(|cursor| cursor.read_unsigned(format.word_size()))?,
            address_size: cursor.read_u8()?,
            segment_selector_size: cursor.read_u8()?,
            after_header: cursor,
        })
    }

    /// The bytes from one tuple to the next.
    #[inline]
    pub fn tuple_size(&self) -> usize {
        usize::from(self.segment_selector_size) + 2 * usize::from(self.address_size)
    }

    /// The tuples, of which the first lies at a multiple of their size from the set's start.
    #[inline]
    pub fn tuples(&self) -> Result<AddressRangeTuples<'a>, DecodeError> {
        if !(1..=8).contains(&self.address_size) {
            return Err(DecodeError::AddressSize(self.address_size));
        }
        let mut cursor = self.after_header;
        let header_size = cursor.offset() - self.start;
        cursor.skip(header_size.next_multiple_of(self.tuple_size()) - header_size)?;
        Ok(AddressRangeTuples {
            padding: self.after_header.offset()..cursor.offset(),
            cursor,
            address_size: self.address_size,
            segment_selector_size: self.segment_selector_size,
        })
    }
}

impl AddressRangeTuple<'_> {
    /// Whether every field is 0, as in the tuple that ends a set.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        (self.address.value, self.length.value) == (0, 0)
            && self.segment_selector.iter().all(|&byte| byte == 0)
    }
}

impl AddressRangeTuples<'_> {
    /// How many bytes of the set have not been read. After the last tuple, a valid set has none.
    pub fn remaining_bytes(&self) -> usize {
        self.cursor.rest().len()
    }
}

impl<'a> Iterator for AddressRangeTuples<'a> {
    type Item = AddressRangeTuple<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (mut cursor, size) = (self.cursor, self.address_size);
        let tuple = AddressRangeTuple {
            segment_selector: cursor.split(self.segment_selector_size.into()).ok()?.rest(),
            address: cursor.field(|cursor| cursor.read_unsigned(size)).ok()?,
            length: cursor.field(|cursor| cursor.read_unsigned(size)).ok()?,
        };
        self.cursor = cursor;
        Some(tuple)
    }
}
