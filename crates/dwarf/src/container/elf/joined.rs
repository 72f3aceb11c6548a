//! Adds an ELF section to those of its name.

use crate::container::joined::JoinedSection;
use std::ops::Range;

use object::CompressionFormat;

use super::parse::read_section;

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
}
