//! The program headers of a model that states them, as the dump of a program does.

use object::elf;
use opdwarf_yaml::Mistakes;

use super::File;
use crate::assembly::{Layout, Object, SectionKind, Segment, file_offsets};

/// Each loaded section's index with its offset in the file, or the index of one that has no place.
fn places(
    object: &Object,
    written: &[usize],
    segments: &[Segment],
) -> Result<Vec<(usize, u64)>, usize> {
    let is_loaded = |&index: &usize| {
        let header = object.header_of(&object.sections[index]);
        header.flags.contains(elf::SHF_ALLOC)
    };
    let loaded: Vec<usize> = written.iter().copied().filter(is_loaded).collect();
    let addresses = |&index: &usize| {
        let section = &object.sections[index];
        let size = match section.kind {
            SectionKind::Bss => 0,
            _ => section.contents.bytes.len() as u64,
        };
        section.address..section.address.saturating_add(size)
    };
    let addresses: Vec<_> = loaded.iter().map(addresses).collect();
    match file_offsets(segments, &addresses, object.machine.is_64()) {
        Ok(offsets) => Ok(loaded.into_iter().zip(offsets).collect()),
        Err(position) => Err(loaded[position]),
    }
}

/// Reports a section that an executable's stated segments have no room for.
pub fn check(object: &Object, layout: &Layout, mistakes: &mut Mistakes) {
    let Some((segments, span)) = &object.header.segments else {
        return;
    };
    let written = crate::output::written_sections(object, layout);
    if let Err(index) = places(object, &written, segments) {
        let name = &object.sections[index].name;
        let message = format!(
            "these segments have no room for `{name}`: no PT_LOAD holds its addresses, or it would overlap something else in the file"
        );
        let help = "correct them, or delete `segments` to get a file that is only for reading";
        mistakes.add(*span, message).help(help);
    }
}

impl File {
    /// Adds the program headers that the model states, which `check` has accepted.
    pub(super) fn add_stated_segments(&mut self, object: &Object, segments: &[Segment]) {
        for (index, offset) in places(object, &self.written, segments).unwrap_or_default() {
            self.builder.sections.get_mut(self.ids[&index]).sh_offset = offset;
        }
        for stated in segments {
            let segment = self.builder.segments.add();
            (segment.p_type, segment.p_flags) = (
                elf::ProgramType(stated.p_type),
                elf::ProgramFlags(stated.flags),
            );
            (segment.p_offset, segment.p_align) = (stated.offset, stated.alignment);
            (segment.p_vaddr, segment.p_paddr) = (stated.address, stated.physical_address);
            (segment.p_filesz, segment.p_memsz) = (stated.file_size, stated.memory_size);
        }
    }
}
