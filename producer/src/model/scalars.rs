//! The model's scalar types.

use std::borrow::Cow;
use std::rc::Rc;

use gimli::RunTimeEndian;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::machine::{MACHINES, Machine};
use crate::model::decode::{Decode, Decoder};
use crate::model::yaml::{Node, Value};
use crate::program::Position;
use crate::{Encoding, Format};

macro_rules! schema {
    ($(const $parameter:ident),* ; $type:ty, $schema:tt) => {
        impl<$(const $parameter: u64),*> JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

#[derive(Clone, Copy)]
pub struct Number<const MIN: u64, const MAX: u64>(pub u64);

schema!(const MIN, const MAX; Number<MIN, MAX>, {"type": "integer", "minimum": MIN, "maximum": MAX});

impl<const MIN: u64, const MAX: u64> Decode for Number<MIN, MAX> {
    fn decode(node: Node<'_>, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match (
            unsigned(&node).filter(|value| (MIN..=MAX).contains(value)),
            MAX,
        ) {
            (Some(value), _) => Some(Self(value)),
            (None, _) if MIN == MAX => decoder.expected(&node, key, &MIN.to_string()),
            (None, u64::MAX) => decoder.expected(&node, key, "a decimal or 0x number of 64 bits"),
            (None, _) => decoder.expected(&node, key, &format!("a number from {MIN} to {MAX}")),
        }
    }
}

/// Quoted numbers count too, since JSON has no other way to write hexadecimal.
fn unsigned(node: &Node<'_>) -> Option<u64> {
    match &node.value {
        Value::Unsigned(value) => Some(*value),
        Value::Text(text) => match text.trim().split_at_checked(2) {
            Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
            _ => text.trim().parse().ok(),
        },
        _ => None,
    }
}

pub struct Name(pub Rc<str>);

schema!(; Name, {"type": ["string", "number", "boolean"], "minLength": 1});

impl Decode for Name {
    fn decode(node: Node<'_>, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match decoder.scalar(&node) {
            Some(text) if text.contains('\0') => decoder.expected(&node, key, "text without NUL"),
            Some(text) if !text.is_empty() => Some(Self(text.into())),
            _ => decoder.expected(&node, key, "a name"),
        }
    }
}

schema!(; Position, {"type": "string", "pattern": "^.+:[0-9]+$"});

impl Decode for Position {
    fn decode(node: Node<'_>, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match decoder.scalar(&node).map_or(Err(POSITION), parse_position) {
            Ok(position) => Some(position),
            Err(wanted) => decoder.expected(&node, key, wanted),
        }
    }
}

const POSITION: &str = "FILE:LINE or FILE:LINE:COLUMN";

/// From the right, since a file's name may hold colons.
fn parse_position(text: &str) -> Result<Position, &'static str> {
    // What only looks like a number is refused, or `a.c:-1:2` would name the file `a.c:-1`.
    let is_numeric = |part: &str| {
        let part = part.trim().trim_start_matches(['-', '+']);
        let digits = part.strip_prefix("0x").map_or((part, 10), |hex| (hex, 16));
        digits.0.chars().all(|c| c.is_digit(digits.1))
    };
    let (rest, last) = text
        .rsplit_once(':')
        .filter(|(_, last)| is_numeric(last))
        .ok_or(POSITION)?;
    let (file, line, column) = match rest.rsplit_once(':') {
        Some((file, line)) if is_numeric(line) => (file, line, last),
        _ => (rest, last, "0"),
    };
    let has_extra_number = file
        .rsplit_once(':')
        .is_some_and(|(_, part)| is_numeric(part));
    if file.is_empty() || file.contains('\0') || has_extra_number {
        return Err(POSITION);
    }
    let number = |part: &str| {
        part.trim()
            .parse()
            .map_err(|_| "a line and column from 0 to 4294967295")
    };
    Ok(Position {
        file: file.into(),
        line: number(line)?,
        column: number(column)?,
    })
}

schema!(; Machine, {"anyOf": [
    {"enum": MACHINES.iter().flat_map(|machine| machine.names).collect::<Vec<_>>()},
    {"type": "string"},
    {"type": "integer", "minimum": 0, "maximum": u16::MAX},
]});

impl Decode for Machine {
    fn decode(node: Node<'_>, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        if let Some(number) = unsigned(&node).and_then(|number| u16::try_from(number).ok()) {
            return Some(Self::numbered(number));
        }
        let Value::Text(name) = &node.value else {
            return decoder.expected(&node, key, "a name, or an ELF number up to 65535");
        };
        Self::named(name).or_else(|| {
            let known = MACHINES.iter().flat_map(|machine| machine.names).copied();
            let help = || {
                let names: Vec<&str> = MACHINES.iter().map(|machine| machine.names[0]).collect();
                format!("give an ELF machine number, or one of {}", names.join(", "))
            };
            decoder
                .mistakes
                .unknown(node.span, "machine", name, known, help);
            None
        })
    }
}

/// A type whose values are written as one of a few words, in either case.
macro_rules! words {
    ($type:ty { $($word:literal => $value:expr),+ }) => {
        schema!(; $type, {"enum": [$($word),+]});

        impl Decode for $type {
            fn decode(node: Node<'_>, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
                let words = [$($word),+];
                let wanted = format!("one of {}", words.join(", "));
                let Some(word) = decoder.scalar(&node).map(str::to_owned) else {
                    return decoder.expected(&node, key, &wanted);
                };
                $( if word.eq_ignore_ascii_case($word) { return Some($value); } )+
                let help = || format!("give {wanted}");
                decoder.mistakes.unknown(node.span, key, &word, words.into_iter(), help);
                None
            }
        }
    };
}

pub struct ByteOrder(pub RunTimeEndian);

words!(ByteOrder { "little" => Self(RunTimeEndian::Little), "big" => Self(RunTimeEndian::Big) });
words!(Format { "exec" => Self::Exec, "rel" => Self::Rel });
words!(Encoding { "portable" => Self::Portable, "compact" => Self::Compact, "legacy" => Self::Legacy });

pub struct AddressSize(pub u8);

schema!(; AddressSize, {"enum": [4, 8]});

impl Decode for AddressSize {
    fn decode(node: Node<'_>, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match unsigned(&node) {
            Some(size @ (4 | 8)) => Some(Self(size as u8)),
            _ => decoder.expected(&node, key, "4 or 8 (bytes)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse_position;

    #[test]
    fn positions_are_read_from_the_right() {
        let parsed = |text| parse_position(text).map(|p| (p.file.to_string(), p.line, p.column));
        assert_eq!(parsed("a.c:3"), Ok(("a.c".into(), 3, 0)));
        assert_eq!(parsed("a.c:0:7"), Ok(("a.c".into(), 0, 7)));
        assert_eq!(parsed("C:\\a b.c:3:1"), Ok(("C:\\a b.c".into(), 3, 1)));
        for bad in [
            "a.c",
            ":3",
            "a.c:",
            "a.c::3",
            "a.c:-1:2",
            "a.c:1:2:3",
            "a.c:0x10:2",
            "a.c:4294967296",
        ] {
            assert!(parsed(bad).is_err(), "{bad}");
        }
    }
}
