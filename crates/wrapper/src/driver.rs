//! Runs the user's command, and finds out which jobs it has.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::children::Children;
use crate::job::{self, Job};

/// With these variables, clang's driver appends each job that it runs to a file. That saves starting
/// it again with `-###`, which takes a tenth of the time of compiling a small file.
const LOG_JOBS: &str = "CC_PRINT_OPTIONS";
const LOG_FILE: &str = "CC_PRINT_OPTIONS_FILE";

pub struct Driver<'d> {
    pub compiler: &'d OsStr,
    pub arguments: &'d [OsString],
    pub children: &'d Children,
    pub scratch: &'d Path,
}

/// A finished run of the user's command.
pub struct Run {
    /// Its `stdout` is empty unless `holds_output`.
    pub output: Output,
    /// The compiler wrote code to standard output, and that is still to be passed on.
    pub holds_output: bool,
    /// A copy of the source that came from standard input.
    pub standard_input: Option<PathBuf>,
    pub jobs: Vec<Job>,
}

pub fn is_standard_input(name: &OsStr) -> bool {
    name == "-" || name == "/dev/stdin"
}

pub fn is_standard_output(name: &OsStr) -> bool {
    name == "-" || name == "/dev/stdout"
}

impl Driver<'_> {
    pub fn run(&self) -> io::Result<Run> {
        let mut command = Command::new(self.compiler);
        command.args(self.arguments);
        let is_dry_run = self.has(|argument| argument == "-###" || argument == "-fdriver-only");
        // A stream can be read only once, so its use must be known before the run.
        let planned = (!is_dry_run && self.has(may_name_stream)).then(|| self.ask());
        let jobs = planned.as_deref().unwrap_or_default();
        let generators = || jobs.iter().filter(|job| job.generates_packets());
        let has_work =
            generators().next().is_some() || jobs.iter().any(|job| !job.is_compilation());

        let mut standard_input = None;
        if has_work && jobs.iter().filter_map(Job::input).any(is_standard_input) {
            let copy = self.scratch.join("stdin");
            self.copy_standard_input(File::create(&copy)?)?;
            command.stdin(File::open(&copy)?);
            standard_input = Some(copy);
        }
        let outputs = jobs.iter().filter(|job| job.writes_code());
        let holds_output = has_work && outputs.filter_map(Job::output).any(is_standard_output);
        if holds_output {
            command.stdout(Stdio::piped());
        }
        let log = self.scratch.join("jobs");
        if std::env::var_os(LOG_JOBS).is_none() {
            command.env(LOG_JOBS, "1").env(LOG_FILE, &log);
        }

        let output = self.children.run(&mut command)?;
        let logged = std::fs::read(log).unwrap_or_default();
        let jobs = match (whole_jobs(&logged), planned) {
            _ if is_dry_run => Vec::new(),
            (Some(jobs), _) => jobs,
            // Of a run that failed, only the log says which jobs ran.
            _ if !output.status.success() => job::parse(&logged),
            (None, Some(planned)) => planned,
            (None, None) => self.ask(),
        };
        Ok(Run {
            output,
            holds_output,
            standard_input,
            jobs,
        })
    }

    /// Another thread reads, since a terminal or a pipe can block past a signal.
    fn copy_standard_input(&self, mut copy: File) -> io::Result<()> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(io::copy(&mut io::stdin(), &mut copy)));
        while self.children.signal().is_none() {
            if let Ok(copied) = receiver.recv_timeout(Duration::from_millis(50)) {
                return copied.map(drop);
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }

    fn has(&self, is_wanted: impl Fn(&OsStr) -> bool) -> bool {
        self.arguments.iter().any(|argument| is_wanted(argument))
    }

    /// The jobs that the driver would run. There are none if the compiler is not clang.
    fn ask(&self) -> Vec<Job> {
        let options = self
            .arguments
            .iter()
            .take_while(|&argument| argument != "--");
        let (options, files) = self.arguments.split_at(options.count());
        let mut command = Command::new(self.compiler);
        // Twice, since a last option that lacks its value would take the first.
        command.args(options).args(["-###", "-###"]).args(files);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        match self.children.run(&mut command) {
            Ok(output) if output.status.success() => job::parse(&output.stderr),
            _ => Vec::new(),
        }
    }
}

/// Whether an argument may be a standard stream, or a response file that names one.
fn may_name_stream(argument: &OsStr) -> bool {
    let is_stream = |word: &[u8]| {
        matches!(word, b"-" | b"-o-" | b"--output=-")
            || word.ends_with(b"/dev/stdin")
            || word.ends_with(b"/dev/stdout")
    };
    let file = argument.to_str().and_then(|text| text.strip_prefix('@'));
    let Some(file) = file.filter(|file| Path::new(file).is_file()) else {
        return is_stream(argument.as_encoded_bytes());
    };
    let text = std::fs::read(file).unwrap_or_default();
    let mut words = text.split(|byte| byte.is_ascii_whitespace() || b"\"'".contains(byte));
    words.any(|word| is_stream(word) || word.starts_with(b"@"))
}

/// The logged jobs, if they are the whole of the user's command. Behind a launcher such as ccache,
/// clang may not run, may only preprocess, or may work on files that are gone by now.
fn whole_jobs(log: &[u8]) -> Option<Vec<Job>> {
    let jobs = job::parse(log);
    let is_there = |job: &Job, name: &OsStr| name == "-" || job.path(name).exists();
    let is_whole = |job: &Job| {
        let has_input = job.input().is_none_or(|input| is_there(job, input))
            || jobs.iter().any(|earlier| job.reads(earlier));
        let has_output = job.output().is_none_or(|output| is_there(job, output))
            || jobs.iter().any(|later| later.reads(job));
        // The driver moves a very long command's arguments to a response file.
        has_input && has_output && !job.arguments.iter().any(|word| job::starts_with(word, "@"))
    };
    (jobs.iter().any(|job| !job.has("-E")) && jobs.iter().all(is_whole)).then_some(jobs)
}
