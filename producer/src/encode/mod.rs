//! Encodes DIEs and line programs as section bytes with relocations: DWARF 5, 32-bit format.
//!
//! It builds on gimli's `Writer`, since gimli's units cannot choose their forms or opcodes.

mod info;
mod line;
mod ranges;

use gimli::write::{self, EndianVec, RelocateWriter, Relocation, Result, Writer};
use gimli::{RunTimeEndian, SectionId};

use crate::dwarf::Dwarf;

const VERSION: u16 = 5;
const OFFSET_SIZE: u8 = 4;

/// Every address and section offset in it is a relocation, which the ELF writer keeps or applies.
pub struct Section {
    pub bytes: EndianVec<RunTimeEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl Section {
    fn new(endian: RunTimeEndian) -> Self {
        Self {
            bytes: EndianVec::new(endian),
            relocations: Vec::new(),
        }
    }

    /// Leaves room for a length, and returns its place for `end_length` (§7.4).
    fn begin_length(&mut self) -> Result<usize> {
        self.write_u32(0)?;
        Ok(self.len() - usize::from(OFFSET_SIZE))
    }

    fn end_length(&mut self, place: usize) -> Result<()> {
        let length = self.len() - place - usize::from(OFFSET_SIZE);
        self.write_udata_at(place, length as u64, OFFSET_SIZE)
    }
}

/// The sections that are not empty.
pub fn encode(dwarf: &Dwarf) -> Result<Vec<(SectionId, Section)>> {
    let new = || Section::new(dwarf.endian);
    let (mut line, mut aranges) = (new(), new());
    let mut line_strings = write::LineStringTable::default();
    let mut info = info::InfoWriter::new(dwarf);
    for (index, unit) in dwarf.units.iter().enumerate() {
        let line_offset = line.len();
        line::write(
            &mut line,
            &unit.line_program,
            dwarf.address_size,
            &mut line_strings,
        )?;
        let unit_offset = info.unit(index, &unit.dies, line_offset)?;
        ranges::write_aranges(&mut aranges, &unit.aranges, unit_offset, dwarf.address_size)?;
    }
    let mut line_str = write::DebugLineStr(new());
    line_strings.write(&mut line_str)?;

    let mut sections = info.finish()?;
    sections.extend([
        (SectionId::DebugAranges, aranges),
        (SectionId::DebugLine, line),
        (SectionId::DebugLineStr, line_str.0),
    ]);
    sections.retain(|(_, section)| section.len() > 0);
    Ok(sections)
}
