//! Labels for places in sections with SHF_MERGE.
//!
//! An assembler keeps `label+8` in such a section as a symbol and an addend. The linker then moves
//! the string or constant at the label, and adds 8 to its new place, where something else lies. So
//! each place that is referred to needs a label of its own.

use std::fmt::{self, Write};
use std::ops::Range;

use object::elf;

use super::Printer;
use crate::assembly::Number;

/// A section's index, and an offset in it.
type SectionOffset = (usize, usize);

impl Printer<'_> {
    /// Where the number points, if it is a label with an addend in a section that is merged.
    pub(super) fn merged_place(&self, number: &Number) -> Option<SectionOffset> {
        if number.minus.is_some() || number.addend() == 0 {
            return None;
        }
        let (index, _) = self.layout.place(number.plus?)?;
        let section = &self.object.sections[index];
        let offset = usize::try_from(self.layout.value(number)).ok()?;
        let is_inside = section.replaced_by.is_none() && offset < section.contents.bytes.len();
        let is_merged = || {
            let header = self.object.header_of(section);
            header.flags.contains(elf::SHF_MERGE)
        };
        (is_inside && is_merged()).then_some((index, offset))
    }

    pub(super) fn merged_label(&self, (index, offset): SectionOffset) -> String {
        let start = self.label(self.object.sections[index].start);
        format!("{start}_at_{offset:#x}")
    }

    fn places_in(&self, index: usize, range: &Range<usize>) -> Vec<SectionOffset> {
        let places = (index, range.start)..(index, range.end);
        self.merged_places.range(places).copied().collect()
    }

    /// Writes part of a section as bytes, with the labels that lie among them.
    pub(super) fn labelled_bytes(&mut self, index: usize, range: Range<usize>) -> fmt::Result {
        let (bytes, mut done) = (&self.object.sections[index].contents.bytes, range.start);
        for place @ (_, offset) in self.places_in(index, &range) {
            self.bytes(&bytes[done..offset])?;
            writeln!(self.out, "{}:", self.merged_label(place))?;
            done = offset;
        }
        self.bytes(&bytes[done..range.end])
    }

    /// Defines the labels in the part of a section that the next directive writes.
    pub(super) fn labels_ahead(&mut self, index: usize, range: Range<usize>) -> fmt::Result {
        for place @ (_, offset) in self.places_in(index, &range) {
            let label = self.merged_label(place);
            match offset - range.start {
                0 => writeln!(self.out, "{label}:")?,
                ahead => writeln!(self.out, "\t.set {label}, .+{ahead}")?,
            }
        }
        Ok(())
    }
}
