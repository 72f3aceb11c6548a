//! Resolves references into other units. A unit's DIE offsets are indexed on the first reference to it.

use std::sync::OnceLock;

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::{Entry, Unit, Units};

use crate::tree::Tree;

/// A bit for each byte of a unit, set where a DIE starts.
struct DieStarts {
    words: Vec<u64>,
    /// Whether the unit decodes as one tree. If not, a DIE may start at an offset whose bit is clear.
    is_complete: bool,
}

impl DieStarts {
    fn new(unit: &Unit<'_>) -> Self {
        let (tree, mut words) = (Tree::parse(unit), vec![0; unit.bytes.len().div_ceil(64)]);
        for die in tree.all() {
            words[die.offset.0 / 64] |= 1 << (die.offset.0 % 64);
        }
        let is_complete = tree.is_whole();
        Self { words, is_complete }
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
    /// No DIE starts at the referenced offset.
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

/// The DIE offsets of each unit of one file, indexed on demand.
pub struct OtherUnits<'u, 'a> {
    pub units: &'u Units<'a>,
    by_unit: Vec<OnceLock<DieStarts>>,
}

impl<'u, 'a> OtherUnits<'u, 'a> {
    pub fn new(units: &'u Units<'a>) -> Self {
        let by_unit = (0..units.count()).map(|_| OnceLock::new()).collect();
        Self { units, by_unit }
    }

    /// Resolves a reference that is an offset in `.debug_info`.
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

    /// Resolves a reference that is an offset in the unit with this index.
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
            None if !starts.is_complete => Target::Unknown,
            None => Target::Nothing,
        }
    }
}
