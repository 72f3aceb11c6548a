//! `dwlint --compare OLD NEW`: what a build has lost against an earlier one.

mod files;
mod json;
mod report;
mod text;

use std::collections::HashSet;
use std::io::{self, Write};

use opdwarf_linter::statistics::{self, Statistics};
use opdwarf_reader::internal::DebugFileTrace;
use opdwarf_reader::{Error, ErrorKind, Input};

use crate::args::Format;
use crate::baseline::{Baseline, FileNames};
use crate::check::Checked;
use crate::progress::Progress;
use crate::settings::Settings;
use crate::style::counted;
use crate::terminal::Status;
use crate::unchecked::Unchecked;
use crate::{check, fail, names};
use report::{Kind, Limits, Outcome, Regression, Summary};

pub const STRAY_FLAG: &str =
    "--max-drop, --max-total-drop, --max-regressions and --fail-on are for --compare";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Take two paths, OLD and NEW, list what got worse in NEW, and exit with 1 if anything did
    #[arg(long, group = "job", help_heading = "Coverage")]
    compare: bool,
    /// With --compare: by how many percentage points one function's coverage may fall [default: 10]
    #[arg(long, value_name = "POINTS", value_parser = points, help_heading = "Coverage")]
    max_drop: Option<f64>,
    /// With --compare: the same for all matched functions together [default: 1]
    #[arg(long, value_name = "POINTS", value_parser = points, help_heading = "Coverage")]
    max_total_drop: Option<f64>,
    /// With --compare: pass with up to this many regressions, other than dwarf-lost and total-coverage [default: 0]
    #[arg(long, value_name = "N", help_heading = "Coverage")]
    max_regressions: Option<usize>,
    /// With --compare: list all kinds of regression, but fail only on these
    #[arg(
        long,
        value_name = "KINDS",
        value_delimiter = ',',
        help_heading = "Coverage"
    )]
    fail_on: Vec<Kind>,
}

fn points(text: &str) -> Result<f64, &'static str> {
    let points = text.trim().trim_end_matches('%').parse().ok();
    (points.filter(|it| (0.0..=100.0).contains(it))).ok_or("expected a number from 0 to 100")
}

impl Args {
    pub fn is_asked(&self) -> bool {
        self.compare
    }

    /// clap's `requires` is silent where the missing flag conflicts with one that is given.
    pub fn has_stray_flag(&self) -> bool {
        let has_drop = self.max_drop.or(self.max_total_drop).is_some();
        !self.compare && (has_drop || self.max_regressions.is_some() || !self.fail_on.is_empty())
    }

    fn limits(&self) -> Limits {
        Limits {
            max_drop: self.max_drop.unwrap_or(10.0),
            max_total_drop: self.max_total_drop.unwrap_or(1.0),
            max_regressions: self.max_regressions.unwrap_or(0),
            fail_on: match self.fail_on.is_empty() {
                true => <Kind as clap::ValueEnum>::value_variants().to_vec(),
                false => self.fail_on.clone(),
            },
        }
    }
}

/// One build of a file.
struct Build {
    statistics: Statistics,
    checked: Checked,
}

impl Build {
    /// What the figures or the findings leave out.
    fn gaps(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let all = self.statistics.gaps.iter().chain(&self.checked.gaps);
        all.filter(|gap| seen.insert(*gap)).cloned().collect()
    }
}

struct Run<'r, W> {
    out: &'r mut W,
    args: &'r crate::args::Args,
    status: &'r mut Status,
    baseline: Baseline,
    unchecked: Unchecked,
    summary: Summary,
    /// None where JSON is written.
    text: Option<text::Text>,
}

pub fn run(out: &mut impl Write, args: &crate::args::Args, status: &mut Status) -> io::Result<()> {
    match Settings::read(args) {
        _ if args.paths.len() != 2 => fail(status, "--compare takes two paths: OLD and NEW"),
        _ if args.format == Format::Sarif => fail(status, "--compare prints only text or JSON"),
        Ok((settings, baseline)) => return compare(out, args, &settings, baseline, status),
        Err(error) => fail(status, error),
    }
    Ok(())
}

fn compare(
    out: &mut impl Write,
    args: &crate::args::Args,
    settings: &Settings,
    baseline: Option<Baseline>,
    status: &mut Status,
) -> io::Result<()> {
    let mut unchecked = Unchecked::new(args.allow_incomplete, &settings.open);
    let [old, new] = [0, 1].map(|side| unchecked.find(&args.paths[side..=side], &settings.open));
    let paths = [&*args.paths[0], &*args.paths[1]];
    let files = files::pair(paths, [&old, &new], settings, &mut unchecked, status);
    let is_json = args.format == Format::Json;
    let mut run = Run {
        out,
        args,
        status,
        baseline: baseline.unwrap_or_default(),
        unchecked,
        summary: Summary::new(args.compare.limits()),
        text: (!is_json).then(|| text::Text::new(args, files.pairs.len() > 1)),
    };
    for (inputs, names) in files.alone.iter().zip(&mut run.summary.files_alone) {
        names.extend(inputs.iter().map(|input| input.name().to_owned()));
    }
    // Each file is gone over twice: for its findings, and for its figures.
    let bytes = check::size(files.pairs.iter().flatten().copied()).saturating_mul(2);
    let progress = Progress::start(files.pairs.len(), bytes, is_json);
    let read = |input: &Input, name: &str| {
        let check = |options: &_| check::check(input, name, settings, options);
        let checked = check::pass(input, settings, &progress, check)?;
        let measure = |options: &_| statistics::measure(&settings.linter(&checked.file), options);
        let statistics = check::pass(input, settings, &progress, measure);
        Ok(Build {
            statistics,
            checked,
        })
    };
    // Both go by the new name, so that a suppression hides a finding in both or in neither.
    let work = |pair: &[&Input; 2]| pair.map(|input| read(input, pair[1].name()));
    check::each(&files.pairs, &progress, work, |&pair, builds| {
        run.take(pair, builds)
    })?;
    drop(progress);
    run.finish()
}

impl<W: Write> Run<'_, W> {
    fn take(&mut self, inputs: [&Input; 2], builds: [Result<Build, Error>; 2]) -> io::Result<()> {
        let file = inputs[1].name();
        let (old, mut new) = match builds {
            [Ok(old), Ok(new)] => (old, new),
            [Ok(_), Err(error)] if error.kind() == ErrorKind::NoDwarf && !inputs[1].is_named() => {
                self.summary.files += 1;
                // With its debug file, it may turn out to have lost nothing, or something else.
                if error.debug_file_trace() == Some(DebugFileTrace::Certain) {
                    self.unchecked.not_opened(inputs[1], &error, self.status);
                }
                return self.report(file, &Regression::File(&error));
            }
            builds => {
                for (input, build) in inputs.into_iter().zip(builds) {
                    if let Err(error) = build {
                        self.unchecked.not_opened(input, &error, self.status);
                    }
                }
                return Ok(());
            }
        };
        for (input, build) in inputs.into_iter().zip([&old, &new]) {
            self.unchecked.opened(&build.checked.file);
            self.unchecked.add_gaps(input.name(), &build.gaps());
        }
        // What the old build does not show would count as new, so not even a regression is certain.
        if !old.statistics.gaps.is_empty() && !self.args.allow_incomplete {
            *self.status = Status::Failure;
        }

        let wanted = self.args.function.as_deref();
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| names::is_called(name, wanted));
        let comparison = statistics::compare(&old.statistics, &new.statistics, is_wanted);
        if comparison.only_old > comparison.matched.len() {
            let paired = comparison.matched.len();
            let all = counted(comparison.only_old + paired, "function");
            let why = format_args!("{file} has only {paired} of its {all}");
            self.unchecked.add(inputs[0].name(), why);
        }
        let file_names = FileNames::new(file, &new.checked.file);
        let findings = &mut new.checked.findings;
        self.baseline
            .subtract_with(&file_names, &old.checked.findings, findings);
        findings.retain(|finding| {
            finding
                .function
                .as_deref()
                .map_or(wanted.is_none(), is_wanted)
        });
        (self.summary).add([&old.statistics, &new.statistics], &comparison);
        for regression in report::list(&comparison, findings, &self.summary.limits) {
            self.report(file, &regression)?;
        }
        self.out.flush()
    }

    fn report(&mut self, file: &str, regression: &Regression<'_>) -> io::Result<()> {
        *self
            .summary
            .regressions
            .entry(regression.kind())
            .or_default() += 1;
        // A closed pipe must not turn a regression into a pass.
        if self.summary.fails() {
            *self.status = Status::Negative.max(*self.status);
        }
        match &mut self.text {
            Some(text) => text.add(file, regression),
            None => json::write_regression(self.out, file, regression)?,
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        let (total, new) = (self.summary.coverage, self.args.paths[1].to_string_lossy());
        if total.drop() > self.summary.limits.max_total_drop {
            self.report(&new, &Regression::Total(total))?;
        }
        let (summary, omissions) = (&self.summary, self.unchecked.finish());
        if summary.files == 0 {
            fail(self.status, "no two files with DWARF could be compared");
            omissions.report(self.status);
            return Ok(());
        }
        if let Some(name) = &self.args.function
            && summary.matched == 0
            && !summary.fails()
        {
            let message = format_args!("no function named `{name}` has code in both builds");
            fail(self.status, message);
        }
        omissions.report(self.status);
        let outcome = Outcome {
            is_complete: omissions.is_complete() && *self.status != Status::Failure,
            has_passed: *self.status == Status::Success,
        };
        match self.text {
            Some(text) => text.write(self.out, summary, outcome),
            None => json::write_summary(self.out, summary, outcome),
        }
    }
}
