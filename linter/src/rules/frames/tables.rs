//! One pass over `.debug_frame` and `.eh_frame`, for all the rules of the group.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::container::raw::eh_frame_address;
use opdwarf_dwarf::container::{Architecture, Layout};
use opdwarf_vocabulary::Language;

use super::entries::{Cie, Entry, Table, Unread};
use super::faults::{Fault, Subject};
use super::instructions::{Program, State};
use super::{cfi_entry_malformed, cfi_entry_unaligned, cie_pointer_invalid};
use crate::file_context::{FileAnalysis, FileContext};

/// An FDE for code that the linker kept.
pub struct Fde {
    pub section: SectionId,
    pub offset: usize,
    pub code: Range<u64>,
    /// Where its instructions lie in the section.
    pub instructions: Range<usize>,
}

impl Fde {
    pub fn subject(&self) -> Subject {
        Subject {
            section: self.section,
            offset: self.offset,
            kind: "FDE",
            code: Some(self.code.clone()),
        }
    }
}

#[derive(Default)]
pub struct Frames {
    pub faults: Vec<(Subject, Fault)>,
    /// By section, and then by address. Empty where the file's addresses are not known.
    pub fdes: Vec<Fde>,
    /// There may be FDEs that `fdes` lacks.
    pub is_incomplete: bool,
    /// For each FDE of `.debug_frame`, where its `CIE_pointer` and its `initial_location` lie.
    pub pointers: Vec<[Range<usize>; 2]>,
}

impl FileAnalysis for Frames {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (units, layout, mut frames) = (file.units, file.units.layout(), Self::default());
        if units.is_split() {
            frames.is_incomplete = true;
            return frames;
        }
        let class_size = units.file.header().address_size;
        let first_unit = (units.count() > 0).then(|| units.header(0).ok()).flatten();
        let unit_size = first_unit.map_or(class_size, |header| header.encoding.address_size);
        let eh_frame = eh_frame_address(layout);
        for (id, address, address_size) in [
            (SectionId::DebugFrame, 0, unit_size),
            (SectionId::EhFrame, eh_frame.unwrap_or(0), class_size),
        ] {
            let table = Table {
                id,
                bytes: file.section(id),
                address,
                address_size,
                is_arm: units.architecture() == Architecture::Arm,
                operations: file.vocabulary.operations(Language::Expression),
            };
            match units
                .unapplied_relocations()
                .iter()
                .any(|it| it.section == id)
            {
                true => frames.is_incomplete = true,
                false => frames.read(&table, layout),
            }
        }
        // A separate debug file keeps the section's header, but not its contents.
        frames.is_incomplete |= eh_frame.is_some() && file.section(SectionId::EhFrame).is_empty();
        // An object's sections all lie at 0, unless its debug sections have relocations.
        if layout.code_sections().filter(|it| it.address == 0).count() > 1 {
            (frames.fdes, frames.is_incomplete) = (Vec::new(), true);
        }
        let key = |fde: &Fde| (fde.section, fde.code.start, fde.offset);
        frames.fdes.sort_unstable_by_key(key);
        frames
    }
}

/// A CIE that was read, with the state after its instructions if that is known.
type Usable<'a> = (Cie<'a>, Option<State>);

impl Frames {
    fn read(&mut self, table: &Table<'_>, layout: &Layout) {
        let (entries, damage) = table.entries();
        let subject = |offset: usize, kind: &'static str| Subject {
            section: table.id,
            offset,
            kind,
            code: None,
        };
        let mut cies: HashMap<u64, Option<Usable<'_>>> = HashMap::new();
        for entry in entries.iter().filter(|entry| entry.cie.is_none()) {
            let usable = self.cie(table, entry, subject(entry.offset, "CIE"));
            cies.insert(entry.offset as u64, usable);
        }
        let unread = damage
            .as_ref()
            .map_or(0..0, |it| it.0 as u64..table.bytes.len() as u64);
        let (mut bad_pointers, mut unaligned) = (HashSet::new(), Vec::new());
        for entry in &entries {
            let (subject, pointer) = match entry.cie {
                Some(pointer) => (subject(entry.offset, "FDE"), pointer),
                None => (subject(entry.offset, "CIE"), entry.offset as u64),
            };
            match cies.get(&pointer) {
                Some(Some(usable)) => {
                    if !table.is_eh() && entry.size % usize::from(usable.0.address_size) != 0 {
                        unaligned.push((subject.clone(), entry.size, usable.0.address_size));
                    }
                    if entry.cie.is_some() {
                        self.fde(table, entry, usable, subject, layout);
                    }
                }
                None if !unread.contains(&pointer) && bad_pointers.insert(pointer) => {
                    let predicate =
                        format!("looks for its CIE at offset {pointer:#x}, where none starts");
                    self.skip(
                        subject,
                        Unread::Fault(Fault::new(&cie_pointer_invalid::RULE, predicate)),
                    );
                }
                _ => self.is_incomplete = true,
            }
        }
        if let Some((offset, cause)) = damage {
            let fault = Fault::new(&cfi_entry_malformed::RULE, cause);
            self.skip(subject(offset, "entry"), Unread::Fault(fault));
        }
        if let Some((subject, size, address_size)) = unaligned.first().cloned() {
            let mut predicate = format!(
                "has {size} bytes, which is no multiple of the address size {address_size}"
            );
            if unaligned.len() > 1 {
                predicate += &format!(" ({} such entries in all)", unaligned.len());
            }
            self.faults
                .push((subject, Fault::new(&cfi_entry_unaligned::RULE, predicate)));
        }
    }

    fn skip(&mut self, subject: Subject, why: Unread) {
        self.is_incomplete = true;
        if let Unread::Fault(fault) = why {
            self.faults.push((subject, fault));
        }
    }

    fn cie<'a>(
        &mut self,
        table: &Table<'a>,
        entry: &Entry<'a>,
        subject: Subject,
    ) -> Option<Usable<'a>> {
        let cie = table
            .cie(entry)
            .map_err(|why| self.skip(subject.clone(), why))
            .ok()?;
        let program = Program {
            table,
            cie: &cie,
            code: None,
        };
        let state = program.run(cie.instructions, &State::default());
        let state = state.map_err(|fault| self.faults.push((subject, fault)));
        Some((cie, state.ok().flatten()))
    }

    fn fde<'a>(
        &mut self,
        table: &Table<'a>,
        entry: &Entry<'a>,
        (cie, state): &Usable<'a>,
        mut subject: Subject,
        layout: &Layout,
    ) {
        let (code, instructions) = match table.fde(entry, cie) {
            Ok(fde) => fde,
            Err(why) => return self.skip(subject, why),
        };
        if !table.is_eh() {
            let end = table.offset(entry.rest);
            let address = end + usize::from(cie.segment_size);
            self.pointers.push([
                end - usize::from(entry.format.word_size())..end,
                address..address + usize::from(cie.address_size),
            ]);
        }
        // The loader may have an absolute address still to fill in.
        self.is_incomplete |= table.is_eh() && code.as_ref().is_some_and(|code| code.start == 0);
        subject.code = code
            .filter(|code| !code.is_empty() && !layout.is_discarded(code.start, cie.address_size));
        if let Some(code) = subject.code.clone() {
            let start = table.offset(instructions);
            self.fdes.push(Fde {
                section: table.id,
                offset: entry.offset,
                code,
                instructions: start..start + instructions.len(),
            });
        }
        let program = Program {
            table,
            cie,
            code: subject.code.clone(),
        };
        if let Some(Err(fault)) = state.as_ref().map(|state| program.run(instructions, state)) {
            self.faults.push((subject, fault));
        }
    }
}
