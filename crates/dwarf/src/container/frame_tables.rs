//! Where a file's call frame information lies (DWARF 5 §6.4.1).

use super::format::Container;
use gimli::SectionId;

use super::error::Error;
use super::file::DebugFile;
use super::layout::Layout;
use super::sections::eh_frame_address;
use crate::cursor::Slice;
use crate::damage::Damage;

/// A `.debug_frame` or an `.eh_frame`, relocated.
pub struct FrameTable<'a> {
    /// `DebugFrame` or `EhFrame`.
    pub id: SectionId,
    /// Empty where a separate debug file has kept only the section's header.
    pub bytes: Slice<'a>,
    /// What `.eh_frame`'s relative pointers count from.
    pub address: u64,
    /// The size of an address in the container.
    pub address_size: u8,
    /// Whether the low bit of a code address selects an instruction set, as for Thumb and microMIPS.
    pub has_isa_bit: bool,
    /// The first of its relocations that could not be applied.
    pub unapplied: Option<&'a Damage>,
}

impl DebugFile {
    /// The file's own sections of call frame information, then those of its stripped file.
    pub(crate) fn frame_tables(&self) -> Vec<FrameTable<'_>> {
        let is_alike = |other: &&Self| other.layout.is_relocatable == self.layout.is_relocatable;
        let stripped = self.stripped.as_deref().filter(is_alike);
        let mut tables = Vec::new();
        for file in [self].into_iter().chain(stripped) {
            let debug_frame = !file.section(SectionId::DebugFrame, false).is_empty();
            for (id, address) in [
                (SectionId::DebugFrame, debug_frame.then_some(0)),
                (
                    SectionId::EhFrame,
                    eh_frame_address(&file.layout)
                        .filter(|_| file.header().container == Container::Elf),
                ),
            ] {
                tables.extend(address.map(|address| {
                    FrameTable {
                        id,
                        bytes: file.section(id, false),
                        address,
                        address_size: file.header().address_size,
                        has_isa_bit: file.layout.has_mode_bit(),
                        unapplied: file
                            .sections
                            .unapplied
                            .iter()
                            .find(|damage| damage.section == id),
                    }
                }));
            }
        }
        tables
    }

    /// Gives an object's sections distinct addresses if its `.eh_frame` is relocated against them.
    pub(super) fn place_for_eh_frame(&mut self) -> Result<(), Error> {
        if self
            .format()
            .elf()
            .is_some_and(|file| file.has_eh_frame_relocations())
        {
            let layout = self.format().layout(true);
            self.sections = self.format().debug_sections(&layout)?;
            self.layout = layout;
        }
        Ok(())
    }

    /// Gives a stripped object's sections the addresses that they have in its debug file.
    pub(crate) fn place_like(&mut self, debug: &Layout) -> Option<()> {
        let layout = self.format().layout(true);
        let code = |layout: &Layout| {
            let sections = layout.code_sections();
            Vec::from_iter(sections.map(|section| (section.name.clone(), section.address)))
        };
        if code(&layout) == code(debug) {
            self.sections = self.format().debug_sections(&layout).ok()?;
            self.layout = layout;
        }
        Some(())
    }
}
