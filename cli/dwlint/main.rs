//! `dwlint`: reports what is invalid in DWARF, and what will mislead a tracer.

mod json;
#[path = "../terminal.rs"]
mod terminal;
mod text;
#[path = "../yaml_files.rs"]
mod yaml_files;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum};
use opdwarf_linter::{DebugFile, Linter, Options, Rule, Severity, Vocabulary};
use terminal::{Status, complain};

/// Reports what is invalid in ELF files' DWARF, and what will mislead a debugger or tracer.
#[derive(Parser)]
#[command(name = "dwlint", version)]
struct Args {
    /// The executables, libraries, objects or kernel modules to check
    #[arg(value_name = "PATH", required_unless_present = "explain")]
    paths: Vec<PathBuf>,
    /// Turn on every rule, notes included
    #[arg(long)]
    all: bool,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
    /// In text, show this many findings of each rule in full; 0 shows all
    #[arg(long, value_name = "N", default_value_t = 3)]
    limit: usize,
    /// Report only the findings in this function, and all of them
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// A proposal whose codes to name and check; repeat for more
    #[arg(long, value_name = "FILE")]
    proposal: Vec<PathBuf>,
    /// Say what a rule finds and why it matters
    #[arg(long, value_name = "RULE", conflicts_with = "paths", hide_possible_values = true, value_parser = rule_parser())]
    explain: Option<&'static Rule>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One finding a line, never capped
    Json,
}

fn rule_parser() -> impl TypedValueParser<Value = &'static Rule> {
    let names = PossibleValuesParser::new(Rule::all().iter().map(|rule| rule.name()));
    names.try_map(|name| Rule::named(&name).ok_or("no such rule"))
}

fn main() -> ExitCode {
    let args = Args::parse();
    terminal::run(|status| {
        // Without a proposal, the tables of names are never built.
        let vocabulary =
            (!args.proposal.is_empty()).then(|| yaml_files::vocabulary(&args.proposal));
        let vocabulary = match vocabulary.transpose() {
            Ok(vocabulary) => vocabulary,
            Err(error) => {
                complain(error);
                *status = Status::Failure;
                return Ok(());
            }
        };
        let mut out = BufWriter::new(io::stdout().lock());
        if let Some(rule) = args.explain {
            text::explain(&mut out, rule)?;
        }
        for path in &args.paths {
            check(&mut out, path, &args, vocabulary.as_ref(), status)?;
            out.flush()?;
        }
        out.flush()
    })
}

fn check(
    out: &mut impl Write,
    path: &Path,
    args: &Args,
    vocabulary: Option<&Vocabulary>,
    status: &mut Status,
) -> io::Result<()> {
    let name = path.to_string_lossy();
    let file = match DebugFile::open(path) {
        Ok(file) => file,
        Err(error) => {
            complain(format_args!("{name}: {error}"));
            *status = Status::Failure;
            return Ok(());
        }
    };
    let mut options = Options::default();
    options.all = args.all;
    let mut linter = Linter::new(&file);
    if let Some(vocabulary) = vocabulary {
        linter = linter.with_vocabulary(vocabulary);
    }
    let mut findings = linter.check(&options);
    let total = findings.len();
    findings.retain(|finding| args.function.is_none() || finding.function == args.function);
    if findings
        .iter()
        .any(|finding| finding.severity == Severity::Error)
    {
        *status = Status::Negative.max(*status);
    }
    match args.format {
        Format::Json => findings
            .iter()
            .try_for_each(|finding| json::write(out, &name, finding)),
        Format::Text => {
            let shows_all = args.limit == 0 || args.function.is_some();
            let limit = if shows_all { usize::MAX } else { args.limit };
            text::write(out, &name, &linter, &mut findings, limit)?;
            out.flush()?;
            let scope = args.function.as_ref().map_or_else(String::new, |function| {
                format!(
                    " in a function named `{function}`, and {} elsewhere",
                    total - findings.len()
                )
            });
            complain(format_args!("{name}: {}{scope}", text::summary(&findings)));
            Ok(())
        }
    }
}
