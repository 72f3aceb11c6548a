//! Exit codes, and messages on standard error.

use std::fmt::Display;
use std::io::{self, Write as _};
use std::process::ExitCode;
use std::sync::OnceLock;

use opdwarf_text::Escaped;

/// The name of the running command, which starts each message.
static COMMAND_NAME: OnceLock<&str> = OnceLock::new();

/// A command's result so far. The worst one met is its exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The job was done, and found nothing wrong.
    Success = 0,
    /// Errors found, or an address not covered.
    Negative = 1,
    /// The job could not be done, or not in full.
    Failure = 2,
}

impl Status {
    /// Prints an error, and makes the exit code 2.
    pub fn fail(&mut self, message: impl Display) {
        complain(message);
        *self = Self::Failure;
    }

    /// Records a result, unless a worse one is already recorded.
    pub fn raise(&mut self, status: Self) {
        *self = status.max(*self);
    }
}

/// Runs a command, and turns its status into the exit code. The only errors that the command
/// returns are those of its standard streams.
pub fn run(name: &'static str, command: impl FnOnce(&mut Status) -> io::Result<()>) -> ExitCode {
    COMMAND_NAME.get_or_init(|| name);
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

/// Treats a closed pipe as success. Use it for the last write of a job whose result is already
/// known.
pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Writes one line to standard error, after the command's name.
pub fn complain(message: impl Display) {
    let name = COMMAND_NAME.get().unwrap_or(&env!("CARGO_PKG_NAME"));
    let line = format!("{name}: {}\n", Escaped(message));
    // There is nowhere left to report that this failed.
    _ = io::stderr().write_all(line.as_bytes());
}

/// The width of a table's column, given the widths of its cells. A very long cell overflows its
/// column, so that one name from a file cannot pad every row, or exceed what the formatter allows.
pub fn column_width(cell_widths: impl IntoIterator<Item = usize>) -> usize {
    const WIDEST: usize = 200;
    let fitting = cell_widths.into_iter().filter(|&width| width <= WIDEST);
    fitting.max().unwrap_or(0)
}
