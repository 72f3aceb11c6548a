//! Reads DWARF's primitive fields, and knows the offset of each in its section.

use std::ops::Range;

use gimli::{Endianity, Format, RunTimeEndian};

use crate::damage::DecodeError;

/// A section's bytes, or a part of them, with the file's byte order.
pub type Slice<'a> = gimli::EndianSlice<'a, RunTimeEndian>;

type Result<T> = std::result::Result<T, DecodeError>;

/// The largest address of this many bytes.
#[inline]
pub fn address_mask(address_size: u8) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(address_size.clamp(1, 8)))
}

/// A number, and where it is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    /// A signed number is in two's complement.
    pub value: u64,
    /// Its bytes in the section. The size shows whether a LEB128 is padded.
    pub place: Range<usize>,
}

/// A position in a part of a section. After a read has failed, the position is unspecified.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The section up to the end of the part, so that `offset` counts from the section's start.
    bytes: &'a [u8],
    offset: usize,
    byte_order: ByteOrder,
}

/// As wide as a word, so that a cursor has no padding. Copying padding in overlapping pieces stalls
/// the processor, which doubled the time of a walk over DIEs.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The number in the first `size` of these bytes. `size` is from 1 to 8.
    #[inline(always)]
    fn first_bytes(self, bytes: [u8; 8], size: u8) -> u64 {
        let unused_bits = 64 - 8 * u32::from(size);
        match self {
            Self::Little => u64::from_le_bytes(bytes) & u64::MAX >> unused_bits,
            Self::Big => u64::from_be_bytes(bytes) >> unused_bits,
        }
    }
}

/// Reads a number where fewer than 8 bytes are left, or where its size is invalid.
#[inline(never)]
fn read_near_end(bytes: &[u8], size: u8, mut endian: RunTimeEndian) -> Result<u64> {
    if !(1..=8).contains(&size) {
        return Err(DecodeError::AddressSize(size));
    }
    let bytes = bytes.get(..size.into()).ok_or(DecodeError::Truncated)?;
    Ok(endian.read_uint(bytes))
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of `place`. Whatever of it lies outside the section is left out.
    #[inline]
    pub fn new(section: Slice<'a>, place: Range<usize>) -> Self {
        let end = place.end.min(section.len());
        Self {
            bytes: &section.slice()[..end],
            offset: place.start.min(end),
            byte_order: match gimli::Reader::endian(&section) {
                RunTimeEndian::Little => ByteOrder::Little,
                RunTimeEndian::Big => ByteOrder::Big,
            },
        }
    }

    /// A cursor that runs from `offset` to the end of the section.
    #[inline]
    pub fn at(section: Slice<'a>, offset: usize) -> Self {
        Self::new(section, offset..usize::MAX)
    }

    /// The same section from another offset, with the same end.
    #[inline]
    pub fn moved_to(self, offset: usize) -> Self {
        Self {
            offset: offset.min(self.bytes.len()),
            ..self
        }
    }

    /// Moves to another offset in the section. In a hot loop this beats assigning a whole cursor, whose
    /// padding is copied by overlapping stores that stall the next load.
    #[inline(always)]
    pub fn move_to(&mut self, offset: usize) {
        self.offset = offset.min(self.bytes.len());
    }

    /// The offset in the section of the next byte.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The offset in the section at which the part ends.
    #[inline]
    pub fn end(&self) -> usize {
        self.bytes.len()
    }

    /// Whether all of the part has been read.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.offset >= self.bytes.len()
    }

    /// The bytes that are left.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.offset..).unwrap_or_default()
    }

    /// The bytes from `start` up to the position.
    #[inline]
    pub fn since(&self, start: usize) -> &'a [u8] {
        self.bytes.get(start..self.offset).unwrap_or_default()
    }

    /// The file's byte order.
    #[inline]
    pub fn endian(&self) -> RunTimeEndian {
        match self.byte_order {
            ByteOrder::Little => RunTimeEndian::Little,
            ByteOrder::Big => RunTimeEndian::Big,
        }
    }

    /// Moves past `count` bytes.
    #[inline]
    pub fn skip(&mut self, count: usize) -> Result<()> {
        if count > self.bytes.len() - self.offset {
            return Err(DecodeError::Truncated);
        }
        self.offset += count;
        Ok(())
    }

    /// Moves past `count` bytes, and gives a cursor over just those.
    #[inline]
    pub fn split(&mut self, count: u64) -> Result<Self> {
        let offset = self.offset;
        self.skip(usize::try_from(count).unwrap_or(usize::MAX))?;
        Ok(Self {
            bytes: &self.bytes[..self.offset],
            offset,
            byte_order: self.byte_order,
        })
    }

    /// Reads a number with `read`, and notes its place.
    #[inline(always)]
    pub fn field(&mut self, read: impl FnOnce(&mut Self) -> Result<u64>) -> Result<Field> {
        let start = self.offset;
        let value = read(self)?;
        let place = start..self.offset;
        Ok(Field { value, place })
    }

    #[inline]
    fn read_array<const N: usize>(&mut self) -> Result<&'a [u8; N]> {
        let bytes = self.rest().first_chunk().ok_or(DecodeError::Truncated)?;
        self.offset += N;
        Ok(bytes)
    }

    /// Reads a `ubyte`.
    #[inline]
    pub fn read_u8(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.offset).ok_or(DecodeError::Truncated)?;
        self.offset += 1;
        Ok(byte)
    }

    /// Reads a `uhalf`.
    #[inline]
    pub fn read_u16(&mut self) -> Result<u16> {
        Ok(self.endian().read_u16(self.read_array::<2>()?))
    }

    /// Reads a `uword`.
    #[inline]
    pub fn read_u32(&mut self) -> Result<u32> {
        Ok(self.endian().read_u32(self.read_array::<4>()?))
    }

    /// Reads an unsigned number of 8 bytes.
    #[inline]
    pub fn read_u64(&mut self) -> Result<u64> {
        Ok(self.endian().read_u64(self.read_array::<8>()?))
    }

    /// Reads an unsigned number of 1 to 8 bytes, such as an address.
    #[inline(always)]
    pub fn read_unsigned(&mut self, size: u8) -> Result<u64> {
        // One load serves every size, so a caller whose sizes vary has no branch to mispredict.
        let number = match self.rest().first_chunk() {
            Some(&bytes) if (1..=8).contains(&size) => self.byte_order.first_bytes(bytes, size),
            _ => read_near_end(self.rest(), size, self.endian())?,
        };
        self.offset += usize::from(size);
        Ok(number)
    }

    /// Reads a signed number of 1 to 8 bytes.
    #[inline]
    pub fn read_signed(&mut self, size: u8) -> Result<i64> {
        let number = self.read_unsigned(size)? as i64;
        let unused_bits = 64 - 8 * u32::from(size);
        Ok(number << unused_bits >> unused_bits)
    }

    /// Reads an offset or a length: 4 bytes, or 8 in the 64-bit format (§7.4).
    #[inline]
    pub fn read_offset(&mut self, format: Format) -> Result<usize> {
        let offset = self.read_unsigned(format.word_size())?;
        usize::try_from(offset).map_err(|_| DecodeError::NumberTooLarge)
    }

    /// Reads the length that starts a unit or table, which also gives its format (§7.4).
    pub fn read_initial_length(&mut self) -> Result<(u64, Format)> {
        match self.read_u32()? {
            0xffff_ffff => Ok((self.read_u64()?, Format::Dwarf64)),
            reserved @ 0xffff_fff0.. => Err(DecodeError::ReservedLength(reserved)),
            length => Ok((length.into(), Format::Dwarf32)),
        }
    }

    /// Reads a string, and gives it without its NUL.
    #[inline]
    pub fn read_string(&mut self) -> Result<&'a [u8]> {
        let rest = self.rest();
        // GCC keeps only strings of under 4 bytes in its DIEs, for which a call costs more than the search.
        let short = rest.first_chunk().and_then(|&bytes| {
            let word = u64::from_le_bytes(bytes);
            let zeros = word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080;
            (zeros != 0).then(|| zeros.trailing_zeros() as usize / 8)
        });
        let length = short.or_else(|| memchr::memchr(0, rest));
        let text = &rest[..length.ok_or(DecodeError::Truncated)?];
        self.offset += text.len() + 1;
        Ok(text)
    }

    /// Reads an unsigned LEB128 (§7.6). Tools that patch DWARF in place pad these to any length.
    #[inline(always)]
    pub fn read_uleb128(&mut self) -> Result<u64> {
        let first = self.read_u8()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let second = self.read_u8()?;
        let low_bits = u64::from(first & 0x7f) | u64::from(second & 0x7f) << 7;
        if second < 0x80 {
            return Ok(low_bits);
        }
        let (value, size) = rest_of_uleb128(self.rest(), low_bits)?;
        self.offset += size;
        Ok(value)
    }

    /// Reads an unsigned LEB128 that is as likely to have two bytes as one, such as an offset in a
    /// function. It has no branch on which of the two it is.
    #[inline(always)]
    pub fn read_short_uleb128(&mut self) -> Result<u64> {
        match self.rest().first_chunk() {
            Some(&[first, second]) if first & second < 0x80 => {
                let has_second = first >> 7;
                self.offset += 1 + usize::from(has_second);
                Ok(u64::from(first & 0x7f) | u64::from(second * has_second) << 7)
            }
            _ => self.read_uleb128(),
        }
    }

    /// Reads an unsigned LEB128 that is a tag, an attribute or a form.
    #[inline]
    pub fn read_uleb128_u16(&mut self) -> Result<u16> {
        u16::try_from(self.read_uleb128()?).map_err(|_| DecodeError::NumberTooLarge)
    }

    /// Reads a signed LEB128, which may be padded to any length (§7.6).
    #[inline(always)]
    pub fn read_sleb128(&mut self) -> Result<i64> {
        let first = self.read_u8()?;
        if first < 0x80 {
            return Ok(i64::from((first << 1) as i8 >> 1));
        }
        let (value, size) = rest_of_sleb128(self.rest(), (first & 0x7f).into())?;
        self.offset += size;
        Ok(value)
    }

    /// Moves past a LEB128 of either sign, whatever its value.
    #[inline]
    pub fn skip_leb128(&mut self) -> Result<()> {
        while self.read_u8()? >= 0x80 {}
        Ok(())
    }
}

/// Decodes what follows a ULEB128's first two bytes, and gives the value and how many bytes it took.
fn rest_of_uleb128(bytes: &[u8], mut value: u64) -> Result<(u64, usize)> {
    let mut shift = 14;
    for (index, &byte) in bytes.iter().enumerate() {
        let bits = u64::from(byte & 0x7f);
        if shift > 56 && bits.unbounded_shl(shift).unbounded_shr(shift) != bits {
            return Err(DecodeError::NumberTooLarge);
        }
        value |= bits.unbounded_shl(shift);
        if byte < 0x80 {
            return Ok((value, index + 1));
        }
        shift = shift.saturating_add(7);
    }
    Err(DecodeError::Truncated)
}

/// Decodes what follows an SLEB128's first byte, and gives the value and how many bytes it took.
fn rest_of_sleb128(bytes: &[u8], mut value: i64) -> Result<(i64, usize)> {
    let mut shift: u32 = 7;
    for (index, &byte) in bytes.iter().enumerate() {
        let bits = byte & 0x7f;
        value |= i64::from(bits).unbounded_shl(shift);
        // From bit 63 on, every bit must repeat the sign.
        if shift >= 63 && bits != if value < 0 { 0x7f } else { 0 } {
            return Err(DecodeError::NumberTooLarge);
        }
        shift = shift.saturating_add(7);
        if byte < 0x80 {
            if bits & 0x40 != 0 {
                value |= (-1_i64).unbounded_shl(shift);
            }
            return Ok((value, index + 1));
        }
    }
    Err(DecodeError::Truncated)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cursor(bytes: &[u8]) -> Cursor<'_> {
        Cursor::at(Slice::new(bytes, RunTimeEndian::Big), 0)
    }

    fn padded(start: &[u8], fill: u8, count: usize, last: u8) -> Vec<u8> {
        [start, &vec![fill; count], &[last]].concat()
    }

    #[test]
    fn a_leb128_may_have_any_padding() {
        for count in [0, 7, 8, 9, 300] {
            let unsigned = padded(&[0xb9, 0xe4], 0x80, count, 0);
            assert_eq!(cursor(&unsigned).read_uleb128(), Ok(12857));
            let positive = padded(&[0xff], 0x80, count, 0);
            assert_eq!(cursor(&positive).read_sleb128(), Ok(127));
            let negative = padded(&[0x81], 0xff, count, 0x7f);
            assert_eq!(cursor(&negative).read_sleb128(), Ok(-127));
        }
    }

    #[test]
    fn a_leb128_must_fit_in_64_bits() {
        let unsigned = |last| cursor(&padded(&[], 0xff, 9, last)).read_uleb128();
        assert_eq!(unsigned(1), Ok(u64::MAX));
        assert_eq!(unsigned(2), Err(DecodeError::NumberTooLarge));
        let signed = |fill, last| cursor(&padded(&[], fill, 9, last)).read_sleb128();
        assert_eq!(signed(0xff, 0), Ok(i64::MAX));
        assert_eq!(signed(0x80, 0x7f), Ok(i64::MIN));
        assert_eq!(signed(0x80, 1), Err(DecodeError::NumberTooLarge));
        assert_eq!(
            cursor(&[0x80; 3]).read_uleb128(),
            Err(DecodeError::Truncated)
        );
    }

    #[test]
    fn an_address_may_have_any_size_up_to_8() {
        assert_eq!(cursor(&[1, 2, 3]).read_unsigned(3), Ok(0x010203));
        assert_eq!(cursor(&[0xff, 0xfe]).read_signed(2), Ok(-2));
        assert_eq!(
            cursor(&[1]).read_unsigned(0),
            Err(DecodeError::AddressSize(0))
        );
    }
}
