//! `dwgen`: builds ELF files from YAML models.

mod output;
#[path = "../terminal.rs"]
mod terminal;
#[path = "../yaml_files.rs"]
mod yaml_files;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};

use opdwarf_producer::{Encoding, Format, Options};
use terminal::{Status, complain};

/// Builds ELF files with per-operation DWARF from YAML models.
#[derive(Parser)]
#[command(name = "dwgen", version)]
struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build a program model into an ELF file with DWARF 5
    Build(Build),
}

#[derive(clap::Args)]
struct Build {
    /// The YAML model, or - for standard input
    model: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "a.out")]
    output: PathBuf,
    /// The kind of ELF file [default: the model's, else exec]
    #[arg(long)]
    format: Option<FormatArg>,
    /// How operations are written in the line table [default: the model's, else portable]
    #[arg(long)]
    encoding: Option<EncodingArg>,
    /// A proposal whose names the model may use; repeat for more
    #[arg(long, value_name = "FILE")]
    proposal: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatArg {
    /// An executable, with each function at its model address
    Exec,
    /// A relocatable object, with each function in a section of its own
    Rel,
    /// Commented GNU assembler text
    Asm,
}

#[derive(Clone, Copy, ValueEnum)]
enum EncodingArg {
    /// A row for every operation, by opcodes that most readers decode correctly
    Portable,
    /// Only the rows that the rules need, by any opcode
    Compact,
    /// No op_index and no masks: a bundle has its first operation's chain
    Legacy,
}

fn main() -> ExitCode {
    let Command::Build(args) = Args::parse().command;
    terminal::run(|status| {
        if let Err(message) = build(&args) {
            complain(message);
            *status = Status::Failure;
        }
        Ok(())
    })
}

fn build(args: &Build) -> Result<(), String> {
    let (model_name, output_name) = (args.model.display(), args.output.display());
    let model = yaml_files::read(&args.model)?;
    if args.model.canonicalize().is_ok_and(|model| {
        args.output
            .canonicalize()
            .is_ok_and(|output| output == model)
    }) {
        return Err(format!("the output {output_name} is the model itself"));
    }
    let mut options = Options::default();
    options.name = model_name.to_string();
    options.directory = args.model.parent().map(Path::to_owned);
    options.vocabulary = yaml_files::vocabulary(&args.proposal)?;
    options.format = args.format.map(|format| match format {
        FormatArg::Exec => Format::Exec,
        FormatArg::Rel => Format::Rel,
        FormatArg::Asm => Format::Asm,
    });
    options.encoding = args.encoding.map(|encoding| match encoding {
        EncodingArg::Portable => Encoding::Portable,
        EncodingArg::Compact => Encoding::Compact,
        EncodingArg::Legacy => Encoding::Legacy,
    });
    let elf = opdwarf_producer::build(&model, &options).map_err(|invalid| {
        yaml_files::show(invalid.mistakes());
        format!("{model_name}: {invalid}, so nothing was written")
    })?;
    match output::write(&args.output, &elf.bytes, elf.format == Format::Exec) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write {output_name}: {error}"))
        }
        _ => Ok(()),
    }
}
