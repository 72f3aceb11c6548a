//! `inline-chain`: prints an operation's chain of inlined calls.

mod access;
mod batch;
mod drop_in;
mod line;
mod list;
mod lookup;
mod oops;
mod print;
mod profile;
mod queries;
mod settings;
mod table;
mod vars;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use opdwarf::{companions, terminal, yaml_files};
use opdwarf_reader::{OpenOptions, SourceLine};
use queries::Wanted;
use settings::{Format, Settings};

/// Prints the chain of inlined calls of each operation at an address.
///
/// Without --pc it answers standard input, a line at a time: ADDRESS [OP_INDEX | view N]
#[derive(Parser)]
#[command(name = "inline-chain", version)]
#[command(group = clap::ArgGroup::new("job").conflicts_with_all(["pc", "op_index", "view"]))]
struct Args {
    /// The ELF, Mach-O, PE, COFF or Wasm file, or an archive's member as "lib.a(x.o)" [default: a.out]
    file: Option<PathBuf>,
    /// The file, as addr2line names it
    #[arg(short, long = "exe", value_name = "FILE", conflicts_with = "file")]
    exe: Option<PathBuf>,
    /// 0x1000, 1000, symbol, symbol+45, "symbol+0x2d/0x5c [module]" or .text+0x4dd
    #[arg(long, value_name = "ADDRESS")]
    pc: Option<String>,
    /// The operation's slot in the bundle [default: every slot]
    #[arg(long, value_name = "N", value_parser = opdwarf_text::parse_op_index)]
    op_index: Option<u8>,
    /// A location view of the address, from 0, or `all`
    #[arg(long, value_name = "N", value_parser = queries::view, conflicts_with = "op_index")]
    view: Option<Wanted>,
    /// Print only the operation's own file and line
    #[arg(long)]
    no_inlines: bool,
    /// The slice of a universal Mach-O file, such as arm64 or x86_64
    #[arg(long, value_name = "NAME")]
    arch: Option<String>,
    /// A description of the file's machine, or a model that has one
    #[arg(long, value_name = "FILE")]
    machine: Option<PathBuf>,
    /// Where to look for separate debug files, before /usr/lib/debug; repeat for more
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,
    /// Fetch no debug file from the servers in DEBUGINFOD_URLS
    #[arg(long)]
    no_debuginfod: bool,
    /// How to print the answers
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print each frame's return type, parameters and variables, with their types and locations
    #[arg(long, conflicts_with_all = ["list", "profile", "view"])]
    vars: bool,
    /// Say which type and member the load or store at the address touches (x86-64, AArch64, ppc64).
    /// With --profile, count the samples by type and member
    #[arg(long, conflicts_with = "view")]
    access: bool,
    /// For --access, the stripped file that has the code, as x.ko has for x.ko.debug
    #[arg(long, value_name = "FILE", requires = "access", conflicts_with_all = ["job", "view"])]
    code: Option<PathBuf>,
    /// Print a function, or else the whole file, bundle by bundle with each operation's chain
    #[arg(long, value_name = "FUNCTION", group = "job")]
    list: Option<Option<String>>,
    /// Print every operation of a source line with its chain, as for a breakpoint
    #[arg(long, value_name = "FILE:LINE[:COLUMN]", conflicts_with_all = ["job", "pc", "op_index", "view", "access", "code"])]
    line: Option<SourceLine>,
    /// Print the JSON Schema of the objects that a lookup, --line and --list print
    #[arg(long, exclusive = true)]
    schema: bool,
    /// As the first argument: take the flags and input of addr2line, llvm-symbolizer or llvm-addr2line, and print its output
    #[arg(long = "as", value_name = "NAME")]
    stand_in: Option<String>,
    #[command(flatten)]
    oops: oops::Args,
    #[command(flatten)]
    profile: profile::Args,
}

/// The one thing that a run of inline-chain does.
enum Job<'a> {
    Lookup(lookup::Request<'a>),
    List {
        function: Option<&'a str>,
        /// Whether the command line names the file, so that `function` cannot be meant for it.
        has_file: bool,
    },
    Line {
        wanted: &'a SourceLine,
        vars: bool,
    },
    Schema,
    Oops {
        log: &'a Path,
        modules: &'a [PathBuf],
    },
    Profile {
        samples: &'a Path,
        args: &'a profile::Args,
    },
}

impl Args {
    fn job(&self) -> Job<'_> {
        if let Some(function) = &self.list {
            Job::List {
                function: function.as_deref(),
                has_file: self.file.is_some() || self.exe.is_some(),
            }
        } else if let Some(wanted) = &self.line {
            let vars = self.vars;
            Job::Line { wanted, vars }
        } else if self.schema {
            Job::Schema
        } else if let Some(log) = &self.oops.oops {
            let modules = &self.oops.modules;
            Job::Oops { log, modules }
        } else if let Some(samples) = &self.profile.profile {
            let args = &self.profile;
            Job::Profile { samples, args }
        } else {
            let wanted = self.view.or(self.op_index.map(Wanted::Op));
            Job::Lookup(lookup::Request {
                pc: self.pc.as_deref(),
                wanted: wanted.unwrap_or(Wanted::Bundle),
                vars: self.vars,
                access: self.access,
                code: self.code.as_deref(),
            })
        }
    }

    fn settings(&self) -> Result<Settings, String> {
        let path = self.file.as_ref().or(self.exe.as_ref());
        let mut options = OpenOptions::default();
        options.architecture.clone_from(&self.arch);
        options.machine = yaml_files::machine(self.machine.as_deref(), None)?.map(Into::into);
        companions::add_places(&mut options, &self.debug_dir, !self.no_debuginfod);
        Ok(Settings {
            path: path.map_or_else(|| "a.out".into(), PathBuf::clone),
            options,
            format: self.format,
            no_inlines: self.no_inlines,
        })
    }
}

fn main() -> ExitCode {
    if let Some(exit_code) = drop_in::run_if_asked() {
        return exit_code;
    }
    let args = Args::parse();
    if args.stand_in.is_some() {
        let message = "--as must be the first argument, as the rest are the other command's";
        <Args as clap::CommandFactory>::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
    let settings = match args.settings() {
        Ok(settings) => settings,
        Err(message) => {
            return terminal::run("inline-chain", |status| {
                status.fail(message);
                Ok(())
            });
        }
    };
    terminal::run("inline-chain", |status| match args.job() {
        Job::Lookup(request) => lookup::run(&request, &settings, status),
        Job::List { function, has_file } => {
            list::run(function, has_file, args.access, &settings, status)
        }
        Job::Line { wanted, vars } => line::run(wanted, vars, &settings, status),
        Job::Schema => print::schema(),
        Job::Oops { log, modules } => {
            let (access, vars) = (args.access, args.vars);
            oops::run(
                log,
                modules,
                oops::Wanted { access, vars },
                &settings,
                status,
            )
        }
        Job::Profile {
            samples,
            args: flags,
        } => profile::run(samples, flags, args.access, &settings, status),
    })
}

#[cfg(test)]
mod manual {
    #[test]
    fn the_manual_and_completions_have_every_flag() {
        opdwarf_manual::write_and_check(<super::Args as clap::CommandFactory>::command());
    }
}
