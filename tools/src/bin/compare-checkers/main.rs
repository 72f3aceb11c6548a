//! Compares dwlint with LLVM's and libdwarf's checkers, on the rules' fixtures and on healthy files.
//!
//!     cargo run --release -p opdwarf-tools --bin compare-checkers -- --timeout 10 /usr/lib/debug

mod checker;
mod measure;
mod report;

use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use opdwarf_tools::{Result, project_path};

use checker::{Checker, Tool};

/// Prints, as Markdown, the faults that each checker catches and the healthy files that it rejects.
#[derive(Parser)]
struct Args {
    /// Healthy ELF files, or directories to search for them
    healthy: Vec<PathBuf>,
    /// How many seconds one checker has for one file
    #[arg(long, value_name = "S", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// List every fixture and file too
    #[arg(long)]
    each: bool,
    /// LLVM's checker
    #[arg(long, value_name = "PROGRAM", default_value = "llvm-dwarfdump-22")]
    llvm_dwarfdump: PathBuf,
    /// libdwarf's checker
    #[arg(long, value_name = "PROGRAM", default_value = "dwarfdump")]
    dwarfdump: PathBuf,
}

fn main() -> ExitCode {
    match compare(Args::parse()) {
        Ok(text) => {
            print!("{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("compare-checkers: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(args: Args) -> Result<String> {
    let programs = [
        (Tool::Dwlint, build_dwlint()?),
        (Tool::Llvm, args.llvm_dwarfdump),
        (Tool::Libdwarf, args.dwarfdump),
    ];
    let checkers = programs.map(|(tool, program)| Checker {
        tool,
        program,
        timeout_seconds: args.timeout,
    });
    let mut parts = vec![report::tools(&checkers)?];
    // One run at a time, so that no checker's time limit depends on another's load.
    let healthy = measure::healthy(&checkers, &args.healthy)?;
    let fixtures = measure::fixtures(&checkers)?;
    parts.push(report::summary(&checkers, &fixtures, &healthy));
    if args.each {
        parts.push(report::each(&checkers, fixtures.iter().chain(&healthy)));
    }
    Ok(parts.join("\n"))
}

/// Builds the checkout's dwlint and returns its path, since one found on `PATH` may be out of date.
fn build_dwlint() -> Result<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "--quiet", "--bin", "dwlint"])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(project_path("."))
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let path = messages
        .map_while(|message| message.ok())
        .filter(|message: &serde_json::Value| message["target"]["name"] == "dwlint")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from));
    Ok(path.ok_or("cargo did not build dwlint")?)
}
