//! Why bytes do not decode, and where in a file that happened.

use gimli::{DwForm, DwUt, SectionId};

/// Why some bytes do not decode. It displays as a clause about the item that was being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The item runs past the end of its section, unit or table.
    #[error("it runs past the end of its data")]
    Truncated,
    /// A LEB128 has significant bits that its field cannot hold. Padding is no error.
    #[error("it has a number too large for its field")]
    NumberTooLarge,
    /// An initial length is one of the values that §7.2.2 reserves.
    #[error("its length is the reserved value {0:#x}")]
    ReservedLength(u32),
    /// The layout of this version is not known.
    #[error("its version {0} is unknown")]
    UnknownVersion(u16),
    /// The header of this type of unit is not known.
    #[error("its unit type {:#x} is unknown", .0.0)]
    UnknownUnitType(DwUt),
    /// An address has no bytes, or more than 8.
    #[error("its address size is {0}, not 1 to 8")]
    AddressSize(u8),
    /// The size of a value in this form is not known.
    #[error("its form {:#x} is unknown", .0.0)]
    UnknownForm(DwForm),
    /// A DIE's code is not in its unit's abbreviation table.
    #[error("its abbreviation code {0} is not in the table")]
    UnknownAbbreviation(u64),
    /// A list's entry has an unknown `DW_RLE_*` or `DW_LLE_*` code.
    #[error("its kind {0:#x} is unknown")]
    UnknownListEntry(u8),
    /// An index lies past the end of the unit's table in `.debug_addr`.
    #[error("its address index {index} is past the unit's {count} addresses")]
    AddressIndex {
        /// The index that was asked for.
        index: u64,
        /// How many addresses the table has.
        count: u64,
    },
    /// The header field of this name is 0, which it cannot be.
    #[error("its {0} is 0")]
    ZeroField(&'static str),
    /// Any other cause, as a clause.
    #[error("{0}")]
    Other(&'static str),
}

/// A place in a debug section that could not be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}+{offset:#x}: {message}", section.name())]
pub struct Damage {
    /// The section, which for a split unit is the one whose name ends in `.dwo`.
    pub section: SectionId,
    /// Where the damaged item starts.
    pub offset: usize,
    /// A sentence for people.
    pub message: String,
    /// The cause for programs, where the damage is a failure to decode.
    pub cause: Option<DecodeError>,
}

impl Damage {
    /// Says that `what`, such as "the line table's header", cannot be read.
    pub fn new(section: SectionId, offset: usize, what: &str, cause: DecodeError) -> Self {
        Self {
            cause: Some(cause),
            ..Self::with_message(section, offset, format!("{what} cannot be read: {cause}"))
        }
    }

    /// Damage that has a sentence of its own.
    pub fn with_message(section: SectionId, offset: usize, message: String) -> Self {
        Self {
            section,
            offset,
            message,
            cause: None,
        }
    }
}
