//! Measures the share of wrong facts that dwlint finds.
//!
//!     cargo run --release -p opdwarf-tools --bin change-facts -- [SOURCE...] [--seed N] [--changes N]
//!
//! It compiles each source with GCC and clang for x86-64 and AArch64, changes one fact at a time in a
//! copy of the result, and runs dwlint's default rules. docs/measurements.md has the method.

#![allow(
    non_upper_case_globals,
    reason = "the standard's names are matched as patterns"
)]

mod build;
mod change;
mod frames;
mod scopes;
mod tables;
mod types;

use std::collections::BTreeMap;
use std::path::PathBuf;

use build::{Build, COMPILERS};
use change::{Change, Changes};
use clap::Parser;
use opdwarf_dwarf::meaning::Units;
use opdwarf_linter::{DebugFile, Linter, Options};
use opdwarf_tools::{Result, project_path};

#[derive(Parser)]
struct Args {
    /// C sources, each of which becomes a library. The default is a sample of the tests
    sources: Vec<PathBuf>,
    /// Chooses the changes
    #[arg(long, default_value = "1")]
    seed: u64,
    /// How many changes of each kind to try for each compiler and source
    #[arg(long, default_value = "10")]
    changes: usize,
    /// Print each contradiction that is not found
    #[arg(long)]
    missed: bool,
}

/// The results for one kind of change.
#[derive(Default)]
struct Tally {
    tried: usize,
    contradictory: usize,
    found: usize,
}

/// How many errors and warnings each rule reports.
fn findings(bytes: Vec<u8>) -> Result<BTreeMap<&'static str, usize>> {
    let mut counts = BTreeMap::new();
    for finding in Linter::new(&DebugFile::from_bytes(bytes)?).check(&Options::default()) {
        *counts.entry(finding.rule.name()).or_default() += 1;
    }
    Ok(counts)
}

fn possible_changes(build: &Build, seed: u64) -> Result<BTreeMap<&'static str, Vec<Change>>> {
    let file = DebugFile::from_bytes(build.bytes.clone())?;
    let (units, mut changes) = (Units::new(&file), Changes::new(build, seed));
    for index in 0..units.count() {
        let unit = units.get(index).map_err(|damage| damage.to_string())?;
        scopes::add(&mut changes, &units, unit);
        types::add(&mut changes, &units, unit);
        tables::add_lines(&mut changes, unit);
    }
    tables::add_address_ranges(&mut changes, &units);
    frames::add(&mut changes, &units);
    Ok(changes.shuffled())
}

fn main() -> Result<()> {
    let mut args = Args::parse();
    if args.sources.is_empty() {
        args.sources.push(project_path("tests/samples/sample.c"));
    }
    let mut tallies = BTreeMap::<_, Tally>::new();
    for source in &args.sources {
        for compiler in COMPILERS {
            let build = Build::new(compiler, source)?;
            let known = findings(build.bytes.clone())?;
            eprintln!(
                "{} with {}, unchanged: {known:?}",
                source.display(),
                compiler[0]
            );
            for (kind, changes) in possible_changes(&build, args.seed)? {
                let tally = tallies.entry(kind).or_default();
                for change in changes.iter().take(args.changes) {
                    tally.tried += 1;
                    if !change.contradicts {
                        continue;
                    }
                    tally.contradictory += 1;
                    let counts = findings(change.applied_to(&build.bytes))?;
                    if counts
                        .iter()
                        .any(|(rule, count)| count > known.get(rule).unwrap_or(&0))
                    {
                        tally.found += 1;
                    } else if args.missed {
                        eprintln!("  missed: {kind}: {}", change.description);
                    }
                }
            }
        }
    }
    print_table(&tallies);
    Ok(())
}

fn print_table(tallies: &BTreeMap<&str, Tally>) {
    let print_row = |kind: &str,
                     Tally {
                         tried,
                         contradictory,
                         found,
                     }: &Tally| {
        let share = (100 * found).checked_div(*contradictory);
        let share = share.map_or_else(String::new, |share| format!("{share}%"));
        println!("| {kind} | {tried} | {contradictory} | {found} | {share} |");
    };
    println!("| Changed fact | Drawn | Contradictory | Found | Share |\n|---|---|---|---|---|");
    let mut total = Tally::default();
    for (kind, tally) in tallies {
        print_row(kind, tally);
        total.tried += tally.tried;
        total.contradictory += tally.contradictory;
        total.found += tally.found;
    }
    print_row("All", &total);
}
