//! `dwlint`: reports what is invalid in DWARF, and what will mislead a tracer.

mod about;
mod args;
mod baseline;
mod check;
mod compare;
mod config;
mod digest;
mod json;
mod key;
#[cfg(test)]
#[path = "../manual.rs"]
mod manual;
mod names;
#[path = "../output.rs"]
#[allow(dead_code, reason = "a baseline has a stricter check of its own")]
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
        match (args.schema, args.explain, args.list_rules, args.format) {
            _ if args.compare.has_stray_flag() => fail(status, compare::STRAY_FLAG),
            (Some(of), ..) => about::schema(&mut out, of)?,
            (_, Some(Selector::Rule(rule)), ..) => about::explain(&mut out, rule)?,
            (_, Some(Selector::Group(group)), ..) => about::list(&mut out, &[group])?,
            (_, Some(_), ..) => fail(status, "--explain takes a rule or group; see --list-rules"),
            (.., true, Format::Text) => about::list(&mut out, Group::all())?,
            (.., true, Format::Json) => about::list_json(&mut out)?,
            (.., true, Format::Sarif) => fail(status, "--list-rules prints only text or JSON"),
            _ if args.probe.is_asked() => probe::run(&mut out, &args, status)?,
            _ if args.stats.is_asked() => stats::run(&mut out, &args, status)?,
            _ if args.compare.is_asked() => compare::run(&mut out, &args, status)?,
            _ => match Settings::read(&args) {
                Ok((settings, baseline)) => run::run(&mut out, &args, &settings, baseline, status)?,
                Err(error) => fail(status, error),
            },
        }
        out.flush()
    })
}

fn fail(status: &mut Status, message: impl std::fmt::Display) {
    complain(message);
    *status = Status::Failure;
}
