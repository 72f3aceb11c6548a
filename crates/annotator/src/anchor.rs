//! Names for places whose offsets are known only once all edits have been made.

use gimli::SectionId;
use opdwarf_producer::pieces;

pub type Piece = pieces::Piece<Anchor>;
pub type Word = pieces::Word<Anchor>;
pub type Writer = pieces::Writer<Anchor>;

/// A place in a debug section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// What the compiler wrote at this offset.
    Old(SectionId, usize),
    /// The start of the new piece that has this label.
    New(Label),
}

/// The name of a new piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

/// What a new field's value counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// The address of the code section with this ELF index.
    Code(usize),
    /// The offset of a place in its section.
    InSection(Place),
    /// The offset of a DIE from the unit whose header the compiler wrote at `unit` in `.debug_info`.
    InUnit { unit: usize, die: Place },
}

impl Place {
    /// The place of a DIE that the compiler wrote at this offset of `.debug_info`.
    pub fn die(offset: usize) -> Self {
        Self::Old(SectionId::DebugInfo, offset)
    }
}
