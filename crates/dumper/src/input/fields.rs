//! Reads the fields of a table's header.

use gimli::{Encoding, Format};
use opdwarf_dwarf::tables::contributions;
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::Kind;

use super::file::Input;

/// A table that starts with an initial length (§7.4).
pub struct Contribution<'f> {
    pub end: usize,
    pub format: Format,
    /// What follows the length.
    pub cursor: Instructions<'f>,
}

impl<'f> Input<'f> {
    /// The table at `start`. None if it runs past the section's end.
    pub fn contribution(
        &self,
        section: usize,
        start: usize,
        address_size: u8,
    ) -> Option<Contribution<'f>> {
        let table = contributions::Contribution::read(self.slice(section), start).ok()?;
        let (end, format) = (table.end(), table.format);
        let encoding = Encoding {
            version: 5,
            format,
            address_size,
        };
        let cursor = self.cursor(section, table.body.offset()..end, encoding);
        Some(Contribution {
            end,
            format,
            cursor,
        })
    }
}

/// Reads an unsigned number of this many bytes.
pub fn unsigned(cursor: &mut Instructions<'_>, size: u8) -> Option<u64> {
    Some(cursor.operand(Kind::Unsigned(size))?.value as u64)
}
