//! A variable's value, from the contents of the registers.

use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};

use crate::location::{Location, Term};
use crate::registers::register_name_in;

/// How to get a variable's value from one register.
#[derive(Clone, Debug, PartialEq)]
pub struct InRegister {
    register: String,
    offset: i64,
    /// The variable's size in bits. The register's other bits may hold anything.
    bits: u32,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Notation {
    Signed,
    Unsigned,
    Hexadecimal,
}

impl InRegister {
    /// None unless the variable is a whole register's low bits, or those plus a constant.
    pub fn of(location: &Location, ty: Type<'_, '_>, units: &Units<'_>) -> Option<Self> {
        let (register, offset) = match *location {
            Location::Register(register) => (register, 0),
            Location::Value(Term::Register { register, offset }) => (register, offset),
            _ => return None,
        };
        let notation = match ty.kind() {
            TypeKind::Base(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => Notation::Signed,
            TypeKind::Base(
                gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_boolean,
            ) => Notation::Unsigned,
            _ => Notation::Hexadecimal,
        };
        let size = ty.size().filter(|size| (1..=8).contains(size))?;
        Some(Self {
            register: register_name_in(units, register),
            offset,
            bits: size as u32 * 8,
            notation,
        })
    }

    pub fn value(&self, registers: &dyn Fn(&str) -> Option<u64>) -> Option<String> {
        let unused = 64 - self.bits;
        let high = registers(&self.register)?.wrapping_add_signed(self.offset) << unused;
        Some(match self.notation {
            Notation::Signed => (high.cast_signed() >> unused).to_string(),
            Notation::Unsigned => (high >> unused).to_string(),
            Notation::Hexadecimal => format!("{:#x}", high >> unused),
        })
    }
}
