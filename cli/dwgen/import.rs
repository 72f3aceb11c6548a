//! `dwgen import`

use std::path::PathBuf;

use opdwarf::output;
use opdwarf::terminal::complain;
use opdwarf_importer::Options;

#[derive(clap::Args)]
pub struct Args {
    /// The LLVM IR, as text or bitcode, that the code was compiled from with -g
    #[arg(value_name = "IR", required = true)]
    ir: Vec<PathBuf>,
    /// The relocatable file or the linked image that has the code
    #[arg(long)]
    object: PathBuf,
    /// The model to write, or - for standard output
    #[arg(short, long, value_name = "MODEL", default_value = "-")]
    output: PathBuf,
    /// The llc to run [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// The llvm-objdump to run [default: the one beside llc]
    #[arg(long, value_name = "PROGRAM")]
    objdump: Option<PathBuf>,
    /// The options that the code was compiled with, as clang or llc takes them
    #[arg(last = true, value_name = "COMPILER_OPTION")]
    compiler_options: Vec<String>,
}

pub fn run(args: &Args) -> Result<(), String> {
    output::check(&args.output, &args.object, "object")?;
    args.ir
        .iter()
        .try_for_each(|ir| output::check(&args.output, ir, "IR"))?;
    for program in args.llc.iter().chain(&args.objdump) {
        output::check(&args.output, program, "program")?;
    }
    let mut options = Options::default();
    options.llc = args.llc.clone();
    options.objdump = args.objdump.clone();
    options.compiler_options = args.compiler_options.clone();
    let import = opdwarf_importer::import(&args.ir, &args.object, &options)
        .map_err(|error| error.to_string())?;
    import
        .warnings
        .iter()
        .for_each(|warning| complain(format_args!("warning: {warning}")));
    output::write_text(&args.output, import.model.as_bytes())?;
    complain(format_args!(
        "{}: mapped {} of {} operations, in {} of {} packets",
        args.object.display(),
        import.mapped_operations,
        import.operations,
        import.packets - import.unmapped_packets,
        import.packets
    ));
    if import.mismatches.is_empty() {
        return Ok(());
    }
    import.mismatches.iter().for_each(complain);
    Err("the model is written without the functions that differ".to_owned())
}
