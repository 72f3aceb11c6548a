//! Writes JSON in printable ASCII.

use std::io::{self, Write};

use serde::Serialize;

/// Writes a value on one line, in printable ASCII, which is safe on a terminal too.
pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Ascii))?)
}

/// Writes a value as [`write_json`] does, and ends the line.
pub fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_json(out, value)?;
    writeln!(out)
}

/// Writes each character above `~` as UTF-16 escapes (RFC 8259 §7).
struct Ascii;

impl serde_json::ser::Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut rest = text;
        while let Some(index) = rest.bytes().position(|byte| byte > b'~') {
            out.write_all(&rest.as_bytes()[..index])?;
            let mut characters = rest[index..].chars();
            for unit in characters
                .next()
                .unwrap_or_default()
                .encode_utf16(&mut [0; 2])
            {
                write!(out, "\\u{unit:04x}")?;
            }
            rest = characters.as_str();
        }
        out.write_all(rest.as_bytes())
    }
}
