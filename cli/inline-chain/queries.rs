//! Reads input a line at a time, and the queries in it: `ADDRESS [OP_INDEX]` or `ADDRESS view N`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// Longer than any mangled name.
const MAX_LINE_BYTES: usize = 1 << 20;

/// What is asked about an address.
#[derive(Clone, Copy)]
pub enum Wanted {
    Bundle,
    Op(u8),
    Views,
    View(usize),
}

pub struct Query<'t> {
    pub address: &'t str,
    pub wanted: Wanted,
}

impl<'t> Query<'t> {
    /// An address can hold spaces, so the op index is known by its digits.
    pub fn parse(line: &'t str, default: Wanted) -> Result<Self, String> {
        if let Some((rest, last)) = line.rsplit_once(char::is_whitespace)
            && let Some((address, "view")) = rest.trim_end().rsplit_once(char::is_whitespace)
        {
            let wanted = view(last)?;
            return Ok(Self { address, wanted });
        }
        let is_number = |word: &str| {
            word.trim_start_matches('-')
                .starts_with(|c: char| c.is_ascii_digit())
        };
        Ok(match line.rsplit_once(char::is_whitespace) {
            Some((address, last))
                if is_number(last)
                    && !last.ends_with(']')
                    && !address.trim_end().ends_with('+') =>
            {
                Self {
                    address,
                    wanted: Wanted::Op(op_index(last)?),
                }
            }
            _ => Self {
                address: line,
                wanted: default,
            },
        })
    }
}

pub fn op_index(text: &str) -> Result<u8, String> {
    let number = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u8::from_str_radix(digits, 16),
        _ => text.parse(),
    };
    number.map_err(|_| {
        format!(
            "the op index `{text}` is not a number from 0 to 254: a bundle has at most 255 slots"
        )
    })
}

pub fn view(text: &str) -> Result<Wanted, String> {
    match text {
        "all" => Ok(Wanted::Views),
        _ => (text.parse().map(Wanted::View))
            .map_err(|_| format!("the view `{text}` is neither a number from 0 nor `all`")),
    }
}

/// Opens a file of lines, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    Ok(match path == Path::new("-") {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(File::open(path)?)),
    })
}

/// What messages call that file.
pub fn name(path: &Path) -> String {
    match path == Path::new("-") {
        true => "standard input".to_owned(),
        false => path.display().to_string(),
    }
}

/// Passes on whole lines as soon as they arrive, so that the caller can flush before the next wait.
pub fn each_batch<E: From<io::Error>>(
    mut input: impl BufRead,
    mut batch: impl FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let mut text = String::new();
    loop {
        let bytes = input.fill_buf()?;
        let is_last = bytes.is_empty();
        text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let (_, read, _) = decoder.decode_to_string(bytes, &mut text, is_last);
        input.consume(read);
        if is_last {
            return batch(&text);
        }
        if let Some(end) = text.rfind('\n') {
            batch(&text[..=end])?;
            text.drain(..=end);
        } else if text.len() > MAX_LINE_BYTES {
            return Err(io::Error::other("a line is longer than the limit of 1 MiB").into());
        }
    }
}
