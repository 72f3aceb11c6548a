//! Splits a macro section into its units (DWARF 5 §6.3).

use std::collections::BTreeSet;
use std::ops::Range;

use gimli::{Endianity, Reader, SectionId};
use opdwarf_dwarf::Slice;

use super::entries::{Cause, Entry, Header, starts_with_header};

pub struct MacroUnit<'a> {
    pub place: Range<usize>,
    /// None if it does not decode.
    pub header: Option<Header<'a>>,
    /// Where its entries start.
    body: usize,
    /// With the offset of what does not decode. Its end is then the next known start.
    pub damage: Option<(usize, String)>,
    /// Each import's own offset, and its operand.
    pub imports: Vec<(usize, u64)>,
    pub has_file_entries: bool,
}

/// A macro section, or in a package one unit's part of it. Offsets count from its start.
pub struct Table<'a> {
    pub id: SectionId,
    pub bytes: Slice<'a>,
    /// In order.
    pub units: Vec<MacroUnit<'a>>,
    strp_holds_index: bool,
}

/// What an offset leads to.
#[derive(Clone, Copy)]
pub enum Target {
    Unit(usize),
    /// The middle of the macro unit that starts at this offset.
    Inside(usize),
    Nothing,
    /// Damage hides the answer.
    Unknown,
}

impl<'a> Table<'a> {
    /// Reads unit after unit. `named` has the offsets that compilation units give, which show
    /// where to go on after damage.
    pub fn read(
        id: SectionId,
        bytes: Slice<'a>,
        mut named: BTreeSet<usize>,
        strp_holds_index: bool,
    ) -> Self {
        let mut table = Self {
            id,
            bytes,
            units: Vec::new(),
            strp_holds_index,
        };
        let mut end = 0;
        while let Some(zeros) = bytes[end..].iter().position(|&byte| byte != 0) {
            // Zeros are padding, but for the high byte of a version.
            let is_version = id == SectionId::DebugMacro && bytes.endian().is_big_endian();
            let start = end + zeros.saturating_sub(is_version.into());
            let unit = table.read_unit(start, &mut named);
            end = unit.place.end;
            table.units.push(unit);
        }
        table
    }

    fn read_unit(&self, start: usize, named: &mut BTreeSet<usize>) -> MacroUnit<'a> {
        let mut input = self.bytes.range_from(start..);
        let mut unit = MacroUnit {
            place: start..start,
            header: None,
            body: start,
            damage: None,
            imports: Vec::new(),
            has_file_entries: false,
        };
        let mut offset = start;
        let outcome = self.read_entries(&mut unit, &mut input, &mut offset, named);
        unit.place.end = input.offset_from(self.bytes);
        if let Err(Cause(cause)) = outcome {
            // Not before what was read, and a string without its NUL was read to the end.
            let read = if input.contains(&0) {
                unit.place.end
            } else {
                self.bytes.len()
            };
            let later = named.range(read.max(start + 1)..).copied();
            let mut starts = later.take_while(|&at| at < self.bytes.len());
            let is_start = |&at: &usize| {
                self.id != SectionId::DebugMacro || starts_with_header(self.bytes.range_from(at..))
            };
            unit.place.end = starts.find(is_start).unwrap_or(self.bytes.len());
            unit.damage = Some((offset, cause));
        }
        unit
    }

    /// `offset` is left at what does not decode.
    fn read_entries(
        &self,
        unit: &mut MacroUnit<'a>,
        input: &mut Slice<'a>,
        offset: &mut usize,
        named: &mut BTreeSet<usize>,
    ) -> Result<(), Cause> {
        let header = match self.id {
            SectionId::DebugMacro => Header::read(input, self.strp_holds_index)?,
            _ => Header::of_macinfo(),
        };
        unit.body = input.offset_from(self.bytes);
        let header = unit.header.insert(header);
        let (mut depth, mut last) = (0isize, None);
        loop {
            *offset = input.offset_from(self.bytes);
            let may_start_another = match self.id {
                SectionId::DebugMacro => starts_with_header(*input),
                _ => {
                    depth == 0
                        && matches!(last, Some(Entry::EndFile))
                        && input.first().is_some_and(|&it| it != 0)
                }
            };
            if may_start_another && named.contains(offset) {
                return Err(Cause(
                    "it has no last entry of opcode 0, and runs into the next one".into(),
                ));
            }
            last = header.entry(input)?;
            match last {
                None => return Ok(()),
                Some(Entry::Import(target)) => {
                    unit.imports.push((*offset, target));
                    named.extend(usize::try_from(target));
                }
                Some(Entry::StartFile { .. }) => (depth, unit.has_file_entries) = (depth + 1, true),
                Some(Entry::EndFile) => (depth, unit.has_file_entries) = (depth - 1, true),
                Some(_) => {}
            }
        }
    }

    /// Each with its offset. A damaged unit has none, since its last ones may be nonsense.
    pub fn entries(&self, unit: &MacroUnit<'a>) -> impl Iterator<Item = (usize, Entry<'a>)> {
        let mut input = self
            .bytes
            .range(unit.body.min(unit.place.end)..unit.place.end);
        let header = unit.header.as_ref().filter(|_| unit.damage.is_none());
        std::iter::from_fn(move || {
            let offset = input.offset_from(self.bytes);
            Some((offset, header?.entry(&mut input).ok()??))
        })
    }

    pub fn at(&self, offset: u64) -> Target {
        let Ok(offset) = usize::try_from(offset) else {
            return Target::Nothing;
        };
        let place = self.units.partition_point(|unit| unit.place.end <= offset);
        match self
            .units
            .get(place)
            .filter(|unit| unit.place.contains(&offset))
        {
            Some(unit) if unit.place.start == offset => Target::Unit(place),
            Some(unit) if unit.damage.is_some() => Target::Unknown,
            Some(unit) => Target::Inside(unit.place.start),
            None => Target::Nothing,
        }
    }

    /// What lies at an offset where no unit starts, as the end of a sentence.
    pub fn describe_miss(&self, offset: u64) -> Option<String> {
        match self.at(offset) {
            Target::Unit(_) | Target::Unknown => None,
            Target::Inside(start) => {
                Some(format!("inside the macro unit that starts at {start:#x}"))
            }
            Target::Nothing if offset >= self.bytes.len() as u64 => {
                Some(format!("past the section's {:#x} bytes", self.bytes.len()))
            }
            // A lone zero is a whole list in `.debug_macinfo`.
            Target::Nothing => (self.id == SectionId::DebugMacro)
                .then(|| "in the padding between macro units".into()),
        }
    }
}
