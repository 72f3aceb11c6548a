//! The kinds of field, which differ in the relocations that they need (DWARF 5 §7.3.1).

use gimli::SectionId;
use opdwarf_dwarf::container::raw::{Effect, Relocation};

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    /// The address of code.
    CodeAddress,
    /// The address of code or data, which may be an absolute one.
    Address,
    /// An offset in this debug section.
    Offset(SectionId),
    /// An offset in a section that dwlint does not know.
    UnknownOffset,
    /// The length of some code.
    CodeLength,
    /// Another length, or an offset in its own unit.
    Distance,
    /// A constant or a block, in which any relocation may be right.
    Anything,
}

impl FieldKind {
    pub fn is_address(self) -> bool {
        matches!(self, Self::CodeAddress | Self::Address)
    }
}

/// The first relocation that makes its field depend on where a section goes. Relocations that
/// subtract one address from another do not.
pub fn placing_relocation(relocations: &[Relocation]) -> Option<&Relocation> {
    relocations
        .chunk_by(|a, b| a.offset == b.offset)
        .find_map(|group| {
            let subtracts = |relocation: &Relocation| {
                matches!(
                    relocation.effect,
                    Some(Effect::Subtract | Effect::SubtractFromNext)
                )
            };
            let sets = |relocation: &&Relocation| {
                matches!(
                    relocation.effect,
                    Some(Effect::Set | Effect::Add | Effect::Relative | Effect::ThreadLocal)
                )
            };
            if group.iter().any(subtracts) {
                return None;
            }
            group.iter().find(sets)
        })
}
