//! Runs the user's command, and finds out which jobs it has.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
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
        // A stream can be read only once, so its use must be known before the run. And a launcher may
        // take the question for a compilation: ccache then removes the object.
        let must_plan = self.may_have(is_stream) || !self.is_clang_itself();
        let planned = (must_plan && !is_dry_run).then(|| self.ask());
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
        // The log would take the jobs that `-v` prints, from which CMake learns the linker's paths.
        let is_verbose = self.may_have(|word| matches!(word, b"-v" | b"--verbose"));
        let is_logged = !is_verbose && std::env::var_os(LOG_JOBS).is_none();
        if is_logged {
            command.env(LOG_JOBS, "1").env(LOG_FILE, &log);
        }

        let output = self.children.run(&mut command)?;
        let logged = std::fs::read(log).unwrap_or_default();
        let jobs = match whole_jobs(&logged) {
            _ if is_dry_run => Vec::new(),
            Some(jobs) => jobs,
            // Of a run that failed, only the log says which jobs ran. But every compilation runs, and
            // one that fails leaves no file.
            _ if !output.status.success() && is_logged => job::parse(&logged),
            _ if !output.status.success() => planned
                .unwrap_or_else(|| self.ask())
                .into_iter()
                .filter(Job::is_compilation)
                .collect(),
            None => planned.unwrap_or_else(|| self.ask()),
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

    /// Whether the compiler is clang's own executable, and not a script or a launcher under its name.
    fn is_clang_itself(&self) -> bool {
        let path = which::which(self.compiler)
            .ok()
            .and_then(|path| path.canonicalize().ok());
        let is_named_clang = |path: &PathBuf| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .contains("clang")
        };
        let mut start = [0; 2];
        let file = path
            .filter(is_named_clang)
            .and_then(|path| File::open(path).ok());
        file.is_some_and(|mut file| file.read_exact(&mut start).is_ok() && start != *b"#!")
    }

    fn has(&self, is_wanted: impl Fn(&OsStr) -> bool) -> bool {
        self.arguments.iter().any(|argument| is_wanted(argument))
    }

    /// Whether an argument or a word of a response file is wanted. A nested response file counts as such.
    fn may_have(&self, is_wanted: fn(&[u8]) -> bool) -> bool {
        self.has(|argument| {
            let file = argument.to_str().and_then(|text| text.strip_prefix('@'));
            let Some(file) = file.filter(|file| Path::new(file).is_file()) else {
                return is_wanted(argument.as_encoded_bytes());
            };
            let text = std::fs::read(file).unwrap_or_default();
            let mut words = text.split(|byte| byte.is_ascii_whitespace() || b"\"'".contains(byte));
            words.any(|word| is_wanted(word) || word.starts_with(b"@"))
        })
    }

    /// The jobs that the driver would run. There are none if the compiler is not clang.
    fn ask(&self) -> Vec<Job> {
        // A response file that is a pipe can be read only once, and that is for the real run.
        let is_pipe = |argument: &OsStr| {
            let file = argument.to_str().and_then(|text| text.strip_prefix('@'));
            file.is_some_and(|file| std::fs::metadata(file).is_ok_and(|file| !file.is_file()))
        };
        if self.has(is_pipe) {
            return Vec::new();
        }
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

/// Whether an argument may name standard input or output.
fn is_stream(word: &[u8]) -> bool {
    matches!(word, b"-" | b"-o-" | b"--output=-")
        || word.ends_with(b"/dev/stdin")
        || word.ends_with(b"/dev/stdout")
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
