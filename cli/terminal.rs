//! What the three commands share: exit codes, and text that is safe on a terminal.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write as _};
use std::process::ExitCode;

/// A command's result so far. The worst one met is its exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// Errors found, or an address not covered.
    #[allow(dead_code, reason = "dwgen has no negative result")]
    Negative = 1,
    Failure = 2,
}

/// Runs a command whose only unhandled errors are those of its standard streams.
pub fn run(command: impl FnOnce(&mut Status) -> io::Result<()>) -> ExitCode {
    let mut status = Status::Success;
    match command(&mut status) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(format_args!("standard input or output failed: {error}"));
            status = Status::Failure;
        }
        // The reader has gone, as `head` does, so a message would be noise. But the work is not
        // finished, and what is left might have failed.
        Err(_) if status == Status::Success => status = Status::Failure,
        _ => {}
    }
    ExitCode::from(status as u8)
}

/// For the last write of a job whose work is done: a reader that has gone does not change its result.
pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Writes one line to standard error, after the command's name.
pub fn complain(message: impl Display) {
    let line = format!("{}: {}\n", env!("CARGO_BIN_NAME"), Escaped(message));
    // There is nowhere left to report that this failed.
    _ = io::stderr().write_all(line.as_bytes());
}

/// Displays with escapes for the characters that could move the cursor or reorder the line.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Escaper<'f, 'w>(&'f mut fmt::Formatter<'w>);

        impl fmt::Write for Escaper<'_, '_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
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

/// The width of a table's column, given the widths of its cells. A very long cell overflows its
/// column, so that one name from a file cannot pad every row, or exceed what the formatter allows.
#[allow(dead_code, reason = "dwgen prints no table")]
pub fn column_width(cell_widths: impl IntoIterator<Item = usize>) -> usize {
    const WIDEST: usize = 200;
    let fitting = cell_widths.into_iter().filter(|&width| width <= WIDEST);
    fitting.max().unwrap_or(0)
}
