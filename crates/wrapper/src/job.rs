//! The commands that clang's driver runs, as it prints them for `-###` or logs them.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// One command: a compilation (`-cc1`), an assembly or a link.
#[derive(Debug, PartialEq)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Job {
    pub fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|argument| argument == option)
    }

    /// The word after the last use of an option.
    pub fn value(&self, option: &str) -> Option<&OsStr> {
        let pair = self.arguments.windows(2).rfind(|pair| pair[0] == option)?;
        Some(&pair[1])
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.value("-o")
    }

    /// Where a file that the job names is.
    pub fn path(&self, name: &OsStr) -> PathBuf {
        let directory = self.value("-working-directory").unwrap_or_default();
        Path::new(directory).join(name)
    }

    pub fn is_compilation(&self) -> bool {
        self.arguments.first().is_some_and(|first| first == "-cc1")
    }

    /// A compilation's source or IR, which the driver puts last.
    pub fn input(&self) -> Option<&OsStr> {
        let last = self.arguments.last().filter(|_| self.is_compilation());
        last.map(OsString::as_os_str)
    }

    /// Whether the job takes what an earlier one wrote.
    pub fn reads(&self, earlier: &Self) -> bool {
        let output = earlier
            .output()
            .filter(|&output| output != "-" && Some(output) != self.output());
        output.is_some_and(|output| self.arguments.iter().any(|argument| argument == output))
    }

    /// Whether the job makes code with debug information for a machine that has packets.
    pub fn generates_packets(&self) -> bool {
        let triple = self.value("-triple").and_then(OsStr::to_str);
        let asks_for_dwarf = |argument: &OsString| starts_with(argument, "-debug-info-kind=");
        self.is_compilation()
            && triple.is_some_and(opdwarf_importer::is_supported_triple)
            && (self.has("-emit-obj") || self.has("-S"))
            // IR brings its own debug information, with or without -g.
            && (self.arguments.iter().any(asks_for_dwarf) || self.value("-x") == Some("ir".as_ref()))
    }

    /// Whether the job's output can be an object or a linked image.
    pub fn writes_code(&self) -> bool {
        !self.is_compilation() || self.has("-emit-obj")
    }
}

pub fn starts_with(argument: &OsStr, prefix: &str) -> bool {
    argument.as_encoded_bytes().starts_with(prefix.as_bytes())
}

/// Each job is a line of words that are each a space and a quoted string, in which a backslash
/// escapes the next byte. Other lines are skipped.
pub fn parse(mut text: &[u8]) -> Vec<Job> {
    let mut jobs = Vec::new();
    while !text.is_empty() {
        text = text
            .strip_prefix(b"[Logging clang options]")
            .unwrap_or(text);
        let mut words = Vec::new();
        while let Some((word, rest)) = text.strip_prefix(b" \"").and_then(unquote) {
            words.push(word);
            text = rest;
        }
        let mut words = words.into_iter();
        jobs.extend(words.next().map(|program| Job {
            program: program.into(),
            arguments: words.collect(),
        }));
        let end = text.iter().position(|&byte| byte == b'\n');
        text = end.map_or(&[], |end| &text[end + 1..]);
    }
    jobs
}

/// The word up to its closing quote, and the text after that.
fn unquote(mut text: &[u8]) -> Option<(OsString, &[u8])> {
    let mut word = Vec::new();
    loop {
        text = match text {
            [] => return None,
            [b'"', rest @ ..] => return Some((os_string(word), rest)),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
        };
    }
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_keep_quotes_newlines_and_dollars() {
        let text = b"clang version 22\n (in-process)\n \"cc\" \"-cc1\" \"-DA=\\\"\\$\\\\\n\" \"\"\r\n \"ld\" \"-o\" \"a b\"\n";
        let jobs = parse(text);
        assert_eq!(jobs.len(), 2);
        assert_eq!(jobs[0].arguments, ["-cc1", "-DA=\"$\\\n", ""]);
        assert_eq!(jobs[1].output().unwrap(), "a b");
    }
}
