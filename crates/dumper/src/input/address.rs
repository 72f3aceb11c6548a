//! Positions in the debug sections and in the program.

use opdwarf_dwarf::container::raw::Base;

/// The index of a section in `RawFile::debug`, and an offset in that section.
pub type SectionOffset = (usize, usize);

/// An offset from the section or symbol that a relocation names. Without a relocation, it is the
/// address itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub Option<Base>, pub u64);

impl Address {
    /// Whether a symbol with this value names the code at `start`. ARM marks Thumb code in the
    /// symbol's lowest bit.
    pub fn is_symbol_for(&self, start: &Self) -> bool {
        self.0 == start.0 && [self.1, self.1 & !1].contains(&start.1)
    }

    /// The address this many bytes later.
    pub fn plus(&self, bytes: u64) -> Self {
        Self(self.0.clone(), self.1.wrapping_add(bytes))
    }
}
