//! The sets of `.debug_pubnames` and `.debug_pubtypes` (DWARF 4 §6.1.1, §7.19), and of GNU's forms
//! of those sections, which have a byte of flags before each name.

use gimli::{Format, SectionId};

use super::contributions::Contribution;
use crate::cursor::{Cursor, Field};
use crate::damage::DecodeError;

/// The sections that hold such sets.
pub const SECTIONS: [SectionId; 4] = [
    SectionId::DebugPubNames,
    SectionId::DebugPubTypes,
    SectionId::DebugGnuPubNames,
    SectionId::DebugGnuPubTypes,
];

/// The public names of one unit, with the header's fields as they are stored.
#[derive(Clone)]
pub struct PublicNameSet<'a> {
    /// Which of [`SECTIONS`] holds the set.
    pub section: SectionId,
    /// The offset of the header.
    pub start: usize,
    /// The size of the set's offsets.
    pub format: Format,
    /// 2 in every version of DWARF that has these sets. Any other is read in the same way.
    pub version: u16,
    /// The offset of the unit's header in `.debug_info`.
    pub debug_info_offset: Field,
    /// The size of the unit, with its initial length.
    pub debug_info_length: u64,
    /// The rest of the set, for [`read_name`](Self::read_name).
    pub names: Cursor<'a>,
}

/// One name of a set.
#[derive(Clone, Copy, Debug)]
pub struct PublicName<'a> {
    /// Where the entry starts in its section.
    pub offset: usize,
    /// The offset of the DIE from its unit's header.
    pub die_offset: u64,
    /// In GNU's sections, the high byte of the name's entry in `.gdb_index`.
    pub flags: Option<u8>,
    /// The name, without its NUL.
    pub name: &'a [u8],
}

impl<'a> PublicNameSet<'a> {
    /// Reads the header of a contribution to `section`.
    pub fn read(section: SectionId, contribution: Contribution<'a>) -> Result<Self, DecodeError> {
        let (format, mut cursor) = (contribution.format, contribution.body);
        Ok(Self {
            section,
            start: contribution.start,
            format,
            version: cursor.read_u16()?,
            debug_info_offset: cursor.field(|cursor| cursor.read_unsigned(format.word_size()))?,
            debug_info_length: cursor.read_unsigned(format.word_size())?,
            names: cursor,
        })
    }

    /// Reads the name at the cursor. None for the offset of 0 that ends the set.
    pub fn read_name(
        &self,
        cursor: &mut Cursor<'a>,
    ) -> Result<Option<PublicName<'a>>, DecodeError> {
        let offset = cursor.offset();
        let die_offset = cursor.read_unsigned(self.format.word_size())?;
        if die_offset == 0 {
            return Ok(None);
        }
        let has_flags = matches!(
            self.section,
            SectionId::DebugGnuPubNames | SectionId::DebugGnuPubTypes
        );
        Ok(Some(PublicName {
            offset,
            die_offset,
            flags: has_flags.then(|| cursor.read_u8()).transpose()?,
            name: cursor.read_string()?,
        }))
    }
}

impl PublicName<'_> {
    /// Whether GNU's flags mark the name as local to its unit.
    pub fn is_static(&self) -> bool {
        self.flags.is_some_and(|flags| flags & 0x80 != 0)
    }
}
