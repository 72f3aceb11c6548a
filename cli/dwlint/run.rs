//! One run over files: takes each file's findings to the baseline, the output and the totals.

use std::cell::LazyCell;
use std::io::{self, Write};

use opdwarf_linter::{DebugFile, Finding, Severity};
use opdwarf_reader::Input;

use crate::args::{Args, Format};
use crate::baseline::{Baseline, FileNames};
use crate::check::{self, Checked};
use crate::digest::Digest;
use crate::progress::Progress;
use crate::sarif::Sarif;
use crate::settings::Settings;
use crate::style::counted;
use crate::terminal::{Status, complain};
use crate::totals::{Totals, by_severity};
use crate::unchecked::Unchecked;
use crate::{fail, json, names, text};

enum Output {
    Digest(Digest),
    /// With the limit for each rule in each file.
    Text(usize),
    Json,
    Sarif(Box<Sarif>),
}

struct Run<'r, W> {
    out: &'r mut W,
    args: &'r Args,
    settings: &'r Settings,
    status: &'r mut Status,
    baseline: Option<Baseline>,
    output: Output,
    totals: Totals,
    unchecked: Unchecked,
    is_of_many: bool,
    /// Some file has the function that `--function` names.
    has_function: bool,
}

pub fn run(
    out: &mut impl Write,
    args: &Args,
    settings: &Settings,
    baseline: Option<Baseline>,
    status: &mut Status,
) -> io::Result<()> {
    let mut unchecked = Unchecked::new(args.allow_incomplete, &settings.open);
    let inputs = unchecked.find(&args.paths, &settings.open);
    let output = match (args.format, args.limit, &args.function) {
        (Format::Json, ..) => Output::Json,
        (Format::Sarif, ..) => Output::Sarif(Box::new(Sarif::start(out, args)?)),
        (_, Some(0), _) | (_, _, Some(_)) => Output::Text(usize::MAX),
        (_, Some(limit), _) => Output::Text(limit),
        (_, None, None) => Output::Digest(Digest::default()),
    };
    let bytes = check::size(&inputs);
    let progress = Progress::start(inputs.len(), bytes, !matches!(output, Output::Digest(_)));
    let mut run = Run {
        out,
        args,
        settings,
        status,
        baseline,
        output,
        totals: Totals::default(),
        unchecked,
        is_of_many: inputs.len() > 1,
        has_function: false,
    };
    let work = |input: &Input| {
        let check = |options: &_| check::check(input, input.name(), settings, options);
        check::pass(input, settings, &progress, check)
    };
    check::each(&inputs, &progress, work, |input, result| {
        match result {
            Ok(checked) => run.take(input, checked)?,
            Err(error) => run.unchecked.not_opened(input, &error, run.status),
        }
        run.out.flush()
    })?;
    drop(progress);
    run.finish(&inputs)
}

impl<W: Write> Run<'_, W> {
    fn take(&mut self, input: &Input, checked: Checked) -> io::Result<()> {
        let (name, mut findings) = (input.name(), checked.findings);
        self.totals.suppressed += checked.suppressed;
        self.unchecked.opened(&checked.file);
        self.unchecked.add_gaps(name, &checked.gaps);
        self.sift(name, &checked.file, &mut findings);
        self.totals.add(&findings);
        let fails = findings.iter().any(|it| it.severity == Severity::Error);
        if fails {
            *self.status = Status::Negative.max(*self.status);
        }
        let linter = LazyCell::new(|| self.settings.linter(&checked.file));
        if let Some(wanted) = &self.args.function {
            self.has_function = self.has_function
                || !findings.is_empty()
                || linter.has_function(|function| names::is_called(function, wanted));
        }
        match &mut self.output {
            _ if findings.is_empty() => return Ok(()),
            Output::Digest(digest) => {
                digest.add(name, self.is_of_many, &findings, |it| linter.excerpt(it));
            }
            Output::Text(limit) => text::write(self.out, name, &linter, &findings, *limit)?,
            Output::Json => (findings.iter())
                .try_for_each(|finding| json::write_finding(self.out, name, finding))?,
            Output::Sarif(sarif) => sarif.add(self.out, name, &findings)?,
        }
        // Of a kernel's thousand modules, most have a warning.
        let has_line = match self.output {
            Output::Digest(_) => input.is_named() || (fails && self.totals.names_failing_file()),
            Output::Text(_) => true,
            Output::Json | Output::Sarif(_) => false,
        };
        if has_line && self.is_of_many {
            self.out.flush()?;
            let counts = by_severity(findings.iter().map(|it| (it.severity, 1)));
            complain(format_args!("{name}: {counts}"));
        }
        Ok(())
    }

    /// Leaves the findings that are new and asked for.
    fn sift(&mut self, name: &str, file: &DebugFile, findings: &mut Vec<Finding>) {
        let found = findings.len();
        match &mut self.baseline {
            Some(new) if self.args.write_baseline.is_some() => new.accept(name, findings),
            Some(old) => old.subtract(&FileNames::new(name, file), findings),
            None => {}
        }
        let new = findings.len();
        if let Some(wanted) = &self.args.function {
            let is_wanted = |function: &str| names::is_called(function, wanted);
            findings.retain(|finding| finding.function.as_deref().is_some_and(is_wanted));
        }
        self.totals.accepted += found - new;
        self.totals.elsewhere += new - findings.len();
    }

    fn finish(self, inputs: &[Input]) -> io::Result<()> {
        let (totals, args) = (&self.totals, self.args);
        let omissions = self.unchecked.finish();
        let failure = match &args.function {
            _ if totals.checked == 0 => Some("no file could be checked".to_owned()),
            Some(name) if !self.has_function => Some(format!("no function is named `{name}`")),
            _ => None,
        };
        if failure.is_some() {
            *self.status = Status::Failure;
        }
        let written = match self.output {
            Output::Digest(digest) => digest.write(self.out),
            Output::Sarif(sarif) => sarif.finish(self.out, &omissions, failure.as_deref()),
            Output::Text(_) | Output::Json => Ok(()),
        };
        written.and_then(|()| self.out.flush())?;

        totals.tell_unnamed();
        omissions.report(self.status);
        if let Some(failure) = &failure
            && (totals.checked > 0 || omissions.failed() == 0)
        {
            complain(failure);
        }
        if totals.suppressed > 0 {
            let findings = counted(totals.suppressed, "finding");
            let path = self.settings.config.path.display();
            complain(format_args!("{findings} suppressed by {path}"));
        }
        let accepted = counted(totals.accepted, "finding");
        match (self.baseline, &args.write_baseline) {
            // It would lack the findings of those files, which would then all be new.
            (Some(_), Some(path)) if *self.status == Status::Failure => {
                let path = path.display();
                complain(format_args!(
                    "{path} is not written, since not all was checked"
                ));
            }
            (Some(new), Some(path)) => match new.write(path) {
                Ok(()) => complain(format_args!("{accepted} written to {}", path.display())),
                Err(error) => fail(self.status, error),
            },
            (Some(old), None) => match old.gone(&self.settings.options) {
                0 => complain(format_args!("{accepted} accepted by the baseline")),
                gone => complain(format_args!(
                    "{accepted} accepted by the baseline, which lists {gone} that no longer \
                    occur{}; --write-baseline renews it",
                    if gone == 1 { "s" } else { "" }
                )),
            },
            (None, _) => {}
        }
        if args.format == Format::Text && args.write_baseline.is_none() && failure.is_none() {
            let only = (!self.is_of_many).then(|| inputs[0].name());
            totals.tell(only, args.function.as_deref(), &omissions);
        }
        Ok(())
    }
}
