//! One run over files: takes each file's findings to the baseline, the output and the totals.

use std::cell::LazyCell;
use std::io::{self, Write};

use opdwarf_linter::{Finding, Severity};
use opdwarf_reader::{Error, ErrorKind, Input};

use crate::args::{Args, Format};
use crate::baseline::Baseline;
use crate::check::{self, Checked};
use crate::digest::Digest;
use crate::progress::Progress;
use crate::sarif::Sarif;
use crate::settings::Settings;
use crate::style::counted;
use crate::terminal::{Status, complain};
use crate::totals::{Totals, by_severity};
use crate::{fail, json, names, text};

enum Output {
    Digest(Digest),
    /// With the limit for each rule in each file.
    Text(usize),
    Json,
    Sarif(Sarif),
}

struct Run<'r, W> {
    out: &'r mut W,
    args: &'r Args,
    settings: &'r Settings,
    status: &'r mut Status,
    baseline: Option<Baseline>,
    output: Output,
    totals: Totals,
    is_of_many: bool,
}

pub fn run(
    out: &mut impl Write,
    args: &Args,
    settings: &Settings,
    baseline: Option<Baseline>,
    status: &mut Status,
) -> io::Result<()> {
    let inputs = check::find(&args.paths, settings);
    let output = match (args.format, args.limit, &args.function) {
        (Format::Json, ..) => Output::Json,
        (Format::Sarif, ..) => Output::Sarif(Sarif::start(out)?),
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
        is_of_many: inputs.len() > 1,
    };
    let work = |input: &Input| {
        let check = |options: &_| check::check(input, input.name(), settings, options);
        check::pass(input, settings, &progress, check)
    };
    check::each(&inputs, &progress, work, |input, result| {
        match result {
            Ok(checked) => run.take(input, checked)?,
            Err(error) => run.pass_over(input, &error),
        }
        run.out.flush()
    })?;
    drop(progress);
    run.finish(&inputs)
}

/// Counts a file that did not open. Gives the message, and whether it fails the run.
pub fn pass_over(
    totals: &mut Totals,
    status: &mut Status,
    input: &Input,
    error: &Error,
) -> (String, bool) {
    let message = format!("{}: {error}", input.name());
    match (input.is_named(), error.kind()) {
        (false, ErrorKind::NoDwarf) => totals.without_dwarf.add(message.clone()),
        (false, ErrorKind::NotElf) => totals.not_elf.add(message.clone()),
        _ => {
            totals.failed += 1;
            fail(status, &message);
            return (message, true);
        }
    }
    (message, false)
}

impl<W: Write> Run<'_, W> {
    fn take(&mut self, input: &Input, checked: Checked) -> io::Result<()> {
        let (name, mut findings) = (input.name(), checked.findings);
        self.totals.suppressed += checked.suppressed;
        self.sift(name, &mut findings);
        self.totals.add(&findings);
        let fails = findings.iter().any(|it| it.severity == Severity::Error);
        if fails {
            *self.status = Status::Negative.max(*self.status);
        }
        let linter = LazyCell::new(|| self.settings.linter(&checked.file));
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
    fn sift(&mut self, name: &str, findings: &mut Vec<Finding>) {
        let found = findings.len();
        match &mut self.baseline {
            Some(new) if self.args.write_baseline.is_some() => new.accept(name, findings),
            Some(old) => old.subtract(name, findings),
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

    fn pass_over(&mut self, input: &Input, error: &Error) {
        let (message, is_failure) = pass_over(&mut self.totals, self.status, input, error);
        if let Output::Sarif(sarif) = &mut self.output {
            sarif.notify(input.name(), &message, is_failure);
        }
    }

    fn finish(self, inputs: &[Input]) -> io::Result<()> {
        let (totals, args) = (&self.totals, self.args);
        if totals.checked == 0 {
            *self.status = Status::Failure;
        }
        match self.output {
            Output::Digest(digest) => digest.write(self.out)?,
            Output::Sarif(sarif) => sarif.finish(self.out, *self.status != Status::Failure)?,
            Output::Text(_) | Output::Json => {}
        }
        self.out.flush()?;

        totals.tell_unnamed();
        if totals.checked == 0 && totals.failed == 0 {
            complain("no file could be checked");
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
                    "{path} is not written, since a file was not checked"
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
        if args.format == Format::Text && args.write_baseline.is_none() && totals.checked > 0 {
            let only = (!self.is_of_many).then(|| inputs[0].name());
            totals.tell(only, args.function.as_deref());
        }
        Ok(())
    }
}
