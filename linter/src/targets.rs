//! What references lead to in other units. A unit is indexed when it is first asked about.

use std::sync::OnceLock;

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::{Entry, Unit, Units};

use crate::tree::Tree;

/// A bit for each byte of a unit, set where a DIE starts.
struct DieStarts {
    words: Vec<u64>,
    /// Otherwise the unit may have been read out of step, and a DIE may start anywhere.
    is_sure: bool,
}

impl DieStarts {
    fn new(unit: &Unit<'_>) -> Self {
        let (tree, mut words) = (Tree::parse(unit), vec![0; unit.bytes.len().div_ceil(64)]);
        for die in tree.all() {
            words[die.offset.0 / 64] |= 1 << (die.offset.0 % 64);
        }
        let is_sure = tree.is_whole();
        Self { words, is_sure }
    }

    fn has(&self, UnitOffset(offset): UnitOffset) -> bool {
        self.words
            .get(offset / 64)
            .is_some_and(|word| word >> (offset % 64) & 1 == 1)
    }
}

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
        let starts = self.by_unit[index].get_or_init(|| DieStarts::new(unit));
        match starts
            .has(offset)
            .then(|| unit.die(offset).entry())
            .flatten()
        {
            Some(entry) => Target::Die(entry),
            None if !starts.is_sure => Target::Unknown,
            None => Target::Nothing,
        }
    }
}
