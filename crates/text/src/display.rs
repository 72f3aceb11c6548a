//! Formats text for people.

use std::fmt::{self, Display, Write as _};

/// Displays with escapes for the characters that could move the cursor or reorder the line.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Escaper<'f, 'w>(&'f mut fmt::Formatter<'w>);

        impl fmt::Write for Escaper<'_, '_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                // Nearly all text is printable ASCII. With no early exit, this test is vectorised.
                let is_printable = |byte: u8| matches!(byte, b' '..=b'~');
                if text
                    .bytes()
                    .fold(true, |all, byte| all & is_printable(byte))
                {
                    return self.0.write_str(text);
                }
                let is_unsafe = |c: char| {
                    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
                };
                let mut written = 0;
                for (index, character) in text.match_indices(is_unsafe) {
                    write!(
                        self.0,
                        "{}{}",
                        &text[written..index],
                        character.escape_default()
                    )?;
                    written = index + character.len();
                }
                self.0.write_str(&text[written..])
            }
        }

        write!(Escaper(f), "{}", self.0)
    }
}

/// Cuts text that has more than `width` characters, and ends it with `...`.
pub fn clip(mut text: String, width: usize) -> String {
    if text.chars().nth(width).is_some() {
        text = text.chars().take(width.saturating_sub(3)).collect();
        text += "...";
    }
    text
}

/// A count and its noun, as in `1 file` and `2 files`.
pub fn counted(count: impl TryInto<u64>, noun: impl Display) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
