//! Rust names. rustc-demangle prints them; this module keeps that within the limits of `budget`.

mod walk;

use std::fmt::{self, Write};

use crate::budget::max_steps;

pub fn demangle(mangled: &str) -> Option<String> {
    let is_printable = match mangled.strip_prefix("_R") {
        Some(symbol) => walk::is_within_budget(symbol),
        None => is_legacy(mangled),
    };
    if !is_printable {
        return None;
    }
    let name = rustc_demangle::try_demangle(mangled).ok()?;
    let mut output = BoundedOutput {
        text: String::with_capacity(mangled.len()),
        limit: max_steps(mangled.len()),
    };
    // `{:#}` drops the hashes, which change with each build.
    write!(output, "{name:#}").ok()?;
    // rustc-demangle reports some faults only as text in the name.
    let is_damaged = [
        "{invalid syntax}",
        "{recursion limit reached}",
        "{size limit reached}",
    ]
    .iter()
    .any(|message| output.text.contains(message));
    (!is_damaged).then_some(output.text)
}

/// A legacy name is a C++ `<nested-name>` whose last part is a hash: `h` and 16 hexadecimal digits.
/// A name without the hash is that of a C++ variable.
fn is_legacy(mangled: &str) -> bool {
    mangled.starts_with("_ZN")
        && mangled.as_bytes().windows(20).any(|part| {
            matches!(part, [b'1', b'7', b'h', hash @ .., b'E'] if hash.iter().all(u8::is_ascii_hexdigit))
        })
}

/// An output string that refuses to grow past `limit` bytes.
struct BoundedOutput {
    text: String,
    limit: usize,
}

impl Write for BoundedOutput {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > self.limit {
            return Err(fmt::Error);
        }
        self.text.push_str(text);
        Ok(())
    }
}
