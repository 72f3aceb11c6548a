//! Writes YAML. A serializer would not mix flow and block style, nor add comments.

use std::fmt::Write;

/// A mapping goes on one line if that is no longer than this.
const WIDTH: usize = 120;

/// A value to write.
#[derive(Clone, PartialEq, Eq)]
pub enum Yaml {
    /// A scalar's text, with any quotes that it needs.
    Scalar(String),
    /// A sequence.
    List(Vec<Yaml>),
    /// A nested mapping.
    Mapping(Mapping),
    /// A scalar and the comment after it. A list with such an item is written in block style.
    Commented(String, String),
}

/// Keys and values, in the order in which they are written.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Mapping(pub Vec<(String, Yaml)>);

impl Mapping {
    /// Appends a key and its value.
    pub fn put(&mut self, key: &str, value: impl Into<Yaml>) {
        self.0.push((key.to_owned(), value.into()));
    }

    /// Appends a key and its value if `is_needed` is true.
    pub fn put_if(&mut self, is_needed: bool, key: &str, value: impl Into<Yaml>) {
        if is_needed {
            self.put(key, value);
        }
    }

    /// Returns the mapping with a key and its value appended.
    pub fn with(mut self, key: &str, value: impl Into<Yaml>) -> Self {
        self.put(key, value);
        self
    }

    /// Appends a key and its value, unless the value is an empty list or mapping.
    pub fn put_some(&mut self, key: &str, value: impl Into<Yaml>) {
        let value = value.into();
        let is_empty = matches!(&value, Yaml::List(items) if items.is_empty())
            || matches!(&value, Yaml::Mapping(inner) if inner.0.is_empty());
        self.put_if(!is_empty, key, value);
    }
}

impl From<Mapping> for Yaml {
    fn from(mapping: Mapping) -> Self {
        Self::Mapping(mapping)
    }
}

impl<T: Into<Yaml>> From<Vec<T>> for Yaml {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

macro_rules! displayed {
    ($($type:ty),*) => {$(
        impl From<$type> for Yaml {
            fn from(value: $type) -> Self {
                Self::Scalar(value.to_string())
            }
        }
    )*};
}
displayed!(bool, u8, u16, u64, usize, i128);

/// The text is quoted if YAML would read it as something other than a string.
impl From<&str> for Yaml {
    fn from(text: &str) -> Self {
        Self::Scalar(quoted(text))
    }
}

impl From<String> for Yaml {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// A scalar for a number or for a sum such as `label+4`. A plain number gets no quotes.
pub fn number(text: String) -> Yaml {
    if crate::parse_integer(&text).is_some() {
        Yaml::Scalar(text)
    } else {
        text.into()
    }
}

/// Formats a number in hexadecimal, or in decimal if it is below 10.
pub fn hex(value: impl Into<i128>) -> String {
    match value.into() {
        small @ ..10 => small.to_string(),
        large => format!("{large:#x}"),
    }
}

/// Formats bytes as pairs of hexadecimal digits, such as `01 ff`.
pub fn hex_bytes(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The value for a DWARF string: text if it is UTF-8, and otherwise `{bytes: ...}`.
pub fn text(bytes: &[u8]) -> Yaml {
    str::from_utf8(bytes).map_or_else(
        |_| Mapping::default().with("bytes", hex_bytes(bytes)).into(),
        Yaml::from,
    )
}

/// Adds quotes and escapes to text, unless YAML reads it unchanged without them.
pub fn quoted(text: &str) -> String {
    const NOT_TEXT: [&str; 11] = [
        "null", "true", "false", "yes", "no", "on", "off", "y", "n", ".inf", ".nan",
    ];
    let starts_as_number = text
        .trim_start_matches('.')
        .starts_with(|c: char| c.is_ascii_digit());
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || "_./".contains(c))
        && !starts_as_number
        && !text.starts_with("...")
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_./+-()<>=*$: ".contains(c))
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.to_owned();
    }
    let mut out = String::from('"');
    for c in text.chars() {
        // Writing to a string cannot fail.
        _ = match c {
            '"' | '\\' => write!(out, "\\{c}"),
            '\n' | '\r' | '\t' => write!(out, "{}", c.escape_default()),
            ' '..='~' => write!(out, "{c}"),
            _ if c.is_alphanumeric() => write!(out, "{c}"),
            ..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
            _ => write!(out, "\\U{:08x}", u32::from(c)),
        };
    }
    out + "\""
}

impl Yaml {
    /// A list item with a comment at the end of its line.
    pub fn commented(text: &str, comment: String) -> Self {
        Self::Commented(quoted(text), comment)
    }

    /// Writes the value in flow style. Returns false, leaving partial output, if `out` would grow past `limit`.
    fn write_flow(&self, out: &mut String, limit: usize) -> bool {
        let separate =
            |out: &mut String, index: usize| out.push_str(if index > 0 { ", " } else { "" });
        let fits = match self {
            Self::Commented(..) => false,
            Self::Scalar(text) => {
                out.push_str(text);
                true
            }
            Self::List(items) => {
                out.push('[');
                let fits = items.iter().enumerate().all(|(index, item)| {
                    separate(out, index);
                    item.write_flow(out, limit)
                });
                out.push(']');
                fits
            }
            Self::Mapping(mapping) => {
                out.push('{');
                let fits = mapping.0.iter().enumerate().all(|(index, (key, value))| {
                    separate(out, index);
                    out.extend([key, ": "]);
                    value.write_flow(out, limit)
                });
                out.push('}');
                fits
            }
        };
        fits && out.len() <= limit
    }

    /// Writes the value and ends the line, if the value needs at most `room` bytes. Returns whether it did.
    fn write_inline(&self, out: &mut String, room: usize) -> bool {
        let start = out.len();
        out.push(' ');
        let fits = match self {
            Self::Commented(text, comment) => {
                write!(out, "{text:<24}  # {}", comment.escape_debug()).is_ok()
            }
            _ => self.write_flow(out, start + room) || matches!(self, Self::Scalar(_)),
        };
        if fits {
            out.push('\n')
        } else {
            out.truncate(start)
        }
        fits
    }

    /// Writes the value as an item of a list whose dashes are at `indent`.
    pub fn write_item(&self, out: &mut String, indent: usize) {
        out.extend([&" ".repeat(indent), "-"]);
        match self {
            _ if self.write_inline(out, WIDTH) => {}
            Self::Mapping(mapping) => mapping.write_after_dash(out, indent),
            _ => self.write_block(out, indent + 2),
        }
    }

    fn write_block(&self, out: &mut String, indent: usize) {
        out.push('\n');
        match self {
            Self::List(items) => items.iter().for_each(|item| item.write_item(out, indent)),
            Self::Mapping(mapping) => mapping.write(out, indent),
            Self::Scalar(_) | Self::Commented(..) => {}
        }
    }
}

impl Mapping {
    /// Writes the mapping in block style, with its keys at `indent`.
    pub fn write(&self, out: &mut String, indent: usize) {
        for (key, value) in &self.0 {
            out.extend([&" ".repeat(indent), key, ":"]);
            if !value.write_inline(out, WIDTH - 20) {
                value.write_block(out, indent + 2);
            }
        }
    }

    /// Writes the mapping in flow style, with no closing brace. Lines after the first start at `indent`.
    pub fn write_wrapped(&self, out: &mut String, indent: usize) {
        let flow = |value: &Yaml| {
            let mut text = String::new();
            value.write_flow(&mut text, usize::MAX);
            text
        };
        out.push('{');
        let mut column = indent;
        for (index, (key, value)) in self.0.iter().enumerate() {
            // A long list starts a line, and breaks between its items.
            let mut words: Vec<String> = match value {
                Yaml::List(items) if items.len() > 1 => items.iter().map(flow).collect(),
                _ => vec![flow(value)],
            };
            let (open, close) = if words.len() > 1 {
                ("[", "]")
            } else {
                ("", "")
            };
            words[0] = format!("{key}: {open}{}", words[0]);
            words
                .last_mut()
                .into_iter()
                .for_each(|last| last.push_str(close));
            for (position, word) in words.iter().enumerate() {
                let ahead = if position == 0 {
                    &words[..]
                } else {
                    std::slice::from_ref(word)
                };
                if index + position > 0
                    && column + ahead.iter().map(|word| word.len() + 2).sum::<usize>() > WIDTH
                {
                    column = indent + if position > 0 { 2 } else { 0 };
                    out.extend([",\n", &" ".repeat(column)]);
                } else if index + position > 0 {
                    out.push_str(", ");
                }
                out.push_str(word);
                column += word.len() + 2;
            }
        }
    }

    /// Writes the mapping in block style as an item of a list, so that the caller can add keys.
    pub fn write_open_item(&self, out: &mut String, indent: usize) {
        out.extend([&" ".repeat(indent), "-"]);
        self.write_after_dash(out, indent);
    }

    fn write_after_dash(&self, out: &mut String, indent: usize) {
        let start = out.len();
        self.write(out, indent + 2);
        out.replace_range(start..start + indent + 1, "");
    }
}

/// Formats a comment line. Line breaks in the text are escaped, so they cannot end the comment.
pub fn comment(text: &str) -> String {
    let mut line = String::from("# ");
    for c in text.chars() {
        match c {
            ' '..='~' => line.push(c),
            _ => line.extend(c.escape_debug()),
        }
    }
    line + "\n"
}
