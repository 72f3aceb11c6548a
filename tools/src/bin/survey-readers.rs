//! Measures which of the installed DWARF readers decode `op_index` correctly.
//! `docs/conformance.md` describes the cases.

use std::process::ExitCode;

use clap::Parser;
use opdwarf_tools::{Result, survey};

/// Prints the table of which installed readers decode op_index correctly.
#[derive(Parser)]
struct Args {
    /// Show this case's expected rows beside each reader's, in place of the table
    case: Option<String>,
    /// Show only this reader, such as readelf-wl, with all that it printed
    reader: Option<String>,
}

fn main() -> ExitCode {
    match report(&Args::parse()) {
        Ok(text) => {
            print!("{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("survey-readers: {error}");
            ExitCode::FAILURE
        }
    }
}

fn report(args: &Args) -> Result<String> {
    let mut cases = survey::cases()?;
    let mut readers = survey::readers(&std::env::var_os("PATH").unwrap_or_default());
    select(&mut cases, args.case.as_deref(), "case", |case| &case.name)?;
    select(&mut readers, args.reader.as_deref(), "reader", |reader| {
        &reader.name
    })?;
    let cells = survey::measure(&cases, &readers)?;
    Ok(match args.case {
        None => survey::table(&readers, &cells),
        Some(_) => {
            let details = cells
                .iter()
                .map(|cell| survey::detail(cell, args.reader.is_some()));
            details.collect::<Vec<_>>().join("\n")
        }
    })
}

fn select<T>(
    items: &mut Vec<T>,
    wanted: Option<&str>,
    noun: &str,
    name: fn(&T) -> &str,
) -> Result<()> {
    let Some(wanted) = wanted else { return Ok(()) };
    let names = items.iter().map(name).collect::<Vec<_>>().join(", ");
    items.retain(|item| name(item) == wanted);
    if items.is_empty() {
        return Err(format!("there is no {noun} `{wanted}`; the {noun}s are {names}").into());
    }
    Ok(())
}
