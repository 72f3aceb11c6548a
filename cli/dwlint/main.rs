//! `dwlint`: reports what is invalid in DWARF, and what will mislead a tracer.

mod about;
mod args;
mod compare;
mod digest;
mod json;
mod omissions;
mod parallel;
mod probe;
mod progress;
mod run;
mod settings;
mod stats;
mod style;
mod text;
mod totals;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use opdwarf::terminal::{self, Status};

use args::{Args, Job};

fn main() -> ExitCode {
    let args = Args::read();
    terminal::run("dwlint", |status| {
        let job = match args.job() {
            Ok(job) => job,
            Err(message) => {
                status.fail(message);
                return Ok(());
            }
        };
        let mut out = BufWriter::new(io::stdout().lock());
        let printed = run(&mut out, job, &args, status).and_then(|()| out.flush());
        // A job that reads no file has no result that a closed pipe could hide.
        if args.paths.is_empty() {
            return terminal::ignore_closed_pipe(printed);
        }
        printed
    })
}

fn run(out: &mut impl Write, job: Job<'_>, args: &Args, status: &mut Status) -> io::Result<()> {
    let started = match job {
        Job::Explain(rule) => return about::explain(out, rule),
        Job::ListRules(groups) => return about::list(out, &groups),
        Job::ListRulesAsJson => return about::list_json(out),
        Job::Schema(schema) => return about::schema(out, schema),
        Job::Check => settings::read_with_baseline(args)
            .map(|(settings, baseline)| run::run(out, args, &settings, baseline, status)),
        Job::Compare(limits) => settings::read_with_baseline(args).map(|(settings, baseline)| {
            compare::run(out, args, limits, &settings, baseline, status)
        }),
        Job::Stats => settings::read_with_baseline(args)
            .map(|(settings, _)| stats::run(out, args, &settings, status)),
        Job::Probe(spec) => {
            settings::read(args).map(|settings| probe::run(out, args, spec, &settings.open, status))
        }
    };
    started.unwrap_or_else(|error| {
        status.fail(error);
        Ok(())
    })
}

#[cfg(test)]
mod manual {
    #[test]
    fn the_manual_and_completions_have_every_flag() {
        opdwarf_manual::write_and_check(<super::Args as clap::CommandFactory>::command());
    }
}
