//! Checks a file's DWARF with the default rules, and fails if there is an error.
//!
//!     cargo run --bin dwgen -- build examples/rh1709831/self-inlined.yaml
//!     cargo run --example lint -- a.out

use std::error::Error;
use std::process::ExitCode;

use opdwarf_linter::{DebugFile, Linter, Options, Severity};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: lint FILE")?;
    let file = DebugFile::open(path)?;
    let mut exit_code = ExitCode::SUCCESS;
    for finding in Linter::new(&file).check(&Options::default()) {
        let rule = finding.rule.name();
        println!("{}[{rule}]: {}", finding.severity, finding.message);
        if finding.severity == Severity::Error {
            exit_code = ExitCode::FAILURE;
        }
    }
    Ok(exit_code)
}
