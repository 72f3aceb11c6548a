//! Reads the lines of a log or a pipe, whatever terminal or editor they went through.

use std::borrow::Cow;
use std::io::{self, BufRead};
use std::sync::LazyLock;

use regex_lite::Regex;

/// The limit on a line's length, which is longer than any mangled name.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Calls `batch` with whole lines as soon as they arrive, so that the caller can flush its output
/// before the next wait. The input is UTF-8, or UTF-16 with a byte-order mark. Each line is passed
/// through [`plain`] and ends in LF, whatever line end it was saved with.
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
        if text.find('\n').unwrap_or(text.len()) > MAX_LINE_BYTES {
            return Err(io::Error::other("a line is longer than the limit of 1 MiB").into());
        }
        if is_last {
            return batch(&plain(&text));
        }
        if let Some(end) = text.rfind('\n') {
            batch(&plain(&text[..=end]))?;
            text.drain(..=end);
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
    /// The numbers of CRs and LFs in the run of line ends that the text so far ends in.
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
