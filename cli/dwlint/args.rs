//! The command line, and the job that it asks for.

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};
use opdwarf_gate::compare::{Limits, RegressionKind};
use opdwarf_linter::{Group, Level, Rule, Selector, Tracer, UnknownName, UnknownTracer};
use opdwarf_tracers::spec::Spec;

const AFTER_HELP: &str = "RULES are rules or groups (see --list-rules), `all`, `warnings` or `notes`, \
with commas between.\nA later level beats an earlier one, and any flag beats dwlint.toml.\n\n\
The exit code is 1 if there is an error, and otherwise 2 if something could not be checked.";

/// Reports what is invalid in binaries' DWARF, and what will mislead a debugger or tracer.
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
    /// The selectors of `--allow`, `--warn` and `--deny`, in the order given.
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
    /// A description of the file's machine, or a model that has one
    #[arg(long, value_name = "FILE")]
    pub machine: Option<PathBuf>,
    /// Look here for separate debug files, by debug link and build id; repeat for more
    #[arg(long, value_name = "DIR")]
    pub debug_dir: Vec<PathBuf>,
    /// Fetch no debug file from the servers in DEBUGINFOD_URLS
    #[arg(long)]
    pub no_debuginfod: bool,
    /// The stripped file that has the code of a separate debug file, if it does not lie beside it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["about", "job"])]
    pub code: Option<PathBuf>,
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
    /// Measure the location coverage of parameters and locals, and list the --limit worst functions
    /// (10), or the variables of a --function
    #[arg(long, group = "job", help_heading = "Coverage")]
    #[arg(conflicts_with_all = ["all", "allow", "warn", "deny", "baseline"])]
    stats: bool,
    /// Take two paths, OLD and NEW, list what got worse in NEW, and exit with 1 if anything did
    #[arg(long, group = "job", help_heading = "Coverage")]
    compare: bool,
    /// With --compare: by how many percentage points one function's coverage may fall [default: 10]
    #[arg(long, value_name = "POINTS", value_parser = points, help_heading = "Coverage")]
    max_drop: Option<f64>,
    /// With --compare: the same for all matched functions together [default: 1]
    #[arg(long, value_name = "POINTS", value_parser = points, help_heading = "Coverage")]
    max_total_drop: Option<f64>,
    /// With --compare: pass with up to this many regressions, other than dwarf-lost and total-coverage [default: 0]
    #[arg(long, value_name = "N", help_heading = "Coverage")]
    max_regressions: Option<usize>,
    /// With --compare: list all kinds of regression, but fail only on these
    #[arg(
        long,
        value_name = "KINDS",
        value_delimiter = ',',
        help_heading = "Coverage"
    )]
    fail_on: Vec<FailOn>,
    /// Say what a rule finds and why it matters, or list a group's rules
    #[arg(long, value_name = "RULE", group = "about", conflicts_with = "paths", value_parser = selector)]
    explain: Option<Selector>,
    /// List the rules by group, as text or JSON
    #[arg(long, group = "about", conflicts_with = "paths")]
    list_rules: bool,
    /// Print the JSON Schema of a finding, file or probe point
    #[arg(long, value_name = "OF", group = "about", conflicts_with = "paths")]
    schema: Option<Schema>,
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

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// A file or a function is still there, and its DWARF is not
    DwarfLost,
    /// A parameter has no location at an entry where it had one
    ParameterLost,
    /// A new copy of a function is inlined into itself
    SelfInlined,
    /// A function's coverage fell by more than --max-drop
    Coverage,
    /// That of all matched functions fell by more than --max-total-drop
    TotalCoverage,
    /// Any other finding that the old build lacks
    Finding,
}

impl From<FailOn> for RegressionKind {
    fn from(kind: FailOn) -> Self {
        match kind {
            FailOn::DwarfLost => Self::DwarfLost,
            FailOn::ParameterLost => Self::ParameterLost,
            FailOn::SelfInlined => Self::SelfInlined,
            FailOn::Coverage => Self::Coverage,
            FailOn::TotalCoverage => Self::TotalCoverage,
            FailOn::Finding => Self::Finding,
        }
    }
}

/// The one thing that a run of dwlint does.
pub enum Job<'a> {
    Check,
    Probe(&'a Spec),
    Stats,
    Compare(Limits),
    Explain(&'static Rule),
    ListRules(Vec<&'static Group>),
    ListRulesAsJson,
    Schema(Schema),
}

fn points(text: &str) -> Result<f64, &'static str> {
    match text.trim().trim_end_matches('%').parse() {
        Ok(points @ 0.0..=100.0) => Ok(points),
        _ => Err("expected a number from 0 to 100"),
    }
}

fn selector(name: &str) -> Result<Selector, UnknownName> {
    name.trim().parse()
}

fn tracer(name: &str) -> Result<Tracer, UnknownTracer> {
    name.trim().parse()
}

impl Args {
    /// Parses the command line, and exits if it is invalid.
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
            levels.extend(places.zip(selectors.iter().map(|&selector| (selector, level))));
        }
        levels.sort_by_key(|&(place, _)| place);
        args.levels = levels.into_iter().map(|(_, level)| level).collect();
        args
    }

    /// The job that the flags ask for, or why they do not go together.
    pub fn job(&self) -> Result<Job<'_>, &'static str> {
        // clap's `requires` is silent where the missing flag conflicts with one that is given.
        let has_limit = self.max_drop.or(self.max_total_drop).is_some()
            || self.max_regressions.is_some()
            || !self.fail_on.is_empty();
        if has_limit && !self.compare {
            return Err(
                "--max-drop, --max-total-drop, --max-regressions and --fail-on are for --compare",
            );
        }
        if let Some(schema) = self.schema {
            return Ok(Job::Schema(schema));
        }
        match self.explain {
            Some(Selector::Rule(rule)) => return Ok(Job::Explain(rule)),
            Some(Selector::Group(group)) => return Ok(Job::ListRules(vec![group])),
            Some(_) => return Err("--explain takes a rule or group; see --list-rules"),
            None => {}
        }
        if self.code.is_some() && !matches!(&self.paths[..], [only] if !only.is_dir()) {
            return Err("--code takes the code of one debug file, so give just that file as PATH");
        }
        if self.compare && self.paths.len() != 2 {
            return Err("--compare takes two paths: OLD and NEW");
        }
        let (job, sarif_error) = if self.list_rules {
            let job = match self.format {
                Format::Json => Job::ListRulesAsJson,
                _ => Job::ListRules(Group::all().to_vec()),
            };
            (job, "--list-rules prints only text or JSON")
        } else if let Some(spec) = &self.probe {
            (Job::Probe(spec), "--probe prints only text or JSON")
        } else if self.stats {
            (Job::Stats, "--stats prints only text or JSON")
        } else if self.compare {
            (
                Job::Compare(self.limits()),
                "--compare prints only text or JSON",
            )
        } else {
            return Ok(Job::Check);
        };
        if self.format == Format::Sarif {
            return Err(sarif_error);
        }
        Ok(job)
    }

    fn limits(&self) -> Limits {
        let fail_on = if self.fail_on.is_empty() {
            FailOn::value_variants()
        } else {
            &self.fail_on
        };
        Limits {
            max_drop: self.max_drop.unwrap_or(10.0),
            max_total_drop: self.max_total_drop.unwrap_or(1.0),
            max_regressions: self.max_regressions.unwrap_or(0),
            fail_on: fail_on.iter().map(|&kind| kind.into()).collect(),
        }
    }

    /// How many rows a list of `--stats` or `--compare` shows. One function's rows are all shown.
    pub fn row_limit(&self, default: usize) -> usize {
        match (self.limit, &self.function) {
            (Some(0), _) | (None, Some(_)) => usize::MAX,
            (limit, _) => limit.unwrap_or(default),
        }
    }
}
