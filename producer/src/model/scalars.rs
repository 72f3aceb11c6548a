//! The model's scalar types.

use gimli::RunTimeEndian;
use opdwarf_vocabulary::{
    MACHINES, Machine, MachineDescription, StatedDescription, is_machine_path,
};
use opdwarf_yaml::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use opdwarf_yaml::{Decode, Decoder, Node, Number, Value, parse_integer, schema, words};

use crate::options::{Encoding, Format};
use crate::program::Position;

/// Any unsigned number of 64 bits.
pub type Any = Number<0, { u64::MAX }>;
/// Any unsigned number of 32 bits.
pub type Word = Number<0, { u32::MAX as u64 }>;

schema!(; Position, {"type": "string", "pattern": "^.+:[0-9]+$"});

impl Decode for Position {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match decoder.scalar(&node).map_or(Err(POSITION), parse_position) {
            Ok(position) => Some(position),
            Err(wanted) => decoder.expected(&node, key, wanted),
        }
    }
}

const POSITION: &str = "FILE:LINE or FILE:LINE:COLUMN";

/// Parses `FILE:LINE[:COLUMN]` from the right, since a file's name may hold colons.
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
        parse_integer(part)
            .and_then(|number| u32::try_from(number).ok())
            .ok_or("a line and column from 0 to 4294967295")
    };
    Ok(Position {
        file: file.as_bytes().into(),
        line: number(line)?,
        column: number(column)?,
    })
}

/// A model's `target.machine`.
pub enum StatedMachine {
    Known(Box<Machine>),
    /// The path of a description, from the model's directory.
    Path(Box<str>),
    /// A description in the model itself. None if it has a mistake.
    Described(Option<Box<MachineDescription>>),
}

impl JsonSchema for StatedMachine {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "StatedMachine".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [
            {"enum": MACHINES.iter().flat_map(|machine| machine.names).collect::<Vec<_>>()},
            {"type": "string"},
            {"type": "integer", "minimum": 0, "maximum": u16::MAX},
            generator.subschema_for::<StatedDescription>(),
        ]})
    }
}

impl Decode for StatedMachine {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        if matches!(node.value, Value::Mapping(_)) {
            let before = decoder.mistakes.count();
            let description =
                StatedDescription::decode(node, key, decoder)?.resolve(decoder.mistakes);
            let valid = description.filter(|_| decoder.mistakes.count() == before);
            return Some(Self::Described(valid.map(Box::new)));
        }
        if let Some(number) = decoder
            .integer(&node)
            .and_then(|number| u16::try_from(number).ok())
        {
            return Some(Self::Known(Machine::numbered(number).into()));
        }
        let (Some(name), None) = (decoder.scalar(&node), decoder.integer(&node)) else {
            return decoder.expected(
                &node,
                key,
                "a name, a description, or an ELF number up to 65535",
            );
        };
        if is_machine_path(name) {
            return Some(Self::Path(name.into()));
        }
        Machine::named(name).map(|machine| Self::Known(machine.into())).or_else(|| {
            let known = MACHINES.iter().flat_map(|machine| machine.names).copied();
            let help = || {
                let names: Vec<&str> = MACHINES.iter().map(|machine| machine.names[0]).collect();
                format!("give an ELF machine number, the path of a description such as ./acme.yaml, or one of {}", names.join(", "))
            };
            decoder
                .mistakes
                .unknown(node.span, "machine", name, known, help);
            None
        })
    }
}

#[derive(Clone, Copy)]
pub struct ByteOrder(pub RunTimeEndian);

words!(ByteOrder { "little" => Self(RunTimeEndian::Little), "big" => Self(RunTimeEndian::Big) });
words!(Format { "exec" => Self::Exec, "rel" => Self::Rel, "asm" => Self::Asm });
words!(Encoding { "portable" => Self::Portable, "compact" => Self::Compact, "legacy" => Self::Legacy });

/// Where a section's own contents go among those that are derived for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContentsOrder {
    Before,
    After,
    Instead,
}

words!(ContentsOrder { "before" => Self::Before, "after" => Self::After, "instead" => Self::Instead });

#[derive(Clone, Copy)]
pub struct AddressSize(pub u8);

schema!(; AddressSize, {"enum": [2, 3, 4, 8]});

impl Decode for AddressSize {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match decoder.integer(&node) {
            Some(size @ (2..=4 | 8)) => Some(Self(size as u8)),
            _ => decoder.expected(&node, key, "4 or 8 (bytes), or 2 or 3 for a small machine"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse_position;

    #[test]
    fn positions_are_read_from_the_right() {
        let parsed = |text| {
            parse_position(text).map(|p| {
                (
                    String::from_utf8_lossy(&p.file).into_owned(),
                    p.line,
                    p.column,
                )
            })
        };
        assert_eq!(parsed("a.c:3"), Ok(("a.c".into(), 3, 0)));
        assert_eq!(parsed("a.c:0x10:2"), Ok(("a.c".into(), 16, 2)));
        assert_eq!(parsed("a.c:0:7"), Ok(("a.c".into(), 0, 7)));
        assert_eq!(parsed("C:\\a b.c:3:1"), Ok(("C:\\a b.c".into(), 3, 1)));
        for bad in [
            "a.c",
            ":3",
            "a.c:",
            "a.c::3",
            "a.c:-1:2",
            "a.c:1:2:3",
            "a.c:4294967296",
        ] {
            assert!(parsed(bad).is_err(), "{bad}");
        }
    }
}
