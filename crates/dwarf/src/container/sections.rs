//! One file's debug sections and `.eh_frame`, decompressed, joined and relocated.

use std::collections::HashMap;

use gimli::SectionId::{self, *};

use super::joined::JoinedSection;
use super::layout::Layout;
use super::section_names::{CORE, Key};
use crate::damage::Damage;

#[derive(Default)]
pub(crate) struct Sections {
    /// By the two parts of a `Key`. Every list and string asks for its section.
    pub(super) contents: [[JoinedSection; 2]; 32],
    /// For each section, the first relocation that could not be applied.
    pub unapplied: Vec<Damage>,
    /// The fields whose relocations name an undefined symbol, by section and offset.
    pub(super) undefined: HashMap<(SectionId, usize), String>,
}

/// The address that pointers in `.eh_frame` count from. None if the file has no such section.
pub fn eh_frame_address(layout: &Layout) -> Option<u64> {
    let mut sections = layout.sections().iter();
    let found = sections.find(|section| section.name == EhFrame.name() && section.size > 0);
    found.map(|section| section.address)
}

impl Sections {
    pub(super) fn slot(&mut self, (id, is_dwo): Key) -> &mut JoinedSection {
        &mut self.contents[id as usize][usize::from(is_dwo)]
    }

    /// Empty if the file, whose bytes are `data`, has no such section.
    #[inline]
    pub fn get<'d>(&'d self, data: &'d [u8], id: SectionId, is_dwo: bool) -> &'d [u8] {
        self.contents[id as usize][usize::from(is_dwo)].bytes(data)
    }

    /// `field` starts at an address in an expression or an address table.
    pub fn undefined_symbol(&self, data: &[u8], field: &[u8]) -> Option<&str> {
        if self.undefined.is_empty() {
            return None;
        }
        let in_section = |id| {
            let section = self.get(data, id, false).as_ptr_range();
            let offset = (section.contains(&field.as_ptr()))
                .then(|| field.as_ptr().addr() - section.start.addr())?;
            self.undefined.get(&(id, offset)).map(String::as_str)
        };
        let sections = [DebugInfo, DebugLoc, DebugLocLists, DebugAddr];
        sections.into_iter().find_map(in_section)
    }

    /// The first relocation after which any value may be wrong.
    pub fn unapplied_in_core(&self) -> Option<&Damage> {
        self.unapplied
            .iter()
            .find(|damage| CORE.contains(&damage.section))
    }
}
