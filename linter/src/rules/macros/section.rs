//! Splits a macro section into its macro units, and finds the next one after damage (DWARF 5 §6.3).

use std::collections::BTreeSet;
use std::ops::Range;

use gimli::{Endianity, SectionId};
use opdwarf_dwarf::tables::macros::{MacroDirective, MacroEntry, MacroHeader};
use opdwarf_dwarf::{Cursor, Slice};

/// A header and its entries. In `.debug_macinfo`, the entries of one compilation unit.
pub struct MacroUnit<'a> {
    /// The unit's bytes. A damaged unit reaches to the next that something refers to.
    pub place: Range<usize>,
    /// None if the header does not decode.
    pub header: Option<MacroHeader<'a>>,
    first_entry: usize,
    /// The offset of the header or entry that does not decode, and a clause that says why.
    pub damage: Option<(usize, String)>,
    /// The offset of each `DW_MACRO_import`, with the offset that it imports.
    pub imports: Vec<(usize, u64)>,
    /// Whether it starts or ends a file.
    pub has_file_entries: bool,
}

/// A macro section, or in a package one unit's contribution to it. Offsets count from its start.
pub struct MacroSection<'a> {
    pub id: SectionId,
    pub bytes: Slice<'a>,
    /// The macro units, in order.
    pub units: Vec<MacroUnit<'a>>,
    strp_holds_index: bool,
}

/// What an offset in a macro section leads to.
#[derive(Clone, Copy)]
pub enum OffsetTarget {
    /// The start of the macro unit at this position.
    Unit(usize),
    /// The middle of the macro unit that starts at this offset.
    Inside(usize),
    /// Padding, or no part of the section.
    Nothing,
    /// The middle of a damaged unit, where another may start.
    Unknown,
}

impl<'a> MacroSection<'a> {
    /// Reads unit after unit. `known_starts` has the offsets that compilation units give, which show
    /// where to go on after damage.
    pub fn read(
        id: SectionId,
        bytes: Slice<'a>,
        mut known_starts: BTreeSet<usize>,
        strp_holds_index: bool,
    ) -> Self {
        let mut section = Self {
            id,
            bytes,
            units: Vec::new(),
            strp_holds_index,
        };
        // Zeros are padding, except for the high byte of a big-endian version.
        let starts_with_zero =
            id == SectionId::DebugMacro && section.cursor(0).endian().is_big_endian();
        let mut end = 0;
        while let Some(zeros) = bytes[end..].iter().position(|&byte| byte != 0) {
            let start = end + zeros.saturating_sub(starts_with_zero.into());
            let unit = section.read_unit(start, &mut known_starts);
            end = unit.place.end;
            section.units.push(unit);
        }
        section
    }

    fn cursor(&self, offset: usize) -> Cursor<'a> {
        Cursor::at(self.bytes, offset)
    }

    fn read_unit(&self, start: usize, known_starts: &mut BTreeSet<usize>) -> MacroUnit<'a> {
        let mut cursor = self.cursor(start);
        let mut unit = MacroUnit {
            place: start..start,
            header: None,
            first_entry: start,
            damage: None,
            imports: Vec::new(),
            has_file_entries: false,
        };
        unit.damage = self
            .read_contents(&mut unit, &mut cursor, known_starts)
            .err();
        unit.place.end = cursor.offset();
        if unit.damage.is_some() {
            // No byte is read twice, and the search for a string's NUL may have read them all.
            let has_terminator = cursor.rest().contains(&0);
            let later = known_starts
                .range(cursor.offset().max(start + 1)..)
                .copied();
            let mut later = later.take_while(|&offset| has_terminator && offset < self.bytes.len());
            let next = later.find(|&offset| {
                self.id != SectionId::DebugMacro
                    || MacroHeader::format_at(self.cursor(offset)).is_some()
            });
            unit.place.end = next.unwrap_or(self.bytes.len());
        }
        unit
    }

    /// Fills in `unit`, or fails with what its `damage` should be.
    fn read_contents(
        &self,
        unit: &mut MacroUnit<'a>,
        cursor: &mut Cursor<'a>,
        known_starts: &mut BTreeSet<usize>,
    ) -> Result<(), (usize, String)> {
        let header = unit.header.insert(match self.id {
            SectionId::DebugMacro => {
                MacroHeader::read(cursor).map_err(|error| (unit.place.start, error.to_string()))?
            }
            _ => MacroHeader::of_macinfo(),
        });
        header.strp_holds_index = self.strp_holds_index && header.version == 4;
        unit.first_entry = cursor.offset();
        let (mut depth, mut has_ended_primary_file) = (0isize, false);
        loop {
            let offset = cursor.offset();
            let may_start_another = match self.id {
                SectionId::DebugMacro => MacroHeader::format_at(*cursor).is_some(),
                _ => has_ended_primary_file && cursor.rest().first().is_some_and(|&byte| byte != 0),
            };
            if may_start_another && known_starts.contains(&offset) {
                let cause = "it has no last entry of opcode 0, and runs into the next one";
                return Err((offset, cause.into()));
            }
            let entry = header.read_entry(cursor);
            let Some(entry) = entry.map_err(|error| (offset, error.to_string()))? else {
                return Ok(());
            };
            match entry.directive {
                MacroDirective::Import(target) => {
                    unit.imports.push((offset, target));
                    known_starts.extend(usize::try_from(target));
                }
                MacroDirective::StartFile(_) => (depth, unit.has_file_entries) = (depth + 1, true),
                MacroDirective::EndFile => (depth, unit.has_file_entries) = (depth - 1, true),
                _ => {}
            }
            has_ended_primary_file =
                depth == 0 && matches!(entry.directive, MacroDirective::EndFile);
        }
    }

    /// A unit's entries. A damaged unit gives none, since its last ones may have been misread.
    pub fn entries(&self, unit: &MacroUnit<'a>) -> impl Iterator<Item = MacroEntry<'a>> {
        let mut cursor = self.cursor(unit.first_entry);
        std::iter::from_fn(move || match (&unit.header, &unit.damage) {
            (Some(header), None) => header.read_entry(&mut cursor).ok()?,
            _ => None,
        })
    }

    /// What lies at an offset.
    pub fn at(&self, offset: u64) -> OffsetTarget {
        let Ok(offset) = usize::try_from(offset) else {
            return OffsetTarget::Nothing;
        };
        let position = self.units.partition_point(|unit| unit.place.end <= offset);
        match self
            .units
            .get(position)
            .filter(|unit| unit.place.contains(&offset))
        {
            Some(unit) if unit.place.start == offset => OffsetTarget::Unit(position),
            Some(unit) if unit.damage.is_some() => OffsetTarget::Unknown,
            Some(unit) => OffsetTarget::Inside(unit.place.start),
            None => OffsetTarget::Nothing,
        }
    }

    /// What lies at an offset where no unit starts, as the end of a sentence.
    pub fn describe_bad_offset(&self, offset: u64) -> Option<String> {
        match self.at(offset) {
            OffsetTarget::Unit(_) | OffsetTarget::Unknown => None,
            OffsetTarget::Inside(start) => {
                Some(format!("inside the macro unit that starts at {start:#x}"))
            }
            OffsetTarget::Nothing if offset >= self.bytes.len() as u64 => {
                Some(format!("past the section's {:#x} bytes", self.bytes.len()))
            }
            // A lone zero is a whole list in `.debug_macinfo`.
            OffsetTarget::Nothing => (self.id == SectionId::DebugMacro)
                .then(|| "in the padding between macro units".into()),
        }
    }
}
