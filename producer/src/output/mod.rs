//! Writes the assembled sections as an ELF file or as text.

pub mod elf;
pub mod text;

use crate::assembly::{Layout, MarkKind, Object, SectionKind, Target};

/// The sections to write: those that are loaded first.
fn written_sections(object: &Object, layout: &Layout) -> Vec<usize> {
    let mut is_written: Vec<bool> = object
        .sections
        .iter()
        .map(|section| section.is_wanted || !section.contents.bytes.is_empty())
        .collect();
    for (index, section) in object.sections.iter().enumerate() {
        let derived = section
            .contents
            .marks
            .iter()
            .filter_map(|mark| match &mark.kind {
                MarkKind::Number { number, .. } => Some(number),
                _ => None,
            });
        for number in derived.chain(section.relocations.iter().map(|it| &it.to)) {
            if let Some(Target::Section(target)) = layout.target(index, number) {
                is_written[target] = true;
            }
        }
    }
    let mut written: Vec<usize> = (0..is_written.len())
        .filter(|&i| is_written[i] && object.sections[i].replaced_by.is_none())
        .collect();
    written.sort_by_key(|&i| {
        (
            object.sections[i].kind == SectionKind::Other,
            object.sections[i].address,
        )
    });
    written
}
