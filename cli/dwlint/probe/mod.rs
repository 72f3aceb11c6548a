//! `dwlint --probe`

pub mod json;
mod text;

use std::io::{self, Write};
use std::path::Path;

use opdwarf_linter::Tracer;
use opdwarf_tracers::internal::{Answer, Names, Outcome, Spec, probe};

use crate::args::Format;
use crate::terminal::{Status, complain};
use crate::unchecked::Unchecked;
use crate::{fail, settings};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// List each copy of a probe point, and say which tracers can read its variables there
    ///
    /// SPEC is written as for `perf probe`: FUNCTION[@FILE][+OFFSET|:LINES] or FILE:LINE, then
    /// variables such as `file->f_inode->i_ino`, `$task` or `$vars` (by default, the parameters). The
    /// exit code is 1 if there is no such point, or if perf or SystemTap (or a tracer of --for)
    /// fails. It is 2 if their verdict is unknown, unless --allow-incomplete is given.
    #[arg(long, value_name = "SPEC", group = "job", conflicts_with_all = [
        "all", "allow", "warn", "deny", "limit", "function", "proposal", "baseline", "no_baseline",
    ])]
    probe: Option<Spec>,
}

impl Args {
    pub fn is_asked(&self) -> bool {
        self.probe.is_some()
    }
}

pub fn run(out: &mut impl Write, args: &crate::args::Args, status: &mut Status) -> io::Result<()> {
    let open = settings::read_config(args).and_then(|it| settings::open_options(args, &it));
    let (spec, open) = match (&args.probe.probe, open, args.format) {
        (_, _, Format::Sarif) => {
            fail(status, "--probe prints only text or JSON");
            return Ok(());
        }
        (_, Err(error), _) => {
            fail(status, error);
            return Ok(());
        }
        (Some(spec), Ok(open), _) => (spec, open),
        (None, ..) => return Ok(()),
    };
    let is_asked = |it: &Tracer| args.tracers.is_empty() || args.tracers.contains(it);
    let tracers: Vec<Tracer> = Tracer::all().iter().copied().filter(is_asked).collect();
    let mut unchecked = Unchecked::new(args.allow_incomplete, &open);
    let inputs = unchecked.find(&args.paths, &open);

    let (mut searched, mut has_point) = (0, false);
    for input in &inputs {
        let name = input.name();
        let file = match input.open(&open) {
            Ok(file) => file,
            Err(error) => {
                unchecked.not_opened(input, &error, status);
                continue;
            }
        };
        unchecked.opened(&file);
        let path = std::path::absolute(name).unwrap_or_else(|_| name.into());
        let stem = Path::new(name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let names = Names {
            path: &path.to_string_lossy(),
            stem: stem.split('.').next().unwrap_or_default(),
        };
        let answer = probe(&file, &names, spec, &tracers);
        if let Some(error) = &answer.error {
            fail(status, format_args!("{name}: {error}"));
            continue;
        }
        match args.format {
            _ if answer.points.is_empty() => {}
            Format::Json => json::write(out, name, &answer)?,
            _ => text::write(out, name, &answer, &tracers, has_point)?,
        }
        out.flush()?;
        (searched, has_point) = (searched + 1, has_point || !answer.points.is_empty());
        if answer.is_known || inputs.len() == 1 {
            (answer.notes.iter()).for_each(|note| complain(format_args!("{name}: {note}")));
        }
        unchecked.add_gaps(name, &answer.doubts);
        for (tracer, outcome) in outcomes(&answer, spec, &args.tracers) {
            match outcome {
                Outcome::Usable => {}
                Outcome::Unknown => {
                    unchecked.add(name, format_args!("the verdict for {tracer} is unknown"))
                }
                _ => *status = Status::Negative.max(*status),
            }
        }
    }
    let omissions = unchecked.finish();
    // Where something was not read, the point may be there.
    omissions.report(status);
    if searched == 0 && *status != Status::Failure {
        fail(status, "no file could be searched");
    } else if !has_point {
        if searched > 1 {
            complain(format_args!("none of {searched} files has the probe point"));
        }
        *status = Status::Negative.max(*status);
    }
    Ok(())
}

/// The outcomes that decide the exit code. Unless they are asked for, the tracers that can never read
/// a local variable do not count, and nor does SystemTap where every argument is for perf.
fn outcomes(answer: &Answer, spec: &Spec, asked: &[Tracer]) -> Vec<(Tracer, Outcome)> {
    let counted: &[Tracer] = match asked {
        _ if answer.points.is_empty() => &[],
        [] if spec.is_for_perf_only() => &[Tracer::Perf],
        [] => &[Tracer::Perf, Tracer::Systemtap],
        asked => asked,
    };
    counted
        .iter()
        .map(|&tracer| (tracer, answer.outcome(tracer)))
        .collect()
}
