//! The scalar types that every file uses.

use std::rc::Rc;

use crate::decode::{Decode, Decoder};
use crate::schema;
use crate::tree::{Node, Value};

/// Parses a decimal or `0x` hexadecimal integer, with an optional sign, from -2^63 to 2^64 - 1.
pub fn parse_integer(text: &str) -> Option<i128> {
    let (is_negative, digits) = match text.trim().split_at_checked(1)? {
        (sign @ ("-" | "+"), digits) => (sign == "-", digits),
        _ => (false, text.trim()),
    };
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        _ => (digits, 10),
    };
    // `from_str_radix` would accept a second sign.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let value = if is_negative {
        -i128::from(magnitude)
    } else {
        magnitude.into()
    };
    (value >= i64::MIN.into()).then_some(value)
}

/// Parses pairs of hexadecimal digits, with or without spaces between the pairs.
pub fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let pairs = text
        .split_whitespace()
        .flat_map(|word| word.as_bytes().chunks(2));
    pairs
        .map(|pair| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8))
        .collect()
}

impl Decoder<'_, '_> {
    /// The node's value, if it is an integer. Quoted numbers count too, since JSON has no other way to write hexadecimal.
    pub fn integer(&self, node: &Node) -> Option<i128> {
        match node.value {
            Value::Unsigned(value) => Some(value.into()),
            _ => parse_integer(self.scalar(node)?),
        }
    }

    /// The node's value, if it is `true` or `false` in upper or lower case.
    pub fn boolean(&self, node: &Node) -> Option<bool> {
        self.scalar(node)?.to_ascii_lowercase().parse().ok()
    }

    /// Decodes a boolean, and reports any other value.
    pub fn flag(&mut self, node: &Node, key: &str) -> Option<bool> {
        self.boolean(node)
            .or_else(|| self.expected(node, key, "true or false"))
    }

    /// Returns the index of the node's text in `words`, and reports any other value.
    pub fn word(&mut self, node: &Node, key: &str, words: &[&str]) -> Option<usize> {
        let wanted = || format!("one of {}", words.join(", "));
        let Some(word) = self.scalar(node) else {
            return self.expected(node, key, &wanted());
        };
        let index = words
            .iter()
            .position(|known| known.eq_ignore_ascii_case(word));
        if index.is_none() {
            let help = || format!("give {}", wanted());
            self.mistakes
                .unknown(node.span, key, word, words.iter().copied(), help);
        }
        index
    }

    /// Decodes pairs of hexadecimal digits or a list of bytes, and reports any other value.
    pub fn bytes(&mut self, node: &Node, key: &str) -> Option<Vec<u8>> {
        let bytes = match &node.value {
            Value::List(items) => {
                let byte = |item: &Node| u8::try_from(self.integer(item)?).ok();
                items.iter().map(|item| byte(item).ok_or(item)).collect()
            }
            _ => self.scalar(node).and_then(parse_hex).ok_or(node),
        };
        let wanted = "pairs of hexadecimal digits (`01 ff`) or a list of bytes (`[1, 0xff]`)";
        bytes.map_or_else(|wrong| self.expected(wrong, key, wanted), Some)
    }
}

/// An integer from `MIN` to `MAX`, inclusive.
#[derive(Clone, Copy)]
pub struct Number<const MIN: u64, const MAX: u64>(pub u64);

schema!(const MIN, const MAX; Number<MIN, MAX>, {"type": "integer", "minimum": MIN, "maximum": MAX});

impl<const MIN: u64, const MAX: u64> Decode for Number<MIN, MAX> {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let value = decoder
            .integer(&node)
            .and_then(|value| u64::try_from(value).ok());
        match (value.filter(|value| (MIN..=MAX).contains(value)), MAX) {
            (Some(value), _) => Some(Self(value)),
            (None, _) if MIN == MAX => decoder.expected(&node, key, &MIN.to_string()),
            (None, u64::MAX) => decoder.expected(&node, key, "a decimal or 0x number of 64 bits"),
            (None, _) => decoder.expected(&node, key, &format!("a number from {MIN} to {MAX}")),
        }
    }
}

impl Decode for bool {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        decoder.flag(&node, key)
    }
}

/// Text that is not empty and has no NUL.
pub struct Name(pub Rc<str>);

schema!(; Name, {"type": ["string", "number", "boolean"], "minLength": 1});

impl Decode for Name {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match decoder.scalar(&node) {
            Some(text) if text.contains('\0') => decoder.expected(&node, key, "text without NUL"),
            Some(text) if !text.is_empty() => Some(Self(text.into())),
            _ => decoder.expected(&node, key, "a name"),
        }
    }
}

/// The bytes of a DWARF string, which need not be UTF-8.
#[derive(Clone)]
pub struct Text(pub Rc<[u8]>);

schema!(; Text, {"type": ["string", "number", "boolean", "object"]});

impl Text {
    /// Decodes text without NUL or `{bytes: ...}`, and reports any other value.
    pub fn read(node: &Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        match (&node.value, decoder.scalar(node)) {
            (_, Some(text)) if text.contains('\0') => {
                decoder.expected(node, key, "text without NUL")
            }
            (_, Some(text)) => Some(Self(text.as_bytes().into())),
            (Value::Mapping(entries), _)
                if entries.len() == 1 && decoder.scalar(&entries[0].0) == Some("bytes") =>
            {
                Some(Self(decoder.bytes(&entries[0].1, "bytes")?.into()))
            }
            _ => decoder.expected(node, key, "text, or `{bytes: ...}`"),
        }
    }
}

impl Decode for Text {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        Self::read(&node, key, decoder)
    }
}

/// Bytes, written as pairs of hexadecimal digits or as a list of numbers.
pub struct Bytes(pub Vec<u8>);

schema!(; Bytes, {"type": ["string", "number", "array"]});

impl Decode for Bytes {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        decoder.bytes(&node, key).map(Self)
    }
}

// A value whose meaning depends on others is kept as it was parsed.
schema!(; Node, {});

impl Decode for Node {
    fn decode(node: Node, _: &str, _: &mut Decoder<'_, '_>) -> Option<Self> {
        Some(node)
    }
}
