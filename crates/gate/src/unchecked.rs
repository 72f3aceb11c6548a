//! The input that a run was asked to check and did not. Exit code 0 promises that no DWARF was left
//! unread, unless `--allow-incomplete` is given.

use std::collections::HashSet;
use std::path::PathBuf;

use opdwarf_dwarf::container::DebugFileTrace;
use opdwarf_reader::{DebugFile, Error, ErrorKind, Input, OpenOptions};
use opdwarf_text::counted;

use crate::key::is_named_by_build_id;

/// Why a file was not checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The file cannot be read, or the user named it and it has no DWARF. This always fails the
    /// run.
    Failed,
    /// The file has DWARF, of which some or all was not read.
    Incomplete,
    /// The file was stripped, and nothing in it says whether it ever had DWARF.
    /// [`Unchecked::finish`] turns this into `Incomplete` or `WithoutDwarf`.
    Stripped,
    /// The file was found in a directory or an archive, and has no DWARF.
    WithoutDwarf,
    /// The file was found in a directory or an archive, and is in another format.
    NotElf,
}

struct Omission {
    file: String,
    message: String,
    cause: Cause,
}

/// Finds a run's files, and records those that could not be checked.
pub struct Unchecked {
    allows_incomplete: bool,
    /// The files of this run keep their DWARF in separate debug files, so a stripped one should have one.
    expects_debug_files: bool,
    /// Each path of the command line, with the names of the files that it stands for.
    paths: Vec<(String, Vec<String>)>,
    new_failures: Vec<String>,
    records: Vec<Omission>,
}

impl Unchecked {
    /// Starts a run. With `allows_incomplete`, DWARF that was not read does not keep it from
    /// passing.
    pub fn new(allows_incomplete: bool, open: &OpenOptions) -> Self {
        Self {
            allows_incomplete,
            expects_debug_files: open.debug_directories != OpenOptions::default().debug_directories,
            paths: Vec::new(),
            new_failures: Vec::new(),
            records: Vec::new(),
        }
    }

    /// Expands directories and archives into files. Debug, split and supplementary files are left
    /// out if they are read with another file.
    pub fn find(&mut self, paths: &[PathBuf], open: &OpenOptions) -> Vec<Input> {
        let mut inputs = Vec::new();
        for path in paths {
            let found = Input::find(path);
            let names: Vec<String> = found.iter().map(|input| input.name().to_owned()).collect();
            self.expects_debug_files |= names.iter().any(|name| is_named_by_build_id(name));
            self.paths.push((path.display().to_string(), names));
            inputs.extend(found);
        }
        if paths.len() > 1 {
            drop_repeated(&mut inputs);
        }
        Input::drop_companions(&mut inputs, open);
        inputs
    }

    /// Records a file that opened, which may show that the run's files have separate debug files.
    pub fn opened(&mut self, file: &DebugFile) {
        self.expects_debug_files |= file.dwarf_path().is_some();
    }

    /// Records a file that did not open.
    pub fn not_opened(&mut self, input: &Input, error: &Error) {
        let cause = match (error.kind(), error.debug_file_trace()) {
            (ErrorKind::UnfollowedLink, _) => Cause::Incomplete,
            (ErrorKind::NoDwarf, _) if input.is_named() && self.allows_incomplete => {
                Cause::Incomplete
            }
            _ if input.is_named() => Cause::Failed,
            (ErrorKind::NoDwarf, Some(DebugFileTrace::Certain)) => Cause::Incomplete,
            (ErrorKind::NoDwarf, Some(DebugFileTrace::Possible)) => Cause::Stripped,
            (ErrorKind::NoDwarf, None) => Cause::WithoutDwarf,
            (ErrorKind::NotElf, _) => Cause::NotElf,
            _ => Cause::Failed,
        };
        let message = format!("{}: {error}", input.name());
        if cause == Cause::Failed {
            self.new_failures.push(message.clone());
        }
        self.record(input.name(), message, cause);
    }

    /// The messages of the files that have failed the run since the last call, so that a long run
    /// can report them at once.
    pub fn take_new_failures(&mut self) -> Vec<String> {
        std::mem::take(&mut self.new_failures)
    }

    /// Records the parts of a file that could not be read.
    pub fn add_gaps(&mut self, file: &str, gaps: &[String]) {
        let Some((first, others)) = gaps.split_first() else {
            return;
        };
        let more = match others.len() {
            0 => String::new(),
            count => format!(" (and {})", counted(count, "more cause")),
        };
        self.add(file, format_args!("not read in full: {first}{more}"));
    }

    /// Records any other reason why a file or directory is not covered by the result.
    pub fn add(&mut self, file: &str, why: impl std::fmt::Display) {
        self.record(file, format!("{file}: {why}"), Cause::Incomplete);
    }

    fn record(&mut self, file: &str, message: String, cause: Cause) {
        let file = file.to_owned();
        self.records.push(Omission {
            file,
            message,
            cause,
        });
    }

    /// Ends the run. Only now is it known whether a stripped file should have had a debug file.
    pub fn finish(mut self) -> Omissions {
        for record in &mut self.records {
            if record.cause == Cause::Stripped && self.expects_debug_files {
                record.cause = Cause::Incomplete;
            } else if record.cause == Cause::Stripped {
                record.cause = Cause::WithoutDwarf;
            }
        }
        let is_skipped =
            |record: &&Omission| matches!(record.cause, Cause::WithoutDwarf | Cause::NotElf);
        let skipped = self.records.iter().filter(is_skipped);
        let skipped: HashSet<String> = skipped.map(|record| record.file.clone()).collect();
        for (path, files) in std::mem::take(&mut self.paths) {
            if files.is_empty() {
                self.add(&path, "holds no object or program");
            } else if files.iter().all(|file| skipped.contains(file)) {
                self.add(&path, "holds no file with DWARF");
            }
        }
        Omissions {
            allows_incomplete: self.allows_incomplete,
            records: self.records,
        }
    }
}

/// Leaves out a file that was found in a directory, if another path of the run has it too. Its
/// findings would count twice in a baseline, and its variables in the figures.
fn drop_repeated(inputs: &mut Vec<Input>) {
    let identity = |input: &Input| {
        let path = PathBuf::from(input.name());
        path.canonicalize().unwrap_or(path)
    };
    let named = inputs.iter().filter(|input| input.is_named());
    let mut seen: HashSet<PathBuf> = named.map(identity).collect();
    // What cannot be read, such as a link that is not followed, does not stand for its target.
    inputs.retain(|input| input.is_named() || input.size() == 0 || seen.insert(identity(input)));
}

/// The input that a finished run did not check.
pub struct Omissions {
    allows_incomplete: bool,
    records: Vec<Omission>,
}

impl Omissions {
    fn with_cause(&self, cause: Cause) -> impl Iterator<Item = &Omission> {
        let records = self.records.iter();
        records.filter(move |record| record.cause == cause)
    }

    /// How many files could not be read at all.
    pub fn failed(&self) -> usize {
        self.with_cause(Cause::Failed).count()
    }

    /// How many files or directories have DWARF that was not read.
    pub fn incomplete(&self) -> usize {
        self.with_cause(Cause::Incomplete).count()
    }

    /// Whether all the DWARF in the input was read.
    pub fn is_complete(&self) -> bool {
        self.failed() + self.incomplete() == 0
    }

    /// Whether the run may pass, provided that it found no error.
    pub fn is_accepted(&self) -> bool {
        self.failed() == 0 && (self.allows_incomplete || self.incomplete() == 0)
    }

    /// Each file's name and message, and whether it keeps the run from passing.
    pub fn each(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        self.records.iter().map(|record| {
            let fails = record.cause == Cause::Failed
                || (record.cause == Cause::Incomplete && !self.allows_incomplete);
            (&*record.file, &*record.message, fails)
        })
    }

    /// The message for each file that was left out for this cause.
    pub fn messages(&self, cause: Cause) -> impl Iterator<Item = &str> {
        self.with_cause(cause).map(|record| &*record.message)
    }
}
