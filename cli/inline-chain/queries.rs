//! Reads input a line at a time, and the queries in it: `ADDRESS [OP_INDEX]` or `ADDRESS view N`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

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
/// Each line ends in LF, whatever it was saved with, and is [`plain`].
pub fn each_batch<E: From<io::Error>>(
    mut input: impl BufRead,
    mut batch: impl FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let mut line_ends = LineEnds::default();
    let (mut decoded, mut text) = (String::new(), String::new());
    loop {
        let bytes = input.fill_buf()?;
        let is_last = bytes.is_empty();
        decoded.clear();
        decoded.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let (_, read, _) = decoder.decode_to_string(bytes, &mut decoded, is_last);
        input.consume(read);
        line_ends.convert(&decoded, &mut text);
        if is_last {
            return batch(&plain(&text));
        }
        if let Some(end) = text.rfind('\n') {
            batch(&plain(&text[..=end]))?;
            text.drain(..=end);
        } else if text.len() > MAX_LINE_BYTES {
            return Err(io::Error::other("a line is longer than the limit of 1 MiB").into());
        }
    }
}

/// The text without a terminal's control sequences, such as colours, without the byte-order marks
/// that joined files keep, and with spaces for the no-break spaces of web pages.
pub fn plain(text: &str) -> Cow<'_, str> {
    /// ECMA-48, §5.4.
    static CONTROL_SEQUENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-?]*[@-~]").expect("the pattern is valid"));
    if text.is_ascii() && !text.contains('\x1b') {
        return Cow::Borrowed(text);
    }
    let text = text.replace('\u{feff}', "").replace('\u{a0}', " ");
    if !text.contains('\x1b') {
        return Cow::Owned(text);
    }
    Cow::Owned(CONTROL_SEQUENCE.replace_all(&text, "").into_owned())
}

/// Turns line ends into LF. Serial consoles give CR LF, CR CR LF and LF CR, so a run of these two
/// characters ends as many lines as it has LFs. A run with no LF ends a line for each CR.
#[derive(Default)]
struct LineEnds {
    /// The CRs and LFs of the run that the text so far ends in.
    returns: usize,
    feeds: usize,
}

impl LineEnds {
    fn convert(&mut self, text: &str, converted: &mut String) {
        // Most input needs no change, and is copied whole.
        if self.returns == 0 && !text.contains('\r') {
            converted.push_str(text);
            if !text.is_empty() {
                self.feeds = usize::from(text.ends_with('\n'));
            }
            return;
        }
        for character in text.chars() {
            // The run's first character ends a line at once, since its sender may wait for an answer.
            let is_first = self.returns + self.feeds == 0;
            match character {
                '\r' => {
                    converted.extend(is_first.then_some('\n'));
                    self.returns += 1;
                }
                '\n' => {
                    converted.extend((is_first || self.feeds > 0).then_some('\n'));
                    self.feeds += 1;
                }
                _ => {
                    if self.feeds == 0 {
                        converted.extend((1..self.returns).map(|_| '\n'));
                    }
                    *self = Self::default();
                    converted.push(character);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, BufReader};

    #[test]
    fn line_ends_read_the_same_wherever_the_input_is_split() {
        let clean = "a\nb\n\nc\n";
        for end in ["\n", "\r", "\r\n", "\r\r\n", "\n\r"] {
            let saved = clean.replace('\n', end).replace('b', "\x1b[01;31mb\x1b[K");
            for capacity in 1..=saved.len() {
                let mut read = String::new();
                let input = BufReader::with_capacity(capacity, saved.as_bytes());
                super::each_batch::<io::Error>(input, |lines| {
                    read += lines;
                    Ok(())
                })
                .unwrap();
                assert_eq!(read, clean, "{end:?} in parts of {capacity}");
            }
        }
    }
}
