//! Decompresses, joins and relocates an ELF file's debug sections and `.eh_frame`.

use std::collections::HashMap;
use std::ops::Range;

use gimli::SectionId::EhFrame;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex};

use super::parse::debug_section_key;
use super::relocate::{ElfMachine, Linker};
use crate::container::error::Error;
use crate::container::joined::JoinedSection;
use crate::container::layout::Layout;
use crate::container::section_names::Key;
use crate::container::sections::{Sections, eh_frame_address};
use crate::damage::Damage;

/// An ELF section, and where it lies among those of its name.
type Piece = (SectionIndex, Key, Range<usize>);

impl Sections {
    pub fn load(
        elf: &object::File<'_>,
        data: &[u8],
        machine: ElfMachine<'_>,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let mut sections = Self::default();
        let mut pieces = Vec::new();
        for section in elf.sections() {
            if let Some(key) = debug_section_key(&section) {
                let range = sections
                    .slot(key)
                    .append(&section, data)
                    .map_err(|cause| Error::damaged_elf(format!("{}: {cause}", key.0.name())))?;
                pieces.push((section.index(), key, range));
            }
        }
        pieces.extend(sections.append_eh_frame(elf, data).unwrap_or_default());
        pieces.retain(|(_, _, range)| !range.is_empty());
        sections.relocate(elf, data, machine, layout, pieces);
        Ok(sections)
    }

    /// Loads all of it or none. Lookups do not need it, so a failure is no error.
    fn append_eh_frame<'d>(
        &mut self,
        elf: &object::File<'d>,
        data: &'d [u8],
    ) -> Option<Vec<Piece>> {
        let key = (EhFrame, false);
        let is_part = |section: &object::Section<'_, '_>| {
            section.name() == Ok(EhFrame.name()) && section.size() > 0
        };
        let parts: Vec<_> = elf.sections().filter(is_part).collect();
        // After the link, each part's pointers count from an address of its own.
        if parts.len() > 1 && elf.kind() != ObjectKind::Relocatable {
            return None;
        }
        let append = |part: &object::Section<'d, '_>| {
            Some((part.index(), key, self.slot(key).append(part, data).ok()?))
        };
        let pieces: Option<Vec<Piece>> = parts.iter().map(append).collect();
        if pieces.is_none() {
            *self.slot(key) = JoinedSection::default();
        }
        pieces
    }

    fn relocate(
        &mut self,
        elf: &object::File<'_>,
        data: &[u8],
        machine: ElfMachine<'_>,
        layout: &Layout,
        pieces: Vec<Piece>,
    ) {
        let eh_frame = eh_frame_address(layout).unwrap_or(0);
        let start = |key: Key, range: &Range<usize>| {
            let base = if key.0 == EhFrame { eh_frame } else { 0 };
            base.wrapping_add(range.start as u64)
        };
        let starts: HashMap<_, _> = pieces
            .iter()
            .map(|(index, key, range)| (*index, start(*key, range)))
            .collect();
        let Some(linker) = Linker::new(elf, machine, |index| {
            let loaded = layout
                .section(index.0)
                .filter(|section| section.name != EhFrame.name());
            loaded
                .map(|section| section.address)
                .or_else(|| starts.get(&index).copied())
        }) else {
            return;
        };
        let undefined = |symbol| {
            let symbol = elf.symbol_by_index(symbol).ok()?;
            symbol.is_undefined().then(|| symbol.name().ok())?
        };
        for (index, key, range) in pieces {
            let note = |offset: usize, _, symbol| {
                if let Some(name) = undefined(symbol) {
                    (self.undefined).insert((key.0, range.start + offset), name.to_owned());
                }
            };
            if linker.changes(index)
                && let contents = &mut self.contents[key.0 as usize][usize::from(key.1)]
                && let bytes = &mut contents.bytes_mut(data)[range.clone()]
                && let Some((offset, message)) =
                    linker.apply(index, (bytes, start(key, &range)), note)
                && self.unapplied.iter().all(|damage| damage.section != key.0)
            {
                self.unapplied.push(Damage {
                    section: key.0,
                    offset: range.start.saturating_add(offset),
                    message,
                    cause: None,
                });
            }
        }
    }
}
