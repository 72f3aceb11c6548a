//! What references lead to in other units. A unit is indexed when it is first asked about.

use std::sync::OnceLock;

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::{Entry, Units};

use crate::tree::Tree;
use crate::tree::starts::DieStarts;

/// What a reference leads to.
#[derive(Clone, Copy)]
pub enum Target<'u, 'a> {
    Die(Entry<'u, 'a>),
    /// No DIE starts there.
    Nothing,
    /// Damage or a missing file hides the answer, and has its own finding.
    Unknown,
}

impl<'u, 'a> Target<'u, 'a> {
    pub fn entry(self) -> Option<Entry<'u, 'a>> {
        match self {
            Self::Die(entry) => Some(entry),
            Self::Nothing | Self::Unknown => None,
        }
    }
}

pub struct OtherUnits<'u, 'a> {
    pub units: &'u Units<'a>,
    by_unit: Vec<OnceLock<DieStarts>>,
}

impl<'u, 'a> OtherUnits<'u, 'a> {
    pub fn new(units: &'u Units<'a>) -> Self {
        let by_unit = (0..units.count()).map(|_| OnceLock::new()).collect();
        Self { units, by_unit }
    }

    /// At this offset of `.debug_info`.
    pub fn at(&self, offset: u64) -> Target<'u, 'a> {
        let section = self.units.section(gimli::SectionId::DebugInfo);
        let offset = usize::try_from(offset)
            .ok()
            .filter(|&offset| offset < section.len());
        match offset.and_then(|offset| Some((self.units.index_at(offset)?, offset))) {
            Some((index, offset)) => {
                self.in_unit(index, UnitOffset(offset - self.units.start(index).1))
            }
            None => Target::Nothing,
        }
    }

    pub fn in_unit(&self, index: usize, offset: UnitOffset) -> Target<'u, 'a> {
        let Ok(unit) = self.units.get(index) else {
            return Target::Unknown;
        };
        let starts = self.by_unit[index].get_or_init(|| Tree::parse(unit).starts);
        match starts.rank(offset.0).and_then(|_| unit.die(offset).entry()) {
            Some(entry) => Target::Die(entry),
            None if !starts.is_sure => Target::Unknown,
            None => Target::Nothing,
        }
    }
}
