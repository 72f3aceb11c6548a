//! Locations as text. Square brackets are the memory at an address, as in an assembler.

use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::meaning::Units;

use crate::location::{Location, Piece, Term};
use crate::registers::register_name_in;

impl Location {
    /// The location as `inline-chain --vars` prints it. Addresses are named by the symbols of `units`,
    /// so give the program's own units and not a split file's.
    pub fn describe(&self, units: &Units<'_>) -> String {
        match self {
            Self::OptimizedOut => "optimised out".to_owned(),
            Self::Register(register) => register_name_in(units, *register),
            Self::Memory(address) => format!("[{}]", address.describe(units)),
            Self::Value(Term::Constant(value)) => format!("constant {}", number(*value)),
            Self::Value(Term::Literal(text)) | Self::Float(text) => format!("constant {text}"),
            Self::Value(Term::EntryValue(term)) => {
                format!("entry value of {}", term.describe(units))
            }
            Self::Value(term) => format!("value {}", term.describe(units)),
            Self::Bytes(all) => format!("constant {}", bytes(all)),
            Self::Text(text) => format!(
                "constant \"{}\"",
                text.replace('\\', "\\\\").replace('"', "\\\"")
            ),
            Self::ImplicitPointer { target, offset } => {
                let target = target.as_deref().unwrap_or("an unnamed object");
                format!("implicit pointer to {target}{}", addend((*offset).into()))
            }
            Self::Pieces(all) => pieces(all, units),
            Self::Uninitialized(location) => {
                format!("{} (uninitialised)", location.describe(units))
            }
            Self::Unknown(why) => format!("unknown: {why}"),
        }
    }
}

fn pieces(pieces: &[Piece], units: &Units<'_>) -> String {
    let (mut start, mut parts) = (0u128, Vec::new());
    for piece in pieces.iter().filter(|piece| piece.bits > 0) {
        let end = start + u128::from(piece.bits);
        let span = match (start % 8, end % 8) {
            (0, 0) if piece.bits == 8 => format!("byte {}", start / 8),
            (0, 0) => format!("bytes {}-{}", start / 8, end / 8 - 1),
            _ if piece.bits == 1 => format!("bit {start}"),
            _ => format!("bits {start}-{}", end - 1),
        };
        let mut part = format!("{span}: {}", piece.location.describe(units));
        if piece.bit_offset > 0 {
            part += &format!(" from bit {}", piece.bit_offset);
        }
        parts.push(part);
        start = end;
    }
    parts.join("; ")
}

impl Term {
    /// The term as a formula, such as `rsp+8` or `u32[x0] & 511`.
    pub fn describe(&self, units: &Units<'_>) -> String {
        let (whole, operand) = (
            |term: &Self| term.describe(units),
            |term: &Self| term.operand(units),
        );
        match self {
            Self::Constant(value) => number(*value),
            Self::Address(address) => self::address(*address, units),
            Self::Undefined { symbol, offset } => {
                format!("<{}{}>", demangle_or_keep(symbol), addend((*offset).into()))
            }
            Self::Register { register, offset } => {
                register_name_in(units, *register) + &addend((*offset).into())
            }
            Self::Cfa { offset } => format!("cfa{}", addend((*offset).into())),
            Self::FrameBase { offset } => format!("frame_base{}", addend((*offset).into())),
            Self::EntryValue(term) => format!("entry({})", whole(term)),
            Self::Deref {
                address,
                size: None,
            } => format!("[{}]", whole(address)),
            Self::Deref {
                address,
                size: Some(size),
            } => {
                format!("u{}[{}]", 8 * u32::from(*size), whole(address))
            }
            Self::ThreadLocal(offset) => format!("tls+{}", operand(offset)),
            Self::Argument(name) => format!("argument({name})"),
            Self::Variable(name) => format!("variable({name})"),
            Self::Literal(text) => text.clone(),
            Self::Unary("abs", term) => format!("abs({})", whole(term)),
            Self::Unary(operator, term) => format!("{operator}{}", operand(term)),
            Self::Binary(operator, terms) => match (*operator, &**terms) {
                ("+", [term, Self::Constant(value)]) => operand(term) + &addend(*value),
                (_, [left, right]) => format!("{} {operator} {}", operand(left), operand(right)),
            },
            Self::Select(terms) => {
                let [condition, taken, other] = terms.each_ref().map(operand);
                format!("{condition} ? {taken} : {other}")
            }
            Self::Convert(ty, term) => format!("({ty}){}", operand(term)),
            Self::Reinterpret(ty, term) => format!("as<{ty}>({})", whole(term)),
        }
    }

    /// The term in parentheses unless it is one word, so that no reader needs a table of precedence.
    fn operand(&self, units: &Units<'_>) -> String {
        let is_compound = match self {
            Self::Register { offset, .. } | Self::Cfa { offset } | Self::FrameBase { offset } => {
                *offset != 0
            }
            Self::Binary(..) | Self::Select(_) | Self::ThreadLocal(_) | Self::Address(_) => true,
            _ => false,
        };
        if is_compound {
            format!("({})", self.describe(units))
        } else {
            self.describe(units)
        }
    }
}

/// The section and offset that users know an address of a relocatable file by.
pub fn in_section<'a>(address: u64, units: &Units<'a>) -> Option<(&'a str, u64)> {
    let layout = Some(units.layout()).filter(|layout| layout.is_relocatable)?;
    // An object's sections are laid out in order.
    let sections = layout.sections();
    let section = sections.get(sections.partition_point(|section| section.end() < address))?;
    Some((&section.name, address.checked_sub(section.address)?))
}

/// An address with the symbol that covers it, as objdump and gdb show it, or else with its section.
fn address(address: u64, units: &Units<'_>) -> String {
    let relative = in_section(address, units);
    let place = match relative {
        Some((section, offset)) => format!("{section}+{offset:#x}"),
        None => format!("{address:#x}"),
    };
    let symbol = units.symbols().at(address);
    let symbol = symbol.filter(|symbol| symbol.size > 0 || symbol.address == address);
    let section = || {
        // `.tbss` takes no room, so its addresses are also the next section's.
        let mut sections = units
            .layout()
            .sections()
            .iter()
            .filter(|section| section.name != ".tbss");
        let section =
            sections.find(|section| (section.address..section.end()).contains(&address))?;
        relative
            .is_none()
            .then(|| (section.name.clone(), section.address))
    };
    match symbol
        .map(|symbol| (demangle_or_keep(symbol.name), symbol.address))
        .or_else(section)
    {
        Some((name, start)) => format!("{place} <{name}{}>", addend((address - start).into())),
        None => place,
    }
}

/// A number in decimal, or in hexadecimal if it is large, since those are mostly masks and addresses.
pub fn number(value: i128) -> String {
    match value {
        0xffff.. => format!("{value:#x}"),
        ..-0xffff => format!("-{:#x}", value.unsigned_abs()),
        _ => value.to_string(),
    }
}

fn addend(value: i128) -> String {
    match value {
        0 => String::new(),
        ..0 => number(value),
        _ => format!("+{}", number(value)),
    }
}

pub fn bytes(bytes: &[u8]) -> String {
    let digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{{{}}}", digits.join(" "))
}
