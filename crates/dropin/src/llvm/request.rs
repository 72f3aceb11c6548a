//! Reads one line of `llvm-symbolizer`'s input: `[CODE|DATA|FRAME] [FILE] ADDRESS`.

use crate::numbers::{parse_hex, parse_integer, split_op_index};

/// What is asked about an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Command {
    /// The chain of inlined calls.
    Code,
    /// The variable that holds the address.
    Data,
    /// The local variables of the function.
    Frame,
}

/// The place that is asked about.
#[derive(Clone, Copy)]
pub(super) enum Place<'t> {
    Address(u64),
    Symbol {
        name: &'t str,
        offset: u64,
    },
    /// The line could not be read.
    Missing,
}

pub(super) struct Request<'t> {
    pub command: Command,
    pub module: &'t str,
    pub place: Place<'t>,
    pub op_index: u8,
}

impl<'t> Request<'t> {
    /// The request of a line that says nothing.
    pub fn empty(op_index: u8) -> Self {
        Self {
            command: Command::Code,
            module: "",
            place: Place::Missing,
            op_index,
        }
    }

    /// Fills in the request as far as the line can be read. `file` is the one that `--obj` names.
    pub fn read(
        &mut self,
        line: &'t str,
        file: Option<&'t str>,
        is_hex: bool,
    ) -> Result<(), &'static str> {
        let mut rest = line;
        for (word, command) in [
            ("CODE ", Command::Code),
            ("DATA ", Command::Data),
            ("FRAME ", Command::Frame),
        ] {
            if let Some(after) = line.strip_prefix(word) {
                (self.command, rest) = (command, after);
            }
        }
        rest = rest.trim_start();
        if rest.starts_with("BUILDID:") {
            return Err("BUILDID: is not supported; name the file");
        }
        (self.module, rest) = match (file, rest.strip_prefix("FILE:")) {
            (Some(_), Some(_)) => return Err("input file has already been specified"),
            (Some(file), None) => (file, rest),
            (None, after) => {
                split_file(after.unwrap_or(rest)).ok_or("no input filename has been specified")?
            }
        };
        let word = rest
            .split_whitespace()
            .next()
            .ok_or("no module offset has been specified")?;
        let (word, op_index) = split_op_index(word, self.op_index);
        self.op_index = op_index;
        let number = if is_hex {
            parse_hex(word)
        } else {
            parse_integer(word)
        };
        self.place = match number {
            Some(address) => Place::Address(address),
            None if word.starts_with(|first: char| first.is_ascii_digit()) => {
                return Err("expected a number as module offset");
            }
            None => {
                let split = word.rsplit_once('+');
                let split = split.and_then(|(name, offset)| Some((name, parse_integer(offset)?)));
                let (name, offset) = split.unwrap_or((word, 0));
                Place::Symbol { name, offset }
            }
        };
        Ok(())
    }
}

/// Splits off a file's name, which is in quotes if it has a space.
fn split_file(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    match text.chars().next()? {
        quote @ ('"' | '\'') => text[1..].split_once(quote),
        _ => text.split_once(char::is_whitespace).or(Some((text, ""))),
    }
}
