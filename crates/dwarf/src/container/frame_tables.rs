//! Where a file's call frame information lies (DWARF 5 §6.4.1).

use gimli::SectionId;

use super::elf::eh_frame_address;
use super::file::DebugFile;
use super::layout::Layout;
use crate::cursor::Slice;
use crate::damage::Damage;

/// A `.debug_frame` or an `.eh_frame`, relocated.
pub struct FrameTable<'a> {
    pub id: SectionId,
    /// Empty where a separate debug file has kept only the section's header.
    pub bytes: Slice<'a>,
    /// What `.eh_frame`'s relative pointers count from.
    pub address: u64,
    /// That of the ELF class.
    pub address_size: u8,
    pub unapplied: Option<&'a Damage>,
}

impl DebugFile {
    /// Its own, then its stripped file's.
    pub(crate) fn frame_tables(&self) -> Vec<FrameTable<'_>> {
        let is_alike = |other: &&Self| other.layout.is_relocatable == self.layout.is_relocatable;
        let stripped = self.stripped.as_deref().filter(is_alike);
        let mut tables = Vec::new();
        for file in [self].into_iter().chain(stripped) {
            let debug_frame = !file.section(SectionId::DebugFrame, false).is_empty();
            for (id, address) in [
                (SectionId::DebugFrame, debug_frame.then_some(0)),
                (SectionId::EhFrame, eh_frame_address(&file.layout)),
            ] {
                tables.extend(address.map(|address| FrameTable {
                    id,
                    bytes: file.section(id, false),
                    address,
                    address_size: file.header().address_size,
                    unapplied: file.sections.unapplied.iter().find(|it| it.section == id),
                }));
            }
        }
        tables
    }

    /// Gives a stripped object's sections the addresses that they have in its debug file.
    pub(crate) fn place_like(&mut self, debug: &Layout) -> Option<()> {
        let layout = self.format().layout(true);
        let code = |layout: &Layout| {
            let sections = layout.code_sections();
            Vec::from_iter(sections.map(|it| (it.name.clone(), it.address)))
        };
        if code(&layout) == code(debug) {
            self.sections = self.format().debug_sections(&layout).ok()?;
            self.layout = layout;
        }
        Some(())
    }
}
