//! Reads and writes the bytes that a relocation changes.

use opdwarf_codes::Width;

/// How a relocated field is stored.
pub struct Field {
    pub width: Width,
    pub little_endian: bool,
}

impl Field {
    /// How many bytes the field takes at the start of `place`. None if it runs past the end.
    pub fn size(&self, place: &[u8]) -> Option<usize> {
        match self.width {
            Width::Bits(bits) => Some(bits.div_ceil(8).into()).filter(|&size| size <= place.len()),
            Width::Uleb128 => Some(place.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1),
        }
    }

    /// The field's value. `bytes` has exactly the field's size.
    pub fn read(&self, bytes: &[u8]) -> u64 {
        let append = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
        match self.width {
            Width::Bits(6) => u64::from(bytes[0] & 0x3f),
            Width::Bits(_) if self.little_endian => bytes.iter().rev().fold(0, append),
            Width::Bits(_) => bytes.iter().fold(0, append),
            Width::Uleb128 => {
                let digits = bytes.iter().rev().map(|byte| u64::from(byte & 0x7f));
                digits.fold(0, |sum, digit| sum << 7 | digit)
            }
        }
    }

    pub fn write(&self, bytes: &mut [u8], mut value: u64) {
        let size = bytes.len();
        match self.width {
            Width::Bits(6) => bytes[0] = bytes[0] & 0xc0 | value as u8 & 0x3f,
            Width::Bits(_) if self.little_endian => {
                bytes.copy_from_slice(&value.to_le_bytes()[..size]);
            }
            Width::Bits(_) => bytes.copy_from_slice(&value.to_be_bytes()[8 - size..]),
            Width::Uleb128 => {
                for byte in bytes {
                    *byte = *byte & 0x80 | (value & 0x7f) as u8;
                    value >>= 7;
                }
            }
        }
    }
}
