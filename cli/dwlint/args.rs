//! The command line.

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};
use opdwarf_linter::{Level, Selector, Tracer, UnknownName, UnknownTracer};

const AFTER_HELP: &str = "RULES are rules or groups (see --list-rules), `all`, `warnings` or `notes`, \
with commas between.\nA later level beats an earlier one, and any flag beats dwlint.toml.\n\n\
The exit code is 1 if there is an error, and otherwise 2 if something could not be checked.";

/// Reports what is invalid in ELF files' DWARF, and what will mislead a debugger or tracer.
#[derive(Parser)]
#[command(name = "dwlint", version, after_help = AFTER_HELP)]
#[command(group = clap::ArgGroup::new("job").conflicts_with_all(["about", "write_baseline"]))]
pub struct Args {
    /// The executables, libraries, objects, kernel modules, archives or directories to check
    #[arg(value_name = "PATH", required_unless_present = "about")]
    pub paths: Vec<PathBuf>,
    /// Turn on every rule, notes included
    #[arg(long)]
    pub all: bool,
    /// Turn on the rules for perf, systemtap, bpftrace or btf; with --probe, ask only these
    #[arg(long = "for", value_name = "TRACERS", value_delimiter = ',', value_parser = tracer,
        conflicts_with_all = ["about", "stats"])]
    pub tracers: Vec<Tracer>,
    /// Leave these rules out
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = selector)]
    allow: Vec<Selector>,
    /// Report these rules as warnings
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = selector)]
    warn: Vec<Selector>,
    /// Report these rules as errors, which fail the run
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = selector)]
    deny: Vec<Selector>,
    /// The three above, in the order given.
    #[arg(skip)]
    pub levels: Vec<(Selector, Level)>,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// In text, show this many findings of each rule in each file in full; 0 shows all, in SARIF too
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// For SARIF, the path that the repository had when it was built, if that was elsewhere
    #[arg(long, value_name = "DIR")]
    pub source_root: Option<String>,
    /// Report only the findings in this function, and all of them; `add` or `List::add` is enough for C++
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// A proposal whose codes to name and check; repeat for more
    #[arg(long, value_name = "FILE")]
    pub proposal: Vec<PathBuf>,
    /// Look here for separate debug files, by debug link and build id; repeat for more
    #[arg(long, value_name = "DIR")]
    pub debug_dir: Vec<PathBuf>,
    /// Pass even if part of the input could not be checked, such as a file whose debug file is missing
    #[arg(long, conflicts_with = "about")]
    pub allow_incomplete: bool,
    /// Read this, not the dwlint.toml in the working directory or above it
    #[arg(long, value_name = "FILE", overrides_with = "no_config")]
    pub config: Option<PathBuf>,
    /// Read no dwlint.toml
    #[arg(long)]
    pub no_config: bool,
    /// Report only the findings that this file does not list
    #[arg(long, value_name = "FILE", overrides_with = "no_baseline")]
    pub baseline: Option<PathBuf>,
    /// Ignore the baseline that dwlint.toml names
    #[arg(long)]
    pub no_baseline: bool,
    /// Accept every present finding, by listing it in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["function", "about"])]
    pub write_baseline: Option<PathBuf>,
    #[command(flatten)]
    pub probe: crate::probe::Args,
    #[command(flatten)]
    pub stats: crate::stats::Args,
    #[command(flatten)]
    pub compare: crate::compare::Args,
    /// Say what a rule finds and why it matters, or list a group's rules
    #[arg(long, value_name = "RULE", group = "about", conflicts_with = "paths", value_parser = selector)]
    pub explain: Option<Selector>,
    /// List the rules by group, as text or JSON
    #[arg(long, group = "about", conflicts_with = "paths")]
    pub list_rules: bool,
    /// Print the JSON Schema of a finding, file or probe point
    #[arg(long, value_name = "OF", group = "about", conflicts_with = "paths")]
    pub schema: Option<Schema>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One finding a line, never capped
    Json,
    /// One SARIF 2.1.0 log for all files
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Schema {
    Finding,
    Config,
    Baseline,
    Probe,
}

fn selector(name: &str) -> Result<Selector, UnknownName> {
    name.trim().parse()
}

fn tracer(name: &str) -> Result<Tracer, UnknownTracer> {
    name.trim().parse()
}

impl Args {
    /// Exits on a mistake.
    pub fn read() -> Self {
        let matches = Self::command().get_matches();
        let mut args = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let flags = [
            ("allow", &args.allow, Level::Allow),
            ("warn", &args.warn, Level::Warn),
            ("deny", &args.deny, Level::Deny),
        ];
        let mut levels = Vec::new();
        for (flag, selectors, level) in flags {
            let places = matches.indices_of(flag).into_iter().flatten();
            levels.extend(places.zip(selectors.iter().map(|&it| (it, level))));
        }
        levels.sort_by_key(|&(place, _)| place);
        args.levels = levels.into_iter().map(|(_, level)| level).collect();
        args
    }
}
