//! Reads a constant's bits as a value of its type (DWARF 5 §4.1, §5.1.1).

use gimli::{Endianity, RunTimeEndian};
use opdwarf_dwarf::meaning::types::{Type, TypeKind};

use crate::location::{Location, Term, sign_extended, zero_extended};

/// Reads a constant of a scalar type with that type's size and encoding. Any other location is returned
/// as it is.
pub fn typed(location: Location, ty: Type<'_, '_>, endian: RunTimeEndian) -> Location {
    let read = || {
        let bits = match &location {
            Location::Value(Term::Constant(value)) => *value,
            Location::Bytes(bytes) if ty.size() == Some(bytes.len() as u64) => {
                let add = |value: i128, byte: &u8| value << 8 | i128::from(*byte);
                if endian.is_big_endian() {
                    bytes.iter().fold(0, add)
                } else {
                    bytes.iter().rev().fold(0, add)
                }
            }
            _ => return None,
        };
        scalar(bits, ty)
    };
    read().unwrap_or(location)
}

fn scalar(bits: i128, ty: Type<'_, '_>) -> Option<Location> {
    let size = ty.size().filter(|size| (1..=16).contains(size))? as u8;
    let encoding = match ty.kind() {
        TypeKind::Base(encoding) => encoding,
        TypeKind::Pointer => gimli::DW_ATE_address,
        TypeKind::Enum => ty.enum_encoding()?,
        _ => return None,
    };
    let value = match (encoding, size) {
        (gimli::DW_ATE_float, 4) => {
            let value = f32::from_bits(bits as u32);
            return Some(Location::Float(format!("{value:?}")));
        }
        (gimli::DW_ATE_float, 8) => {
            let value = f64::from_bits(bits as u64);
            return Some(Location::Float(format!("{value:?}")));
        }
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => sign_extended(bits, size),
        (
            gimli::DW_ATE_unsigned
            | gimli::DW_ATE_unsigned_char
            | gimli::DW_ATE_boolean
            | gimli::DW_ATE_address
            | gimli::DW_ATE_UTF,
            _,
        ) => match zero_extended(bits, size).try_into() {
            Ok(value) => value,
            Err(_) => return Some(Location::Value(Term::Literal(format!("{bits:#x}")))),
        },
        _ => return None,
    };
    Some(Location::Value(Term::Constant(value)))
}
