//! `dwgen`: builds ELF files from YAML models, and turns ELF files into such models.

mod build;
mod dump;
mod import;
#[cfg(test)]
#[path = "../manual.rs"]
mod manual;
#[path = "../output.rs"]
mod output;
#[path = "../terminal.rs"]
mod terminal;
#[path = "../yaml_files.rs"]
mod yaml_files;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use terminal::{Status, complain};

/// Builds ELF files with any DWARF, valid or broken, from YAML models.
#[derive(Parser)]
#[command(name = "dwgen", version)]
struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build a model into an ELF file or assembly text
    Build(build::Args),
    /// Turn an ELF file's DWARF into a model that builds
    Dump(dump::Args),
    /// Turn code that LLVM compiled for Hexagon into a model with each operation's own location
    Import(import::Args),
}

fn main() -> ExitCode {
    let args = Args::parse();
    terminal::run(|status| {
        let result = match &args.command {
            Command::Build(args) => build::run(args),
            Command::Dump(args) => dump::run(args),
            Command::Import(args) => import::run(args),
        };
        if let Err(message) = result {
            complain(message);
            *status = Status::Failure;
        }
        Ok(())
    })
}
