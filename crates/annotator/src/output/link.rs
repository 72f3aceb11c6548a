//! Fills in the offsets and addresses of the edited sections, as values or as relocations.

use std::collections::{BTreeMap, HashMap, HashSet};

use gimli::SectionId::DebugInfo;
use object::elf;
use opdwarf_dwarf::container::raw::ElfTables;
use opdwarf_vocabulary::Machine;

use super::elf::{ElfEditor, Relocation};
use super::moved::MovedSection;
use super::symbols::SectionSymbols;
use crate::anchor::{Anchor, Label, Place};
use crate::edit::{Edits, SectionEdits, StoredOffset};
use crate::error::Cause;

/// The ELF sections of one name. An object has several if some are in groups.
struct Joined {
    /// Each one's ELF index, and its old offset in the joined contents.
    parts: Vec<(usize, usize)>,
    moved: MovedSection,
}

impl Joined {
    /// Each part's ELF index and its new offset.
    fn new_starts(&self) -> Vec<(usize, usize)> {
        let new_start = |&(index, start): &(usize, usize)| match start {
            0 => (index, 0),
            _ => (index, self.moved.target(start).unwrap_or(start)),
        };
        self.parts.iter().map(new_start).collect()
    }
}

struct Linker<'l, 'd> {
    tables: &'l ElfTables<'d>,
    file: ElfEditor<'d>,
    sections: BTreeMap<&'static str, Joined>,
    /// For each edited ELF section: its name, and its old and new offsets in the joined contents.
    parts: HashMap<usize, (&'static str, usize, usize)>,
    /// For each name, the new offset and the ELF index of each of its parts.
    new_starts: HashMap<&'static str, Vec<(usize, usize)>>,
    labels: HashMap<Label, (&'static str, usize)>,
    /// The relocations of the sections that are not loaded, by the ELF index of the section.
    relocations: BTreeMap<usize, Vec<Relocation>>,
    /// A linked image has none, unless the linker was told to keep them.
    has_relocations: bool,
}

/// The file with these edits made.
pub fn write(bytes: &[u8], tables: &ElfTables<'_>, edits: &Edits) -> Result<Vec<u8>, Cause> {
    let file = ElfEditor::new(bytes, tables)?;
    let relocations = file.debug_relocations()?;
    let mut linker = Linker {
        has_relocations: !relocations.is_empty() || tables.header.file_type == elf::ET_REL,
        tables,
        file,
        sections: BTreeMap::new(),
        parts: HashMap::new(),
        new_starts: HashMap::new(),
        labels: HashMap::new(),
        relocations,
    };
    for (&name, edits) in &edits.sections {
        linker.add_section(name, edits)?;
    }
    for offset in &edits.offsets {
        linker.add_section(offset.section, &SectionEdits::default())?;
    }
    if edits
        .sections
        .contains_key(gimli::SectionId::DebugNames.name())
    {
        linker.add_section(gimli::SectionId::DebugStr.name(), &SectionEdits::default())?;
    }
    let relocated = linker.move_relocations()?;
    for offset in &edits.offsets {
        linker.update_offset(offset, &relocated)?;
    }
    let mut symbols = SectionSymbols::new(tables);
    linker.fill_fields(&mut symbols)?;
    linker.finish(&symbols)
}

impl Linker<'_, '_> {
    fn add_section(&mut self, name: &'static str, edits: &SectionEdits) -> Result<(), Cause> {
        if self.sections.contains_key(name) {
            return Ok(());
        }
        let (mut old, mut parts) = (Vec::new(), Vec::new());
        for (index, section) in self.tables.sections.iter().enumerate() {
            if section.name == name.as_bytes() {
                parts.push((index, old.len()));
                old.extend_from_slice(&self.tables.contents(index));
            } else if section.name.starts_with(b".zdebug_") {
                return Err("its debug sections have GNU's old form of compression".into());
            }
        }
        if parts.is_empty() {
            parts.push((self.file.add_debug_section(name), 0));
        }
        let moved =
            MovedSection::new(&old, edits).map_err(|cause| format!("{name}: {}", cause.0))?;
        let labels = moved.labels.iter();
        self.labels
            .extend(labels.map(|&(label, offset)| (label, (name, offset))));
        let joined = Joined { parts, moved };
        let starts = joined.new_starts();
        for (&(index, old), &(_, new)) in joined.parts.iter().zip(&starts) {
            self.parts.insert(index, (name, old, new));
        }
        self.new_starts.insert(
            name,
            starts.iter().map(|&(index, new)| (new, index)).collect(),
        );
        self.sections.insert(name, joined);
        Ok(())
    }

    /// Where an old offset of a section now points.
    fn target(&self, name: &str, offset: usize) -> Result<usize, Cause> {
        let Some(section) = self.sections.get(name) else {
            return Ok(offset);
        };
        let lost = || {
            format!(
                "something refers to {name}+{offset:#x}, which is inside what must be rewritten"
            )
        };
        Ok(section.moved.target(offset).ok_or_else(lost)?)
    }

    /// Where an old offset of one ELF section now points.
    fn target_in_part(&self, index: usize, offset: u64) -> Result<u64, Cause> {
        match self.parts.get(&index) {
            Some(_) if offset == 0 => Ok(0),
            Some(&(name, old, new)) => {
                Ok((self.target(name, old.saturating_add(offset as usize))? - new) as u64)
            }
            None => Ok(offset),
        }
    }

    /// The ELF section that holds a new offset of the joined contents, and the offset there.
    fn part_at(&self, name: &str, offset: usize) -> (usize, usize) {
        let starts = &self.new_starts[name];
        let (start, index) = starts[starts.partition_point(|&(start, _)| start <= offset) - 1];
        (index, offset - start)
    }

    /// Moves the relocations with their fields and their targets, and drops those of replaced bytes.
    /// Returns the old places of those that an object's linker will fill in.
    fn move_relocations(&mut self) -> Result<HashSet<(&'static str, usize)>, Cause> {
        let mut relocated = HashSet::new();
        for (section, old) in std::mem::take(&mut self.relocations) {
            let mut new = Vec::new();
            for mut relocation in old {
                if let Some(&(name, old_start, new_start)) = self.parts.get(&section) {
                    let place = old_start + relocation.offset as usize;
                    let Some(offset) = self.sections[name].moved.byte(place) else {
                        continue;
                    };
                    relocation.offset = (offset - new_start) as u64;
                    if self.tables.header.file_type == elf::ET_REL {
                        relocated.insert((name, place));
                    }
                }
                if let Some(symbol) = self.tables.symbols.get(relocation.symbol)
                    && let Some(index) = symbol
                        .section
                        .filter(|index| self.parts.contains_key(index))
                {
                    let target = symbol.value.wrapping_add_signed(relocation.addend);
                    let base = self.target_in_part(index, symbol.value)?;
                    relocation.addend =
                        self.target_in_part(index, target)?.wrapping_sub(base) as i64;
                }
                new.push(relocation);
            }
            self.relocations.insert(section, new);
        }
        Ok(relocated)
    }

    fn update_offset(
        &mut self,
        stored: &StoredOffset,
        relocated: &HashSet<(&'static str, usize)>,
    ) -> Result<(), Cause> {
        let place = self.sections[stored.section].moved.byte(stored.place.start);
        let (Some(place), false) = (
            place,
            relocated.contains(&(stored.section, stored.place.start)),
        ) else {
            return Ok(());
        };
        let (section, target) = (stored.target.0.name(), stored.target.1);
        let base = stored
            .base
            .map_or(Ok(0), |base| self.target(section, base))?;
        let value = (self.target(section, target)? - base) as u64;
        self.put(
            (stored.section, place),
            (stored.place.len(), stored.is_uleb128),
            value,
        )
    }

    /// Writes a number in a field of this size, which it must fit.
    fn put(
        &mut self,
        (name, offset): (&'static str, usize),
        (size, is_uleb128): (usize, bool),
        value: u64,
    ) -> Result<(), Cause> {
        let bits = if is_uleb128 { 7 } else { 8 };
        let digits = |index: usize| value.checked_shr((bits * index) as u32).unwrap_or(0);
        if digits(size) != 0 {
            return Err(format!(
                "the new offset {value:#x} does not fit in the field at {name}+{offset:#x}"
            )
            .into());
        }
        let section = self
            .sections
            .get_mut(name)
            .map(|section| &mut section.moved.bytes);
        let field = section.and_then(|bytes| bytes.get_mut(offset..offset + size));
        for (index, byte) in field.into_iter().flatten().enumerate() {
            let continues = if index + 1 < size { 0x80 } else { 0 };
            let digit = digits(index) as u8;
            *byte = if is_uleb128 {
                digit & 0x7f | continues
            } else {
                digit
            };
        }
        Ok(())
    }

    /// The section and the new offset of a place.
    fn place(&self, place: Place) -> Result<(&'static str, usize), Cause> {
        match place {
            Place::Old(section, offset) => {
                Ok((section.name(), self.target(section.name(), offset)?))
            }
            Place::New(label) => Ok(self.labels[&label]),
        }
    }

    /// Fills in the fields of the new pieces.
    fn fill_fields(&mut self, symbols: &mut SectionSymbols) -> Result<(), Cause> {
        let types = Machine::numbered(self.tables.header.machine.0).relocations();
        let sections = self.sections.iter_mut();
        let all: Vec<_> = sections
            .map(|(&name, section)| (name, std::mem::take(&mut section.moved.fields)))
            .collect();
        for (name, fields) in all {
            for field in fields {
                // The field's value in a linked image, and the ELF section and offset that it points to.
                let (value, target) = match field.anchor {
                    Anchor::Code(index) => (self.tables.sections[index].address, Some((index, 0))),
                    Anchor::InSection(place) => {
                        let (section, offset) = self.place(place)?;
                        (offset as u64, Some(self.part_at(section, offset)))
                    }
                    Anchor::InUnit { unit, die } => (
                        (self.place(die)?.1 - self.target(DebugInfo.name(), unit)?) as u64,
                        None,
                    ),
                };
                if let (Some((section, offset)), true) = (target, self.has_relocations) {
                    let is_address = matches!(field.anchor, Anchor::Code(_));
                    let r_type = types.and_then(|types| types.get(is_address, field.size));
                    let (part, place) = self.part_at(name, field.offset);
                    self.relocations.entry(part).or_default().push(Relocation {
                        offset: place as u64,
                        r_type: r_type
                            .ok_or("its machine has no relocation for a new field")?
                            .0,
                        symbol: symbols.of(section),
                        addend: (offset as u64).wrapping_add(field.addend) as i64,
                    });
                }
                if target.is_none() || self.tables.header.file_type != elf::ET_REL {
                    let size = (field.size.into(), false);
                    self.put((name, field.offset), size, value.wrapping_add(field.addend))?;
                }
            }
        }
        Ok(())
    }

    fn finish(mut self, symbols: &SectionSymbols) -> Result<Vec<u8>, Cause> {
        let mut values = Vec::new();
        for (index, symbol) in self.tables.symbols.iter().enumerate() {
            if let Some(section) = symbol
                .section
                .filter(|section| self.parts.contains_key(section))
            {
                values.push((index, self.target_in_part(section, symbol.value)?));
            }
        }
        for (name, section) in &self.sections {
            let (starts, bytes) = (&self.new_starts[name], &section.moved.bytes);
            let ends = starts
                .iter()
                .skip(1)
                .map(|&(start, _)| start)
                .chain([bytes.len()]);
            for (&(start, index), end) in starts.iter().zip(ends) {
                self.file.set_contents(index, &bytes[start..end])?;
            }
        }
        for (section, mut relocations) in self.relocations {
            if self.parts.contains_key(&section) {
                relocations.sort_by_key(|relocation| relocation.offset);
            }
            self.file.set_relocations(section, &relocations)?;
        }
        symbols.apply(&mut self.file, &values)?;
        self.file.write()
    }
}
