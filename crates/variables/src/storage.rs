//! A location in the form that programs read.

use opdwarf_dwarf::meaning::Units;
use serde::Serialize;

use crate::describe;
use crate::location::{Location, Term};
use crate::registers::register_name_in;

/// What kind of place holds a variable. It serialises as `inline-chain --vars` prints it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Storage {
    /// It is in a register.
    #[non_exhaustive]
    Register {
        /// The register's name.
        register: String,
    },
    /// It is in memory, at a register's contents plus an offset.
    #[non_exhaustive]
    Memory {
        /// The register's name.
        register: String,
        /// The offset in bytes.
        offset: i64,
    },
    /// It is in memory, at a fixed address.
    #[non_exhaustive]
    Static {
        /// The address, or the offset in `section` where there is one.
        #[serde(serialize_with = "hexadecimal")]
        address: u64,
        /// The section's name, in a relocatable file.
        #[serde(skip_serializing_if = "Option::is_none")]
        section: Option<String>,
    },
    /// It is in memory, at an address that takes some other formula.
    ComputedAddress,
    /// It is nowhere, and its value is known.
    #[non_exhaustive]
    Constant {
        /// A number in decimal, a string's text, or bytes in hexadecimal between braces.
        value: String,
    },
    /// It is nowhere, and has the value that a register had when the out-of-line function was entered.
    #[non_exhaustive]
    EntryValue {
        /// The register's name.
        register: String,
    },
    /// It is nowhere, and its value takes some other formula.
    ComputedValue,
    /// It points into an object that has no address.
    #[non_exhaustive]
    ImplicitPointer {
        /// The object's name.
        target: Option<String>,
        /// The offset in bytes.
        offset: i64,
    },
    /// Its parts are in different places.
    #[non_exhaustive]
    Pieces {
        /// In the order of the object's bytes.
        pieces: Vec<Piece>,
    },
    /// It has a place, but no value yet.
    Uninitialized,
    /// The DWARF cannot be read or interpreted.
    #[non_exhaustive]
    Unknown {
        /// Why, in words for people.
        cause: String,
    },
}

/// One part of a variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Piece {
    /// The part's size in bits.
    pub bits: u64,
    /// Where it starts within its register, memory or value.
    pub bit_offset: u64,
    /// The part's location as text. None if this part is optimised out.
    pub location: Option<String>,
    /// The part's location in the form that programs read.
    pub storage: Option<Storage>,
}

fn hexadecimal<S: serde::Serializer>(value: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{value:#x}"))
}

impl Storage {
    /// None for a variable that is optimised out.
    pub(crate) fn of(location: &Location, units: &Units<'_>) -> Option<Self> {
        let name = |register: u16| register_name_in(units, register);
        let constant = |value: String| Self::Constant { value };
        Some(match location {
            Location::OptimizedOut => return None,
            Location::Register(register) => Self::Register {
                register: name(*register),
            },
            &Location::Memory(Term::Register { register, offset }) => Self::Memory {
                register: name(register),
                offset,
            },
            &Location::Memory(Term::Address(address)) => {
                let place = describe::in_section(address, units);
                Self::Static {
                    address: place.map_or(address, |(_, offset)| offset),
                    section: place.map(|(section, _)| section.to_owned()),
                }
            }
            Location::Memory(_) => Self::ComputedAddress,
            Location::Value(Term::Constant(value)) => constant(value.to_string()),
            Location::Value(Term::Literal(text)) | Location::Float(text) | Location::Text(text) => {
                constant(text.clone())
            }
            Location::Bytes(bytes) => constant(describe::bytes(bytes)),
            Location::Value(Term::EntryValue(term)) => match **term {
                Term::Register {
                    register,
                    offset: 0,
                } => Self::EntryValue {
                    register: name(register),
                },
                _ => Self::ComputedValue,
            },
            Location::Value(_) => Self::ComputedValue,
            Location::ImplicitPointer { target, offset } => Self::ImplicitPointer {
                target: target.clone(),
                offset: *offset,
            },
            Location::Pieces(pieces) => {
                let pieces = pieces.iter().map(|piece| {
                    let storage = Self::of(&piece.location, units);
                    Piece {
                        bits: piece.bits,
                        bit_offset: piece.bit_offset,
                        location: storage.as_ref().map(|_| piece.location.describe(units)),
                        storage,
                    }
                });
                Self::Pieces {
                    pieces: pieces.collect(),
                }
            }
            Location::Uninitialized(_) => Self::Uninitialized,
            Location::Unknown(cause) => Self::Unknown {
                cause: cause.clone(),
            },
        })
    }
}
