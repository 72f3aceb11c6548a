//! Joins and relocates the debug sections of a [`Description`] (DWARF 5 §7.3.1).

use std::borrow::Cow;
use std::collections::HashMap;

use super::description::{DescribedSection, Description, FixupBase};
use super::error::Error;
use super::joined::JoinedSection;
use super::layout::Layout;
use super::section_names::key_of;
use super::sections::Sections;
use crate::damage::Damage;

impl Description {
    /// The debug sections of the file whose bytes are `data`, decompressed, joined and relocated.
    pub fn debug_sections(&self, data: &[u8], layout: &Layout) -> Result<Sections, Error> {
        let (mut sections, mut pieces) = (Sections::default(), Vec::new());
        let (mut starts, mut stored_size) = (HashMap::new(), 0);
        for section in &self.sections {
            let Some(key) = key_of(&section.name) else {
                continue;
            };
            let damaged = |cause: String| {
                Error::damaged(self.header.container, format!("{}: {cause}", section.name))
            };
            // Many headers for the same bytes would otherwise take memory without bound.
            stored_size += section.contents(data).map_err(damaged)?.len();
            if stored_size > data.len() {
                return Err(damaged("it overlaps another debug section".to_owned()));
            }
            let bytes = section.decompressed(data).map_err(damaged)?;
            let joined = sections.slot(key);
            let (start, size) = (joined.bytes(data).len(), bytes.len());
            match (bytes, &section.stored) {
                (Cow::Borrowed(_), Some(stored)) if start == 0 => {
                    *joined = JoinedSection::InFile(stored.start as usize..stored.end as usize);
                }
                (Cow::Owned(bytes), _) if start == 0 => *joined = JoinedSection::Copied(bytes),
                (bytes, _) => joined.bytes_mut(data).extend_from_slice(&bytes),
            }
            starts.insert(section.index, start as u64);
            if !section.fixups.is_empty() {
                pieces.push((section, key, start..start + size));
            }
        }
        let start_of = |index| match layout.section(index) {
            Some(loaded) => loaded.address,
            None => starts.get(&index).copied().unwrap_or(0),
        };
        for (section, key, range) in pieces {
            let bytes = &mut sections.slot(key).bytes_mut(data)[range.clone()];
            if let Some((offset, message)) = self.relocate(section, bytes, start_of)
                && (sections.unapplied.iter()).all(|damage| damage.section != key.0)
            {
                sections.unapplied.push(Damage {
                    section: key.0,
                    offset: range.start.saturating_add(offset),
                    message,
                    cause: None,
                });
            }
            for (offset, fixup) in &section.fixups {
                if let Ok(FixupBase::Undefined(name)) = fixup.as_ref().map(|fixup| &fixup.base) {
                    let place = (key.0, range.start.saturating_add(*offset));
                    sections.undefined.insert(place, name.clone());
                }
            }
        }
        Ok(sections)
    }

    /// Applies all the relocations that it can to a copy of a section, and returns the offset and
    /// cause of the first that it cannot. `start_of` gives what a section's contents count from.
    pub fn relocate(
        &self,
        section: &DescribedSection,
        bytes: &mut [u8],
        start_of: impl Fn(usize) -> u64,
    ) -> Option<(usize, String)> {
        let mut first_failure = None;
        for (offset, fixup) in &section.fixups {
            let applied = fixup.as_ref().map_err(String::as_str).and_then(|fixup| {
                let field = (bytes.get_mut(*offset..))
                    .and_then(|rest| rest.get_mut(..fixup.size.min(8).into()))
                    .ok_or("the relocation lies outside the section")?;
                let base = match fixup.base {
                    FixupBase::Section(index) => start_of(index),
                    FixupBase::Zero | FixupBase::Undefined(_) => 0,
                };
                if !fixup.adds_stored {
                    field.fill(0);
                }
                add(
                    field,
                    base.wrapping_add(fixup.addend),
                    self.header.is_big_endian,
                );
                Ok(())
            });
            if let Err(cause) = applied {
                first_failure.get_or_insert_with(|| (*offset, cause.to_owned()));
            }
        }
        first_failure
    }
}

/// Adds to a field of up to 8 bytes, modulo its size.
fn add(field: &mut [u8], value: u64, is_big_endian: bool) {
    let (mut wide, size) = ([0; 8], field.len());
    if is_big_endian {
        wide[8 - size..].copy_from_slice(field);
        let sum = u64::from_be_bytes(wide).wrapping_add(value);
        field.copy_from_slice(&sum.to_be_bytes()[8 - size..]);
    } else {
        wide[..size].copy_from_slice(field);
        let sum = u64::from_le_bytes(wide).wrapping_add(value);
        field.copy_from_slice(&sum.to_le_bytes()[..size]);
    }
}
