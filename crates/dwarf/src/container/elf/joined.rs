//! The contents of the ELF sections of one name, decompressed and joined as a linker would join them.

use std::borrow::Cow;
use std::ops::Range;

use object::CompressionFormat;

use super::parse::read_section;

/// The contents stay in the file until they have to be decompressed, joined or relocated. In each
/// method, `data` is the bytes of the whole file.
pub(super) enum JoinedSection {
    InFile(Range<usize>),
    Copied(Vec<u8>),
}

impl Default for JoinedSection {
    fn default() -> Self {
        Self::InFile(0..0)
    }
}

impl JoinedSection {
    /// Adds a section at the end, as COMDAT groups need, and gives the part that it fills.
    pub fn append<'d>(
        &mut self,
        section: &object::Section<'d, '_>,
        data: &'d [u8],
    ) -> Result<Range<usize>, String> {
        let (stored, bytes) = read_section(section, data)?;
        let (start, size) = (self.bytes(data).len(), bytes.len());
        if start > 0 {
            self.bytes_mut(data).extend_from_slice(&bytes);
        } else if stored.format != CompressionFormat::None {
            *self = Self::Copied(bytes.into_owned());
        } else if size > 0 {
            let offset = stored.offset as usize;
            *self = Self::InFile(offset..offset + size);
        }
        Ok(start..start + size)
    }

    #[inline]
    pub fn bytes<'d>(&'d self, data: &'d [u8]) -> &'d [u8] {
        match self {
            Self::InFile(range) => &data[range.clone()],
            Self::Copied(copy) => copy,
        }
    }

    pub fn bytes_mut(&mut self, data: &[u8]) -> &mut Vec<u8> {
        match self {
            Self::Copied(copy) => copy,
            Self::InFile(range) => {
                *self = Self::Copied(data[range.clone()].to_vec());
                self.bytes_mut(data)
            }
        }
    }

    pub fn into_bytes(self, data: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::InFile(range) => Cow::Borrowed(&data[range]),
            Self::Copied(copy) => Cow::Owned(copy),
        }
    }
}
