//! Tells whether a DIE starts at an offset. A unit is indexed when it is first asked about.

use std::sync::OnceLock;

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::{Entry, Units};

use crate::tree::Tree;

/// A bit for each byte of a unit, set where a DIE starts.
pub struct Bits {
    words: Vec<u64>,
    /// How many bits are set before each word.
    before: Vec<u32>,
    /// Otherwise the unit may have been read out of step, and a DIE may start anywhere.
    pub is_sure: bool,
}

impl Bits {
    pub fn new(size: usize) -> Self {
        Self {
            words: vec![0; size.div_ceil(64)],
            before: Vec::new(),
            is_sure: false,
        }
    }

    #[inline]
    pub fn set(&mut self, offset: usize) {
        self.words[offset / 64] |= 1 << (offset % 64);
    }

    pub fn finish(&mut self, is_sure: bool) {
        self.is_sure = is_sure;
        let mut count = 0;
        let counts = self.words.iter().map(|word| {
            count += word.count_ones();
            count - word.count_ones()
        });
        self.before = counts.collect();
    }

    #[inline]
    pub fn has(&self, offset: u64) -> bool {
        let word = usize::try_from(offset / 64)
            .ok()
            .and_then(|it| self.words.get(it));
        word.is_some_and(|word| word >> (offset % 64) & 1 == 1)
    }

    /// How many DIEs come before the one that starts here.
    #[inline]
    pub fn rank(&self, offset: usize) -> Option<u32> {
        let (word, bit) = (*self.words.get(offset / 64)?, 1 << (offset % 64));
        (word & bit != 0).then(|| self.before[offset / 64] + (word & (bit - 1)).count_ones())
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

pub struct DieStarts<'u, 'a> {
    pub units: &'u Units<'a>,
    by_unit: Vec<OnceLock<Bits>>,
}

impl<'u, 'a> DieStarts<'u, 'a> {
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
        let bits = self.by_unit[index].get_or_init(|| Tree::parse(unit).starts);
        match bits.rank(offset.0).and_then(|_| unit.die(offset).entry()) {
            Some(entry) => Target::Die(entry),
            None if !bits.is_sure => Target::Unknown,
            None => Target::Nothing,
        }
    }
}
