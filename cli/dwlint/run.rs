//! The default job: checks each file, subtracts the baseline, and prints the findings and the
//! totals.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::path::Path;

use opdwarf::output;
use opdwarf::terminal::{Status, complain};
use opdwarf_gate::{Baseline, CheckedFile, FileNames, Sarif, Settings, Unchecked, function_names};
use opdwarf_linter::{DebugFile, Finding, Severity};
use opdwarf_reader::Input;
use opdwarf_text::counted;

use crate::args::{Args, Format};
use crate::digest::Digest;
use crate::progress::Progress;
use crate::totals::{Totals, by_severity};
use crate::{json, omissions, parallel, text};

enum Output {
    Digest(Digest),
    /// Findings in full, up to this many for each rule in each file.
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
    /// The run has more than one file, so messages name their file.
    is_of_many: bool,
    /// Some file has the function that `--function` names.
    has_function: bool,
    /// A file without DWARF was named, and its call frame information was checked. Unlike the findings
    /// of such a file in a directory, its findings can fail the run.
    has_named_frames: bool,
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
        (Format::Sarif, ..) => {
            let sarif = Sarif::start(out, args.source_root.as_deref(), args.limit != Some(0))?;
            Output::Sarif(Box::new(sarif))
        }
        (_, Some(0), _) | (_, _, Some(_)) => Output::Text(usize::MAX),
        (_, Some(limit), _) => Output::Text(limit),
        (_, None, None) => Output::Digest(Digest::default()),
    };
    let bytes = parallel::size(&inputs);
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
        has_named_frames: false,
    };
    let work = |input: &Input| {
        let check = |options: &_| settings.check_with_frames(input, options);
        parallel::pass(input, settings, &progress, check)
    };
    parallel::each(&inputs, &progress, work, |input, result| {
        match result {
            Ok(checked) => run.take(input, checked)?,
            Err(error) => omissions::not_opened(&mut run.unchecked, input, &error, run.status),
        }
        run.out.flush()
    })?;
    drop(progress);
    run.finish(&inputs)
}

impl<W: Write> Run<'_, W> {
    fn take(&mut self, input: &Input, checked: CheckedFile) -> io::Result<()> {
        let (name, mut findings) = (input.name(), checked.findings);
        self.totals.suppressed += checked.suppressed;
        if let Some(error) = checked.file.missing_dwarf() {
            omissions::not_opened(&mut self.unchecked, input, error, self.status);
            self.totals.checked_for_frames += 1;
            self.has_named_frames |= input.is_named();
        } else {
            // A debug file with its code beside it does not show that other files lack theirs.
            if !checked.has_joined_code {
                self.unchecked.opened(&checked.file);
            }
            match checked.unread_code {
                Some(cause) if self.settings.options.requires_code() => {
                    let why = format_args!("not compared with the code, since {cause}");
                    self.unchecked.add(name, why);
                }
                cause => self.totals.add_unread_code(cause),
            }
            self.unchecked.add_gaps(name, &checked.gaps);
            self.totals.checked += 1;
        }
        self.keep_reportable(name, &checked.file, &mut findings);
        self.totals.add(&findings);
        let fails = findings
            .iter()
            .any(|finding| finding.severity == Severity::Error);
        if fails {
            self.status.raise(Status::Negative);
        }
        let linter = LazyCell::new(|| self.settings.linter(&checked.file));
        if let Some(wanted) = &self.args.function {
            self.has_function = self.has_function
                || !findings.is_empty()
                || linter.has_function(|function| function_names::matches(function, wanted));
        }
        match &mut self.output {
            _ if findings.is_empty() => return Ok(()),
            Output::Digest(digest) => {
                digest.add(name, self.is_of_many, &findings, |finding| {
                    linter.excerpt(finding)
                });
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
            let counts = by_severity(findings.iter().map(|finding| (finding.severity, 1)));
            complain(format_args!("{name}: {counts}"));
        }
        // A kernel's findings take as long to free as its file takes to unmap, so both go on at once.
        rayon::spawn(|| drop(findings));
        Ok(())
    }

    /// Removes the findings that the baseline accepts, or that are outside `--function`.
    fn keep_reportable(&mut self, name: &str, file: &DebugFile, findings: &mut Vec<Finding>) {
        let found = findings.len();
        match &mut self.baseline {
            Some(new) if self.args.write_baseline.is_some() => new.accept(name, findings),
            Some(old) => old.subtract(&FileNames::new(name, file), findings),
            None => {}
        }
        let new = findings.len();
        if let Some(wanted) = &self.args.function {
            let is_wanted = |function: &str| function_names::matches(function, wanted);
            findings.retain(|finding| finding.function.as_deref().is_some_and(is_wanted));
        }
        self.totals.accepted += found - new;
        self.totals.in_other_functions += new - findings.len();
    }

    fn finish(self, inputs: &[Input]) -> io::Result<()> {
        let (totals, args) = (&self.totals, self.args);
        let omissions = self.unchecked.finish();
        let has_checked = totals.checked > 0 || (self.has_named_frames && args.allow_incomplete);
        let failure = match &args.function {
            _ if !has_checked && totals.checked_for_frames > 0 => {
                Some("no file could be checked, apart from call frame information".to_owned())
            }
            _ if !has_checked => Some("no file could be checked".to_owned()),
            Some(name) if !self.has_function => Some(format!("no function is named `{name}`")),
            _ => None,
        };
        if failure.is_some() {
            *self.status = Status::Failure;
        }
        let written = match self.output {
            Output::Digest(digest) => digest.write(self.out),
            Output::Sarif(sarif) => sarif
                .finish(self.out, &omissions, failure.as_deref())
                .map(|warning| warning.into_iter().for_each(complain)),
            Output::Text(_) | Output::Json => Ok(()),
        };
        written.and_then(|()| self.out.flush())?;

        totals.print_unnamed_count();
        omissions::report(&omissions, self.status);
        if let Some(failure) = &failure
            && (has_checked || omissions.failed() == 0)
        {
            complain(failure);
        }
        if totals.suppressed > 0 {
            let findings = counted(totals.suppressed, "finding");
            let path = self.settings.config_path.display();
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
            (Some(new), Some(path)) => match write_baseline(new, path) {
                Ok(()) => complain(format_args!("{accepted} written to {}", path.display())),
                Err(error) => self.status.fail(error),
            },
            (Some(old), None) => {
                match old.unmatched_count(&self.settings.options, !args.proposal.is_empty()) {
                    0 => complain(format_args!("{accepted} accepted by the baseline")),
                    fixed => complain(format_args!(
                        "{accepted} accepted by the baseline, which lists {fixed} that no longer \
                    occur{}; --write-baseline renews it",
                        if fixed == 1 { "s" } else { "" }
                    )),
                }
            }
            (None, _) => {}
        }
        if args.format == Format::Text && args.write_baseline.is_none() && failure.is_none() {
            let only = (!self.is_of_many).then(|| inputs[0].name());
            totals.print_summary(only, args.function.as_deref(), &omissions);
        }
        Ok(())
    }
}

fn write_baseline(baseline: Baseline, path: &Path) -> Result<(), String> {
    let json = baseline.into_json().map_err(|error| error.to_string())?;
    output::write_text(path, &json)
}
