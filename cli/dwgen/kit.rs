//! `dwgen kit`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, ValueEnum};
use opdwarf::terminal::{self, Status};
use opdwarf_kit::{Case, Chain, Error, Expect, Failure, Outcome, Reader, Verdict};
use opdwarf_text::{Escaped, clip, counted, plain, write_json_line};
use signal_hook::consts::{SIGINT, SIGTERM};

/// A reader that times out on this many cases in a row is given no more.
const MAX_TIMEOUTS: usize = 3;

/// Text shows this many wrong answers of a case, and this many lines of the reader's standard error.
const SHOWN_FAILURES: usize = 3;
const SHOWN_STDERR_LINES: usize = 6;

/// A reader's text is cut to this many characters.
const SHOWN_CHARACTERS: usize = 300;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("job").required(true).multiple(true))]
pub struct Args {
    /// Write the test files, their models and the expected chains here
    #[arg(group = "job")]
    directory: Option<PathBuf>,
    /// Run this command on each test file, and print which cases it passes
    ///
    /// The file is its last argument, or replaces {}. It reads lines such as `0x1000 1`, and prints a
    /// line of JSON for each, as `inline-chain --format json` does.
    #[arg(long, value_name = "COMMAND", group = "job")]
    reader: Option<String>,
    /// Only this case, or the group lines, masks or faults; repeat for more
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    case: Vec<String>,
    /// The files' machine, as a name or an e_machine number [default: x86-64]
    #[arg(long)]
    machine: Option<String>,
    /// The time that the reader has for each case
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds, requires = "reader")]
    timeout: Duration,
    /// How the results are printed
    #[arg(long, default_value = "text", requires = "reader")]
    format: Format,
    /// Print each case's name, its group and what it is for
    #[arg(long, group = "job", conflicts_with_all = ["directory", "reader"])]
    list: bool,
    /// Print the JSON Schema of expected.json or of a result
    #[arg(long, value_name = "OF", group = "job", exclusive = true)]
    schema: Option<Schema>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A line for each case, and the first wrong answers of each
    Text,
    /// An object a line for each case, with every wrong answer
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Schema {
    /// The file expected.json
    Expected,
    /// A line of --format json
    Result,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("it is not a number of seconds above 0")
}

/// Why the job ended early.
enum Stop {
    Kit(Error),
    Output(io::Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Kit(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn run(args: &Args, status: &mut Status) -> io::Result<()> {
    match job(args, &mut io::stdout().lock(), status) {
        Ok(()) => {}
        Err(Stop::Kit(error)) => status.fail(error),
        Err(Stop::Output(error)) => return Err(error),
    }
    Ok(())
}

fn job(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<(), Stop> {
    if let Some(schema) = args.schema {
        let schema = match schema {
            Schema::Expected => opdwarf_kit::expected_schema(),
            Schema::Result => opdwarf_kit::outcome_schema(),
        };
        return Ok(terminal::ignore_closed_pipe(
            out.write_all(schema.as_bytes()),
        )?);
    }
    let mut cases = opdwarf_kit::cases(&args.case)?;
    if args.list {
        return Ok(terminal::ignore_closed_pipe(list(out, &cases))?);
    }
    if let Some(machine) = &args.machine {
        cases
            .iter_mut()
            .try_for_each(|case| case.retarget(machine))?;
    }
    let reader = args
        .reader
        .as_deref()
        .map(|command| Reader::new(command, args.timeout));
    let reader = reader.transpose()?;
    let temporary;
    let directory = match &args.directory {
        Some(directory) => directory,
        None => {
            temporary = tempfile::tempdir().map_err(|cause| Error::Write {
                path: std::env::temp_dir(),
                cause,
            })?;
            temporary.path()
        }
    };
    opdwarf_kit::write_folder(directory, &cases)?;
    match reader {
        Some(reader) => check(&reader, &cases, directory, args.format, out, status),
        None => {
            let (count, directory) = (counted(cases.len(), "case"), Escaped(directory.display()));
            Ok(terminal::ignore_closed_pipe(writeln!(
                out,
                "wrote {count} to {directory}"
            ))?)
        }
    }
}

fn list(out: &mut impl Write, cases: &[Case]) -> io::Result<()> {
    let width = terminal::column_width(cases.iter().map(|case| case.name.len()));
    cases.iter().try_for_each(|case| {
        writeln!(
            out,
            "{:width$}  {:6}  {}",
            case.name,
            case.group.name(),
            case.summary
        )
    })
}

fn check(
    reader: &Reader,
    cases: &[Case],
    directory: &Path,
    format: Format,
    out: &mut impl Write,
    status: &mut Status,
) -> Result<(), Stop> {
    for signal in [SIGINT, SIGTERM] {
        // Without the handler the run still works, and an interrupted one may leave its reader running.
        _ = signal_hook::flag::register(signal, reader.stop_flag());
    }
    let (mut passed, mut timeouts) = (0, 0);
    for (index, case) in cases.iter().enumerate() {
        if timeouts == MAX_TIMEOUTS {
            status.fail(format_args!(
                "the reader timed out on {MAX_TIMEOUTS} cases in a row, so the run stops with {} left; \
                it must exit at the end of its input, or needs a longer --timeout",
                counted(cases.len() - index, "case")
            ));
            break;
        }
        let outcome = reader.check(case, directory)?;
        timeouts = if outcome.verdict == Verdict::Timeout {
            timeouts + 1
        } else {
            0
        };
        if outcome.verdict == Verdict::Pass {
            passed += 1;
        } else {
            status.raise(Status::Negative);
        }
        match format {
            Format::Text => print_outcome(out, case, &outcome)?,
            Format::Json => write_json_line(out, &outcome)?,
        }
    }
    if format == Format::Text {
        let total = counted(cases.len(), "case");
        terminal::ignore_closed_pipe(writeln!(out, "{passed} of {total} passed"))?;
    }
    Ok(())
}

fn print_outcome(out: &mut impl Write, case: &Case, outcome: &Outcome<'_>) -> io::Result<()> {
    let verdict = outcome.verdict.name();
    let Some(reason) = &outcome.reason else {
        return writeln!(out, "{verdict:10} {}", case.name);
    };
    writeln!(out, "{verdict:10} {}: {}", case.name, Escaped(reason))?;
    if !outcome.failures.is_empty() {
        writeln!(out, "    {}", case.summary)?;
    }
    for failure in outcome.failures.iter().take(SHOWN_FAILURES) {
        print_failure(out, failure)?;
    }
    if let more @ 1.. = outcome.failures.len().saturating_sub(SHOWN_FAILURES) {
        writeln!(out, "    and {more} more, which --format json lists")?;
    }
    let stderr = plain(&outcome.stderr);
    let lines: Vec<&str> = stderr
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    for &line in &lines[lines.len().saturating_sub(SHOWN_STDERR_LINES)..] {
        writeln!(out, "    stderr    {}", shown(line.to_owned()))?;
    }
    Ok(())
}

fn print_failure(out: &mut impl Write, failure: &Failure<'_>) -> io::Result<()> {
    let (query, actual) = (failure.query, &failure.actual);
    let (lead, separator) = match query.expect {
        Expect::Exact | Expect::Tolerant => ("", ""),
        Expect::Ambiguous => ("each of ", " and "),
        Expect::Inexact => ("inexact, with no chain but ", " or "),
        Expect::Any => ("any of ", " or "),
        Expect::Error => ("an error, and otherwise ", ""),
    };
    let mut given = joined(actual.chains(), " or ");
    if !actual.is_exact() {
        given.insert_str(0, "inexact, with ");
    }
    if let Some(error) = &actual.error {
        given += &format!(" ({error})");
    }
    writeln!(out, "    query     {:#x} {}", query.pc, query.op_index)?;
    writeln!(
        out,
        "    expected  {lead}{}",
        joined(query.chains.iter(), separator)
    )?;
    writeln!(out, "    actual    {}", shown(given))
}

fn joined<'c>(chains: impl Iterator<Item = &'c Chain>, separator: &str) -> String {
    chains
        .map(Chain::to_string)
        .collect::<Vec<_>>()
        .join(separator)
}

/// A reader's text, made short and safe for a terminal.
fn shown(text: String) -> Escaped<String> {
    Escaped(clip(text, SHOWN_CHARACTERS))
}
