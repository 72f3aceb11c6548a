//! `dwlint --compare OLD NEW`: what a build has lost against an earlier one.

mod json;
mod text;
mod verdict;

use std::collections::HashSet;
use std::io::{self, Write};

use opdwarf::terminal::Status;
use opdwarf_dwarf::container::DebugFileTrace;
use opdwarf_gate::compare::{self, Limits, Regression, Summary};
use opdwarf_gate::{Baseline, CheckedFile, FileNames, Settings, Unchecked, function_names};
use opdwarf_linter::statistics::{self, Statistics};
use opdwarf_reader::{Error, ErrorKind, Input};
use opdwarf_text::counted;

use crate::args::{Args, Format};
use crate::progress::Progress;
use crate::{omissions, parallel};
use verdict::Outcome;

/// One build of a file.
struct Build {
    statistics: Statistics,
    checked: CheckedFile,
}

impl Build {
    /// The parts of the file that the statistics or the findings do not cover.
    fn gaps(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let all = self.statistics.gaps.iter().chain(&self.checked.gaps);
        all.filter(|gap| seen.insert(*gap)).cloned().collect()
    }
}

struct Run<'r, W> {
    out: &'r mut W,
    args: &'r Args,
    status: &'r mut Status,
    baseline: Baseline,
    unchecked: Unchecked,
    summary: Summary,
    /// None if the output is JSON, which is written at once.
    text: Option<text::TextReport>,
}

pub fn run(
    out: &mut impl Write,
    args: &Args,
    limits: Limits,
    settings: &Settings,
    baseline: Option<Baseline>,
    status: &mut Status,
) -> io::Result<()> {
    let mut unchecked = Unchecked::new(args.allow_incomplete, &settings.open);
    let [old, new] = [0, 1].map(|side| unchecked.find(&args.paths[side..=side], &settings.open));
    let paths = [&*args.paths[0], &*args.paths[1]];
    let files = compare::pair_files(paths, [&old, &new], settings, &mut unchecked);
    omissions::report_failures(&mut unchecked, status);
    let is_json = args.format == Format::Json;
    let mut run = Run {
        out,
        args,
        status,
        baseline: baseline.unwrap_or_default(),
        unchecked,
        summary: Summary::new(limits),
        text: (!is_json).then(|| text::TextReport::new(args, files.pairs.len() > 1)),
    };
    for (inputs, names) in files.unpaired.iter().zip(&mut run.summary.unpaired_files) {
        names.extend(inputs.iter().map(|input| input.name().to_owned()));
    }
    // Each file is gone over twice: for its findings, and for its figures.
    let bytes = parallel::size(files.pairs.iter().flatten().copied()).saturating_mul(2);
    let progress = Progress::start(files.pairs.len(), bytes, is_json);
    let read = |input: &Input, name: &str| {
        let check = |options: &_| settings.check(input, name, options);
        let checked = parallel::pass(input, settings, &progress, check)?;
        let measure = |options: &_| statistics::measure(&settings.linter(&checked.file), options);
        let statistics = parallel::pass(input, settings, &progress, measure);
        Ok(Build {
            statistics,
            checked,
        })
    };
    // Both go by the new name, so that a suppression hides a finding in both or in neither.
    let work = |pair: &[&Input; 2]| pair.map(|input| read(input, pair[1].name()));
    parallel::each(&files.pairs, &progress, work, |&pair, builds| {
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
                    omissions::not_opened(&mut self.unchecked, inputs[1], &error, self.status);
                }
                return self.report(file, &Regression::File(&error));
            }
            builds => {
                for (input, build) in inputs.into_iter().zip(builds) {
                    if let Err(error) = build {
                        omissions::not_opened(&mut self.unchecked, input, &error, self.status);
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
        let is_wanted =
            |name: &str| wanted.is_none_or(|wanted| function_names::matches(name, wanted));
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
            .subtract_with_old_build(&file_names, &old.checked.findings, findings);
        findings.retain(|finding| {
            finding
                .function
                .as_deref()
                .map_or(wanted.is_none(), is_wanted)
        });
        (self.summary).add([&old.statistics, &new.statistics], &comparison);
        for regression in compare::regressions(&comparison, findings, &self.summary.limits) {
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
            self.status.raise(Status::Negative);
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
            self.status
                .fail("no two files with DWARF could be compared");
            omissions::report(&omissions, self.status);
            return Ok(());
        }
        if let Some(name) = &self.args.function
            && summary.matched == 0
            && !summary.fails()
        {
            let message = format_args!("no function named `{name}` has code in both builds");
            self.status.fail(message);
        }
        omissions::report(&omissions, self.status);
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
