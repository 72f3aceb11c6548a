//! Asks a reader's command a case's queries, and judges what it prints (`docs/conformance.md`).

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opdwarf_text::{clip, counted, plain};

use crate::case::Case;
use crate::error::Error;
use crate::outcome::{Failure, Outcome, Verdict};
use crate::process::{self, Ending, MAX_OUTPUT_BYTES};
use crate::query::{Answer, Expect, Query};

/// What stands for the case's file in a command.
const PLACEHOLDER: &str = "{}";

/// How much of the end of a reader's standard error is kept.
const STDERR_BYTES: usize = 2048;

/// How much of a line that is no answer, or of the parser's complaint, is quoted.
const QUOTED_CHARACTERS: usize = 120;

/// A command that answers queries about an ELF file.
pub struct Reader {
    program: String,
    arguments: Vec<String>,
    timeout: Duration,
    stop: Arc<AtomicBool>,
}

/// A verdict other than a pass, with its reason.
type Refusal = (Verdict, String);

impl Reader {
    /// Splits the command into words as a POSIX shell does, and expands nothing. The case's file takes
    /// the place of each `{}` in an argument, or else is the last argument. `timeout` is for one case.
    pub fn new(command: &str, timeout: Duration) -> Result<Self, Error> {
        let mut words = shlex::split(command).unwrap_or_default().into_iter();
        let program = words.next().ok_or(Error::BadCommand)?;
        let mut arguments: Vec<String> = words.collect();
        if !arguments.iter().any(|word| word.contains(PLACEHOLDER)) {
            arguments.push(PLACEHOLDER.to_owned());
        }
        let stop = Arc::default();
        Ok(Self {
            program,
            arguments,
            timeout,
            stop,
        })
    }

    /// Setting this flag ends the running reader, and [`Reader::check`] then fails. The reader has a
    /// process group of its own, so a terminal's Ctrl-C does not reach it by itself.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stop)
    }

    /// Runs the reader on one case of a folder that [`write_folder`](crate::write_folder) wrote.
    pub fn check<'c>(&self, case: &'c Case, directory: &Path) -> Result<Outcome<'c>, Error> {
        let cannot_run = |cause| Error::CannotRun {
            program: self.program.clone(),
            cause,
        };
        let file = std::path::absolute(directory.join(&case.file)).map_err(cannot_run)?;
        let queries = case.queries.iter();
        let input = queries.map(|query| format!("{:#x} {}\n", query.pc, query.op_index));
        let ran = process::run(
            &mut self.command(&file),
            input.collect(),
            self.timeout,
            &self.stop,
        );
        let ran = ran.map_err(cannot_run)?;
        let count = case.queries.len();
        let answers = match ran.ending {
            Ending::Interrupted => return Err(Error::Interrupted),
            Ending::TimedOut => Err((
                Verdict::Timeout,
                format!("the reader did not end within {:?}", self.timeout),
            )),
            Ending::TooMuchOutput => Err((
                Verdict::BadOutput,
                format!(
                    "the reader printed more than {} MiB",
                    MAX_OUTPUT_BYTES >> 20
                ),
            )),
            Ending::Exited(status) => {
                answers(&String::from_utf8_lossy(&ran.stdout), status, &case.queries)
            }
        };
        let mut failures = Vec::new();
        let refusal = match answers {
            Ok(answers) => {
                let pairs = case.queries.iter().zip(answers);
                let wrong = pairs.filter(|(query, answer)| !query.accepts(answer));
                failures.extend(wrong.map(|(query, actual)| Failure { query, actual }));
                let reason = format!("{} in {count}", counted(failures.len(), "wrong answer"));
                (!failures.is_empty()).then_some((Verdict::Wrong, reason))
            }
            Err(refusal) => Some(refusal),
        };
        let (verdict, reason) = refusal.unzip();
        let stderr = &ran.stderr[ran.stderr.len().saturating_sub(STDERR_BYTES)..];
        Ok(Outcome {
            case: case.name,
            group: case.group,
            verdict: verdict.unwrap_or(Verdict::Pass),
            queries: count,
            failures,
            reason,
            stderr: String::from_utf8_lossy(stderr).into_owned(),
        })
    }

    fn command(&self, file: &Path) -> Command {
        let mut command = Command::new(&self.program);
        for word in &self.arguments {
            let parts: Vec<OsString> = word.split(PLACEHOLDER).map(OsString::from).collect();
            command.arg(parts.join(file.as_os_str()));
        }
        // The cases are complete, so a debugger has no reason to ask a server about them.
        command.env("DEBUGINFOD_URLS", "");
        command
    }
}

/// The answers to the queries, from all that a reader printed before it ended.
fn answers(output: &str, status: ExitStatus, queries: &[Query]) -> Result<Vec<Answer>, Refusal> {
    let count = queries.len();
    let has_bad_query = queries.iter().any(|query| query.expect == Expect::Error);
    let output = plain(output);
    let numbered = (1..).zip(output.lines().map(str::trim));
    let lines: Vec<(usize, &str)> = numbered.filter(|(_, line)| !line.is_empty()).collect();
    let printed = counted(lines.len(), "line");
    // Exit code 1 means an address without a chain in `inline-chain`, and an exception in Python.
    let has_crashed = match status.code() {
        Some(0) => false,
        Some(1) => lines.len() < count,
        // Many commands exit with 2 after bad input, which a slot past the maximum is.
        Some(2) if has_bad_query => lines.len() < count,
        _ => true,
    };
    if has_crashed {
        return Err((
            Verdict::Crashed,
            format!("the reader printed {printed} and ended with {status}"),
        ));
    }
    let answers = lines.iter().map(|&(number, line)| {
        answer(line).map_err(|cause| {
            let [cause, line] = [cause, line.to_owned()].map(|text| clip(text, QUOTED_CHARACTERS));
            (
                Verdict::BadOutput,
                format!("line {number} is no answer ({cause}): {line}"),
            )
        })
    });
    let answers: Vec<Answer> = answers.collect::<Result<_, _>>()?;
    if answers.len() != count {
        return Err((
            Verdict::BadOutput,
            format!("the reader printed {printed}, and not {count}"),
        ));
    }
    Ok(answers)
}

fn answer(line: &str) -> Result<Answer, String> {
    // serde would take an array for the fields in order.
    if !line.starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    let parsed = serde_json::from_str(line);
    parsed.map_err(|error| {
        error
            .to_string()
            .replace(" at line 1 column ", " at column ")
    })
}
