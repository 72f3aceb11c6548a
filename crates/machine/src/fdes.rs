//! The FDEs that describe a file's code (DWARF 5 §6.4.1).

use std::collections::HashMap;
use std::ops::Range;

use opdwarf_dwarf::AddressIndex;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::frames::{CallFrameInstruction, Cie, Fde, FrameRows, FrameSection};

/// An FDE that decodes, for code that the linker kept.
pub struct CodeFde {
    /// The code that it describes.
    pub code: Range<u64>,
    /// Its offset in its section.
    pub offset: usize,
    section: usize,
    cie: usize,
    fde: Fde,
}

/// The FDEs of `.debug_frame` and `.eh_frame`. One that overlaps an earlier one of its section is left
/// out, so each byte of code is described at most twice.
pub struct Fdes<'a> {
    sections: Vec<FrameSection<'a>>,
    cies: Vec<Cie<'a>>,
    /// Sorted by section, and then by address.
    all: Vec<CodeFde>,
    /// For each section, the index in `all` of its first FDE, and the ends of its FDEs' code.
    ends: Vec<(usize, AddressIndex)>,
}

impl<'a> Fdes<'a> {
    /// Reads the headers of the file's FDEs. Damaged ones are left out.
    pub fn new(units: &Units<'a>) -> Self {
        let mut fdes = Self {
            sections: Vec::new(),
            cies: Vec::new(),
            all: Vec::new(),
            ends: Vec::new(),
        };
        for (section, unapplied) in units.frame_sections() {
            // A debug file and its stripped file may both have a copy.
            let is_copy = fdes.sections.iter().any(|known| known.id == section.id);
            if unapplied.is_none() && !section.bytes.is_empty() && !is_copy {
                fdes.read(units, section);
            }
        }
        (fdes.all).sort_unstable_by_key(|fde| (fde.section, fde.code.start, fde.offset));
        (fdes.all)
            .dedup_by(|fde, kept| fde.section == kept.section && fde.code.start < kept.code.end);
        for section in 0..fdes.sections.len() {
            let first = fdes.all.partition_point(|fde| fde.section < section);
            let own = fdes.all[first..]
                .iter()
                .take_while(|fde| fde.section == section);
            fdes.ends
                .push((first, AddressIndex::new(own.map(|fde| fde.code.end))));
        }
        fdes
    }

    fn read(&mut self, units: &Units<'a>, section: FrameSection<'a>) {
        let (layout, mut cies) = (units.layout(), HashMap::new());
        for entry in section.entries().map_while(Result::ok) {
            if entry.cie_offset.is_none()
                && let Ok(cie) = section.cie(&entry)
            {
                cies.insert(entry.place.start as u64, self.cies.len());
                self.cies.push(cie);
            }
        }
        for entry in section.entries().map_while(Result::ok) {
            if let Some(&cie) = entry.cie_offset.and_then(|offset| cies.get(&offset))
                && let Ok(fde) = section.fde(&entry, &self.cies[cie])
                && let Some(code) = fde.addresses.clone()
                // Linkers put the FDEs of code that they dropped at 0.
                && code.start != 0
                && !code.is_empty()
                && !layout.is_overlaid(code.start)
                && layout.code_at(code.start).is_some_and(|home| code.end <= home.end())
            {
                let (offset, section) = (entry.place.start, self.sections.len());
                self.all.push(CodeFde {
                    code,
                    offset,
                    section,
                    cie,
                    fde,
                });
            }
        }
        self.sections.push(section);
    }

    /// Every FDE, by section and then by address.
    pub fn all(&self) -> &[CodeFde] {
        &self.all
    }

    /// The first section's FDE for this address.
    pub fn at(&self, address: u64) -> Option<&CodeFde> {
        self.ends.iter().find_map(|(first, ends)| {
            self.all
                .get(first + ends.count_up_to(address))
                .filter(|fde| fde.code.contains(&address))
        })
    }

    /// The section that holds an FDE.
    pub fn section(&self, fde: &CodeFde) -> &FrameSection<'a> {
        &self.sections[fde.section]
    }

    /// An FDE's CIE.
    pub fn cie(&self, fde: &CodeFde) -> &Cie<'a> {
        &self.cies[fde.cie]
    }

    /// The instructions of an FDE's CIE and then its own, up to one that does not decode.
    pub fn instructions(&self, fde: &CodeFde) -> impl Iterator<Item = CallFrameInstruction> {
        let (section, cie) = (self.section(fde), self.cie(fde));
        [cie.instructions.clone(), fde.fde.instructions.clone()]
            .into_iter()
            .flat_map(move |place| section.instructions(cie, place))
            .map_while(|placed| placed.instruction.ok())
    }

    /// Replaces `rows` with an FDE's. False if its instructions do not run to their end.
    pub fn rows(&self, fde: &CodeFde, rows: &mut FrameRows) -> bool {
        self.section(fde)
            .rows(self.cie(fde), &fde.fde, rows)
            .is_ok()
    }
}
