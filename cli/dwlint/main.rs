//! `dwlint`: reports what is invalid in DWARF, and what will mislead a tracer.

mod about;
mod args;
mod baseline;
mod check;
mod compare;
mod config;
mod digest;
mod former_names;
mod json;
mod key;
#[cfg(test)]
#[path = "../manual.rs"]
mod manual;
mod names;
#[path = "../output.rs"]
mod output;
mod probe;
mod progress;
mod run;
mod sarif;
mod settings;
mod stats;
mod stored;
mod style;
mod suppression;
#[path = "../terminal.rs"]
mod terminal;
mod text;
mod totals;
mod unchecked;
#[path = "../yaml_files.rs"]
mod yaml_files;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use args::{Args, Format};
use opdwarf_linter::{Group, Selector};
use settings::Settings;
use terminal::{Status, complain};

fn main() -> ExitCode {
    let args = Args::read();
    terminal::run(|status| {
        let mut out = BufWriter::new(io::stdout().lock());
        if args.compare.has_stray_flag() {
            fail(status, compare::STRAY_FLAG);
            return Ok(());
        }
        if args.paths.is_empty() {
            let printed = about(&mut out, &args, status).and_then(|()| out.flush());
            return terminal::ignore_closed_pipe(printed);
        }
        if args.probe.is_asked() {
            probe::run(&mut out, &args, status)?;
        } else if args.stats.is_asked() {
            stats::run(&mut out, &args, status)?;
        } else if args.compare.is_asked() {
            compare::run(&mut out, &args, status)?;
        } else {
            match Settings::read(&args) {
                Ok((settings, baseline)) => run::run(&mut out, &args, &settings, baseline, status)?,
                Err(error) => fail(status, error),
            }
        }
        out.flush()
    })
}

/// The jobs that read no file: `--schema`, `--explain` and `--list-rules`.
fn about(out: &mut impl Write, args: &Args, status: &mut Status) -> io::Result<()> {
    match (args.schema, args.explain, args.format) {
        (Some(of), ..) => about::schema(out, of)?,
        (_, Some(Selector::Rule(rule)), _) => about::explain(out, rule)?,
        (_, Some(Selector::Group(group)), _) => about::list(out, &[group])?,
        (_, Some(_), _) => fail(status, "--explain takes a rule or group; see --list-rules"),
        (.., Format::Text) => about::list(out, Group::all())?,
        (.., Format::Json) => about::list_json(out)?,
        (.., Format::Sarif) => fail(status, "--list-rules prints only text or JSON"),
    }
    Ok(())
}

fn fail(status: &mut Status, message: impl std::fmt::Display) {
    complain(message);
    *status = Status::Failure;
}
