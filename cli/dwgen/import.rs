//! `dwgen import`

use std::path::PathBuf;

use opdwarf::output;
use opdwarf::terminal::complain;

use crate::recompilation::Recompilation;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recompilation: Recompilation,
    /// The relocatable file or the linked image that has the code
    #[arg(long)]
    object: PathBuf,
    /// The model to write, or - for standard output
    #[arg(short, long, value_name = "MODEL", default_value = "-")]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<(), String> {
    output::check(&args.output, &args.object, "object")?;
    args.recompilation.check_output(&args.output)?;
    let options = args.recompilation.options();
    let import = opdwarf_importer::import(&args.recompilation.ir, &args.object, &options)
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
