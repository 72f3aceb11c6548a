//! What a run was asked to check and did not. Exit code 0 promises that there is nothing of the
//! kind, unless `--allow-incomplete` is given.

use std::collections::HashSet;
use std::path::PathBuf;

use opdwarf_reader::internal::DebugFileTrace;
use opdwarf_reader::{DebugFile, Error, ErrorKind, Input, OpenOptions};

use crate::fail;
use crate::key::is_named_by_build_id;
use crate::style::counted;
use crate::terminal::{Status, complain};

/// How many skipped files of each kind are named. The rest are counted.
const MAX_SKIPPED: usize = 3;
/// Likewise for the files that make the run incomplete.
const MAX_INCOMPLETE: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// It cannot be read, or it was named and has no DWARF. No flag accepts this.
    Failed,
    /// It has DWARF that was not read, or not all of it.
    Incomplete,
    /// It was stripped, and nothing in it says whether it ever had DWARF.
    Stripped,
    WithoutDwarf,
    NotElf,
}

struct Record {
    file: String,
    message: String,
    cause: Cause,
}

pub struct Unchecked {
    allows_incomplete: bool,
    /// The files of this run keep their DWARF in separate debug files, so a stripped one should have one.
    expects_debug_files: bool,
    /// Each path of the command line, with the names of the files that it stands for.
    paths: Vec<(String, Vec<String>)>,
    records: Vec<Record>,
}

impl Unchecked {
    pub fn new(allows_incomplete: bool, open: &OpenOptions) -> Self {
        Self {
            allows_incomplete,
            expects_debug_files: open.debug_directories != OpenOptions::default().debug_directories,
            paths: Vec::new(),
            records: Vec::new(),
        }
    }

    /// The files that the paths stand for, without those that are read along with others.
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

    /// Takes note of a file that opened.
    pub fn opened(&mut self, file: &DebugFile) {
        self.expects_debug_files |= file.dwarf_path().is_some();
    }

    /// Records a file that did not open. One that fails the run is reported at once.
    pub fn not_opened(&mut self, input: &Input, error: &Error, status: &mut Status) {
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
            fail(status, &message);
        }
        self.record(input.name(), message, cause);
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
        self.records.push(Record {
            file,
            message,
            cause,
        });
    }

    /// Judges what can be judged only once every file has been met.
    pub fn finish(mut self) -> Omissions {
        for record in &mut self.records {
            if record.cause == Cause::Stripped && self.expects_debug_files {
                record.cause = Cause::Incomplete;
            } else if record.cause == Cause::Stripped {
                record.cause = Cause::WithoutDwarf;
            }
        }
        let is_skipped =
            |record: &&Record| matches!(record.cause, Cause::WithoutDwarf | Cause::NotElf);
        let skipped = self.records.iter().filter(is_skipped);
        let skipped: HashSet<String> = skipped.map(|record| record.file.clone()).collect();
        for (path, files) in std::mem::take(&mut self.paths) {
            if files.is_empty() {
                self.add(&path, "holds no ELF file");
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

/// All that a finished run left out.
pub struct Omissions {
    allows_incomplete: bool,
    records: Vec<Record>,
}

impl Omissions {
    fn with_cause(&self, cause: Cause) -> impl Iterator<Item = &Record> {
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

    pub fn is_complete(&self) -> bool {
        self.failed() + self.incomplete() == 0
    }

    /// Whether the run may pass, if it finds nothing.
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

    /// Says what was left out, and keeps an incomplete run from passing. A run that has found an
    /// error keeps exit code 1, since that answer holds whatever the rest contains.
    pub fn report(&self, status: &mut Status) {
        self.list(
            Cause::WithoutDwarf,
            MAX_SKIPPED,
            "skipped ",
            "without DWARF",
        );
        self.list(
            Cause::NotElf,
            MAX_SKIPPED,
            "skipped ",
            "in another format than ELF",
        );
        self.list(Cause::Incomplete, MAX_INCOMPLETE, "incomplete: ", "files");
        if !self.is_accepted() && *status == Status::Success {
            let advice = "this does not pass, since part of the input was left out; \
                --allow-incomplete accepts that";
            fail(status, advice);
        }
    }

    fn list(&self, cause: Cause, limit: usize, lead: &str, kind: &str) {
        let mut records = self.with_cause(cause);
        for record in records.by_ref().take(limit) {
            complain(format_args!("{lead}{}", record.message));
        }
        if let more @ 1.. = records.count() {
            complain(format_args!("{lead}{more} more {kind}"));
        }
    }
}
