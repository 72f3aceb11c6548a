//! `dwlint --probe`: which tracers can read a probe point's variables.

pub mod json;
mod text;

use std::io::{self, Write};
use std::path::Path;

use opdwarf::terminal::{Status, complain};
use opdwarf_gate::Unchecked;
use opdwarf_linter::Tracer;
use opdwarf_reader::OpenOptions;
use opdwarf_tracers::probe::{Answer, FileNames, probe};
use opdwarf_tracers::spec::Spec;
use opdwarf_tracers::verdict::Outcome;

use crate::args::{Args, Format};
use crate::omissions;

pub fn run(
    out: &mut impl Write,
    args: &Args,
    spec: &Spec,
    open: &OpenOptions,
    status: &mut Status,
) -> io::Result<()> {
    let is_asked = |tracer: &Tracer| args.tracers.is_empty() || args.tracers.contains(tracer);
    let tracers: Vec<Tracer> = Tracer::all().iter().copied().filter(is_asked).collect();
    let mut unchecked = Unchecked::new(args.allow_incomplete, open);
    let inputs = unchecked.find(&args.paths, open);

    let (mut searched, mut has_point) = (0, false);
    for input in &inputs {
        let name = input.name();
        let file = match input.open(open) {
            Ok(file) => file,
            Err(error) => {
                omissions::not_opened(&mut unchecked, input, &error, status);
                continue;
            }
        };
        unchecked.opened(&file);
        let path = std::path::absolute(name).unwrap_or_else(|_| name.into());
        let stem = Path::new(name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let names = FileNames {
            path: &path.to_string_lossy(),
            stem: stem.split('.').next().unwrap_or_default(),
        };
        let answer = probe(&file, &names, spec, &tracers);
        if let Some(error) = &answer.error {
            status.fail(format_args!("{name}: {error}"));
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
    omissions::report(&omissions, status);
    if searched == 0 && *status != Status::Failure {
        status.fail("no file could be searched");
    } else if !has_point {
        if searched > 1 {
            complain(format_args!("none of {searched} files has the probe point"));
        }
        status.raise(Status::Negative);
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
