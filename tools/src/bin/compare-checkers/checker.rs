//! Runs one checker on one file, and reads its verdict from its own output and exit status.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;
const CANNOT_RUN: std::ops::RangeInclusive<i32> = 125..=127;
/// What a Rust program exits with after a panic.
const PANICKED: i32 = 101;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Dwlint,
    Llvm,
    Libdwarf,
}

pub struct Checker {
    pub tool: Tool,
    pub program: PathBuf,
    pub timeout_seconds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Error,
    TimedOut,
    Crashed,
}

pub struct Outcome {
    pub verdict: Verdict,
    /// How often it said each thing, errors and warnings alike, with the numbers left out.
    remarks: HashMap<String, usize>,
}

impl Outcome {
    /// A run that did not finish counts by what it said until then.
    pub fn says_more_than(&self, twin: &Self) -> bool {
        let is_new = |(remark, count): (&String, &usize)| Some(count) > twin.remarks.get(remark);
        self.remarks.iter().any(is_new)
            || (self.verdict, twin.verdict) == (Verdict::Error, Verdict::Passed)
    }
}

impl Tool {
    pub fn title(self) -> &'static str {
        match self {
            Self::Dwlint => "dwlint",
            Self::Llvm => "llvm-dwarfdump --verify",
            Self::Libdwarf => "dwarfdump -ka",
        }
    }

    /// What it means that this tool reports an error.
    pub fn error(self) -> &'static str {
        match self {
            Self::Dwlint | Self::Llvm => "it exits with a status other than 0",
            Self::Libdwarf => {
                "it prints `DWARF CHECK:` or `dwarfdump ERROR`, or exits with a status other than 0. \
                 A failed check does not change its status"
            }
        }
    }

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Dwlint => &["--format", "json"],
            Self::Llvm => &["--verify"],
            Self::Libdwarf => &["-ka"],
        }
    }

    /// Whether a line is a complaint, and not progress, a dump or statistics.
    fn is_remark(self, line: &str) -> bool {
        let markers: &[&str] = match self {
            Self::Dwlint => &["\"rule\":"],
            Self::Llvm => &["error:", "warning:"],
            Self::Libdwarf => &["DWARF CHECK:", "ERROR", "WARNING", "Warning", "DW_DLE_"],
        };
        markers.iter().any(|marker| line.contains(marker))
    }

    fn is_error(self, line: &str) -> bool {
        self == Self::Libdwarf
            && (line.contains("DWARF CHECK:") || line.contains("dwarfdump ERROR"))
    }
}

impl Checker {
    fn command(&self) -> Command {
        let mut command = Command::new("timeout");
        // No checker may ask a server for debug files, or translate its output.
        command
            .arg(self.timeout_seconds.to_string())
            .arg(&self.program)
            .env("DEBUGINFOD_URLS", "")
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        command
    }

    /// The first line with a digit that it prints about itself.
    pub fn version(&self) -> io::Result<String> {
        let flag = if self.tool == Tool::Libdwarf {
            "-V"
        } else {
            "--version"
        };
        let output = self.command().arg(flag).output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let line = text
            .lines()
            .find(|line| line.contains(|c: char| c.is_ascii_digit()));
        let words = line.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        words.ok_or_else(|| self.cannot_run())
    }

    fn cannot_run(&self) -> io::Error {
        io::Error::other(format!("cannot run {}", self.program.display()))
    }

    /// Only dwlint gets `dwlint_arguments`. The output is not kept, since it can be gigabytes.
    pub fn check(&self, file: &Path, dwlint_arguments: &[PathBuf]) -> io::Result<Outcome> {
        let (mut command, mut stderr) = (self.command(), tempfile::tempfile()?);
        if self.tool == Tool::Dwlint {
            command.args(dwlint_arguments);
        }
        command.args(self.tool.arguments()).arg(file);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let (mut remarks, mut has_error) = (HashMap::new(), false);
        let path = file.to_string_lossy();
        let mut read = |stream: &mut dyn Read| {
            BufReader::new(stream).split(b'\n').try_for_each(|line| {
                let line = line?;
                let line = String::from_utf8_lossy(&line);
                if self.tool.is_remark(&line) {
                    has_error |= self.tool.is_error(&line);
                    *remarks
                        .entry(without_numbers(&line.replace(&*path, "")))
                        .or_default() += 1;
                }
                io::Result::Ok(())
            })
        };
        read(&mut child.stdout.take().expect("it is piped"))?;
        let status = child.wait()?;
        stderr.rewind()?;
        read(&mut stderr)?;
        let verdict = match status.code() {
            Some(TIMED_OUT) => Verdict::TimedOut,
            Some(code) if CANNOT_RUN.contains(&code) => return Err(self.cannot_run()),
            None | Some(PANICKED | 128..) => Verdict::Crashed,
            Some(0) if !has_error => Verdict::Passed,
            Some(_) => Verdict::Error,
        };
        Ok(Outcome { verdict, remarks })
    }
}

/// A repair moves offsets, which must not make the same complaint look new.
fn without_numbers(line: &str) -> String {
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
    words.collect::<Vec<_>>().join(" ")
}
