//! The sections of call frame information that describe a file's code (§6.4.1).

use gimli::SectionId;

use super::units::Units;
use crate::container::FrameTable;
use crate::damage::Damage;
use crate::tables::frames::FrameSection;

impl<'a> Units<'a> {
    /// The `.debug_frame` and `.eh_frame` of the file that has the code, then those of its stripped
    /// file. Each comes with the first of its relocations that could not be applied.
    ///
    /// A section is empty where a separate debug file has kept only its header.
    pub fn frame_sections(&self) -> Vec<(FrameSection<'a>, Option<&'a Damage>)> {
        let first_unit = (self.count() > 0).then(|| self.header(0).ok()).flatten();
        let section = |table: FrameTable<'a>| {
            // An ABI's addresses may differ in size from the container's, and `.debug_frame` follows the ABI.
            let address_size = match (table.id, &first_unit) {
                (SectionId::DebugFrame, Some(header)) => header.encoding.address_size,
                (SectionId::DebugFrame, None) => self
                    .machine()
                    .map_or(table.address_size, |machine| machine.address_size),
                _ => table.address_size,
            };
            let section = FrameSection {
                id: table.id,
                bytes: table.bytes,
                address: table.address,
                address_size,
                has_isa_bit: table.has_isa_bit,
                extensions: self.extensions().cloned(),
            };
            (section, table.unapplied)
        };
        self.frame_tables().into_iter().map(section).collect()
    }
}
