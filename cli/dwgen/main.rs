//! `dwgen`: builds ELF files from YAML models, and turns ELF files into such models.

mod annotate;
mod build;
mod cc;
mod dump;
mod encoding;
mod import;
mod kit;
mod recompilation;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use opdwarf::terminal;

/// Builds ELF files with any DWARF, valid or broken, from YAML models.
#[derive(Parser)]
#[command(name = "dwgen", version)]
struct Args {
    #[command(subcommand)]
    job: Job,
}

#[derive(Subcommand)]
enum Job {
    /// Build a model into an ELF file or assembly text
    Build(build::Args),
    /// Run a compiler, and give each VLIW operation in its output its own location
    Cc(cc::Args),
    /// Turn an ELF file's DWARF into a model that builds
    Dump(dump::Args),
    /// Turn code that LLVM compiled for Hexagon into a model with each operation's own location
    Import(import::Args),
    /// Add each operation's own line and inlined calls to the DWARF that LLVM wrote for Hexagon
    Annotate(annotate::Args),
    /// Write the conformance kit for op masks, or test a debugger or symbolizer with it
    Kit(kit::Args),
}

fn main() -> ExitCode {
    let args = Args::parse();
    terminal::run("dwgen", |status| {
        let result = match &args.job {
            Job::Build(args) => build::run(args),
            Job::Cc(args) => cc::run(args),
            Job::Dump(args) => dump::run(args),
            Job::Import(args) => import::run(args),
            Job::Annotate(args) => annotate::run(args),
            Job::Kit(args) => return kit::run(args, status),
        };
        if let Err(message) = result {
            status.fail(message);
        }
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
