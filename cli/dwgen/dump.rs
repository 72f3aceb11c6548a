//! `dwgen dump`

use std::path::PathBuf;

use opdwarf::terminal::complain;
use opdwarf::{output, yaml_files};
use opdwarf_dumper::{Error, Options};

#[derive(clap::Args)]
pub struct Args {
    /// The ELF file
    file: PathBuf,
    /// The model to write, or - for standard output
    #[arg(short, long, value_name = "MODEL", default_value = "-")]
    output: PathBuf,
    /// Keep only the function with this name, linkage name or symbol, and what it refers to
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// With --function, keep the members of types that only pointers lead to
    #[arg(long, requires = "function")]
    whole_types: bool,
    /// Write line tables as rows, and not as opcodes
    #[arg(long)]
    rows: bool,
    /// A proposal whose names to use; repeat for more
    #[arg(long, value_name = "FILE")]
    proposal: Vec<PathBuf>,
    /// A description of the file's machine, or a model that has one
    #[arg(long, value_name = "FILE")]
    machine: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<(), String> {
    output::check(&args.output, &args.file, "ELF file")?;
    args.proposal
        .iter()
        .try_for_each(|proposal| output::check(&args.output, proposal, "proposal"))?;
    let mut options = Options::default();
    options.machine = yaml_files::machine(args.machine.as_deref(), Some(&args.output))?;
    options.function = args.function.clone();
    options.whole_types = args.whole_types;
    options.rows = args.rows;
    options.vocabulary = yaml_files::vocabulary(&args.proposal)?;
    let name = args.file.display();
    let dump = opdwarf_dumper::dump_file(&args.file, &options).map_err(|error| match error {
        Error::TooLarge => format!("{name}: {error} with --function NAME"),
        _ => format!("{name}: {error}"),
    })?;
    for warning in &dump.warnings {
        complain(format_args!("{name}: warning: {warning}"));
    }
    output::write_text(&args.output, dump.model.as_bytes())
}
