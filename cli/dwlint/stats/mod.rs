//! `dwlint --stats`: how much of their scopes parameters and locals have a location for.

pub mod json;
pub mod text;

use std::cmp::Ordering;
use std::collections::HashSet;
use std::io::{self, Write};

use opdwarf_linter::statistics::{self, Function, Statistics, Totals};
use opdwarf_reader::{DebugFile, Error, Input};

use crate::args::Format;
use crate::progress::Progress;
use crate::settings::Settings;
use crate::style::counted;
use crate::terminal::{Status, complain};
use crate::unchecked::Unchecked;
use crate::{check, fail, names};

/// How many functions are listed without `--limit`.
const WORST: usize = 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Measure the location coverage of parameters and locals, and list the --limit worst functions
    /// (10), or the variables of a --function
    #[arg(long, group = "job", help_heading = "Coverage")]
    #[arg(conflicts_with_all = ["all", "allow", "warn", "deny", "baseline"])]
    stats: bool,
}

impl Args {
    pub fn is_asked(&self) -> bool {
        self.stats
    }
}

/// A function that is listed, with its file and its coverage.
pub struct Listed<'i> {
    file: &'i str,
    function: Function,
    coverage: Option<f64>,
}

/// The least covered first, and of those the one with the most code.
fn by_rank(a: &Listed<'_>, b: &Listed<'_>) -> Ordering {
    let coverage = |it: &Listed<'_>| it.coverage.unwrap_or(f64::INFINITY);
    (coverage(a).total_cmp(&coverage(b))).then(b.function.bytes.cmp(&a.function.bytes))
}

pub fn run(out: &mut impl Write, args: &crate::args::Args, status: &mut Status) -> io::Result<()> {
    match Settings::read(args) {
        _ if args.format == Format::Sarif => fail(status, "--stats prints only text or JSON"),
        Ok((settings, _)) => return measure(out, args, &settings, status),
        Err(error) => fail(status, error),
    }
    Ok(())
}

fn measure(
    out: &mut impl Write,
    args: &crate::args::Args,
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    let mut unchecked = Unchecked::new(args.allow_incomplete, &settings.open);
    let inputs = unchecked.find(&args.paths, &settings.open);
    let (is_json, wanted) = (args.format == Format::Json, args.function.as_deref());
    let limit = match (args.limit, wanted) {
        (Some(0), _) | (None, Some(_)) => usize::MAX,
        (limit, _) => limit.unwrap_or(WORST),
    };
    let progress = Progress::start(inputs.len(), check::size(&inputs), is_json);
    let (mut file_count, mut totals) = (0, Totals::default());
    let (mut listed, mut last) = (Vec::new(), "");
    let work = |input: &Input| -> Result<(Statistics, DebugFile), Error> {
        check::pass(input, settings, &progress, |options| {
            let file = input.open(&settings.open)?;
            let measured = statistics::measure(&settings.linter(&file), options);
            Ok((measured, file))
        })
    };
    check::each(&inputs, &progress, work, |input, result| {
        let measured = match result {
            Ok((measured, file)) => {
                unchecked.opened(&file);
                measured
            }
            Err(error) => {
                unchecked.not_opened(input, &error, status);
                return Ok(());
            }
        };
        let (file, is_whole) = (input.name(), measured.gaps.is_empty());
        unchecked.add_gaps(file, &measured.gaps);
        let own = select(file, measured.functions, wanted, limit);
        if is_json {
            json::write(out, Some(file), 1, is_whole, &measured.totals, &own)?;
        }
        (file_count, last) = (file_count + 1, file);
        totals += &measured.totals;
        listed.extend(own);
        if wanted.is_none() && limit < usize::MAX {
            // A header's function is in most modules, and would fill the list.
            let mut seen = HashSet::new();
            listed.sort_by(by_rank);
            listed.retain(|it| seen.insert(it.function.key()));
            listed.truncate(limit);
        }
        out.flush()
    })?;
    drop(progress);

    listed.sort_by(by_rank);
    listed.truncate(limit);
    let is_of_many = inputs.len() > 1;
    let omissions = unchecked.finish();
    match file_count {
        0 => *status = Status::Failure,
        count if is_json && is_of_many => {
            json::write(out, None, count, omissions.is_complete(), &totals, &listed)?;
        }
        _ if is_json => {}
        _ if wanted.is_some() => text::write_variables(out, &listed, is_of_many)?,
        1 => text::write(out, last, &totals, &listed, false)?,
        count => text::write(out, &counted(count, "file"), &totals, &listed, true)?,
    }
    out.flush()?;
    if file_count == 0 && omissions.failed() == 0 {
        fail(status, "no file could be measured");
    }
    if let Some(name) = wanted
        && listed.is_empty()
        && file_count > 0
    {
        complain(format_args!("no function named `{name}` has code"));
        *status = Status::Negative.max(*status);
    }
    omissions.report(status);
    Ok(())
}

/// The functions of this name, or with none those that lack something.
fn select<'i>(
    file: &'i str,
    functions: Vec<Function>,
    wanted: Option<&str>,
    limit: usize,
) -> Vec<Listed<'i>> {
    let list = |function: Function| Listed {
        file,
        coverage: function.coverage(),
        function,
    };
    let is_listed = |it: &Listed<'_>| match wanted {
        Some(name) => names::is_called(it.function.name(), name),
        None => it.coverage.is_some_and(|share| share < 1.0),
    };
    let mut listed: Vec<_> = functions.into_iter().map(list).filter(is_listed).collect();
    listed.sort_by(by_rank);
    listed.truncate(limit);
    listed
}
