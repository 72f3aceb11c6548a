//! `dwgen build`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use opdwarf::{output, yaml_files};
use opdwarf_producer::{Format, Options};

use crate::encoding::EncodingArg;

#[derive(clap::Args)]
pub struct Args {
    /// The YAML model, or - for standard input
    model: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "a.out")]
    output: PathBuf,
    /// The kind of file [default: the model's, else exec]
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

pub fn run(args: &Args) -> Result<(), String> {
    let (model, model_name) = (yaml_files::read(&args.model)?, args.model.display());
    output::check(&args.output, &args.model, "model")?;
    args.proposal
        .iter()
        .try_for_each(|proposal| output::check(&args.output, proposal, "proposal"))?;
    let mut options = Options::default();
    options.name = model_name.to_string();
    options.directory = args.model.parent().map(Path::to_owned);
    options.vocabulary = yaml_files::vocabulary(&args.proposal)?;
    options.format = args.format.map(|format| match format {
        FormatArg::Exec => Format::Exec,
        FormatArg::Rel => Format::Rel,
        FormatArg::Asm => Format::Asm,
    });
    options.encoding = args.encoding.map(Into::into);
    let elf = opdwarf_producer::build(&model, &options).map_err(|invalid| {
        yaml_files::show(invalid.mistakes());
        format!("{model_name}: {invalid}, so nothing was written")
    })?;
    for proposal in &elf.proposals {
        output::check(&args.output, proposal, "proposal")?;
    }
    if let Some(machine) = &elf.machine {
        output::check(&args.output, machine, "machine description")?;
    }
    output::write(&args.output, &elf.bytes, elf.format == Format::Exec)
}
