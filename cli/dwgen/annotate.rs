//! `dwgen annotate`

use std::path::PathBuf;

use opdwarf::output;
use opdwarf::terminal::complain;
use opdwarf_annotator::{Annotation, Options};

use crate::encoding::EncodingArg;
use crate::recompilation::Recompilation;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recompilation: Recompilation,
    /// The object, the archive or the linked image that has the code
    #[arg(long, value_name = "FILE")]
    object: PathBuf,
    /// The file to write, which may be FILE itself, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// How operations are written in the line table
    #[arg(long, default_value = "portable")]
    encoding: EncodingArg,
}

pub fn run(args: &Args) -> Result<(), String> {
    args.recompilation.check_output(&args.output)?;
    let mut options = Options::default();
    options.encoding = args.encoding.into();
    options.import = args.recompilation.options();
    let file = std::fs::read(&args.object)
        .map_err(|error| format!("{}: {error}", args.object.display()))?;
    let annotation =
        opdwarf_annotator::annotate(&args.recompilation.ir, &file, &args.object, &options)
            .map_err(|error| error.to_string())?;
    for warning in &annotation.warnings {
        complain(format_args!("warning: {warning}"));
    }
    // A second run leaves even the file's time as it is, so that `make` has nothing to do.
    let is_in_place = same_file::is_same_file(&args.object, &args.output).unwrap_or(false);
    if !is_in_place || annotation.bytes != file {
        output::write(&args.output, &annotation.bytes, is_executable(&args.object))?;
    }
    complain(format_args!(
        "{}: {}",
        args.object.display(),
        summary(&annotation)
    ));
    Ok(())
}

fn summary(annotation: &Annotation) -> String {
    let Annotation {
        annotated,
        operations,
        already_annotated,
        kept,
        ..
    } = *annotation;
    let all = annotated + already_annotated + kept;
    let mut summary =
        format!("annotated {annotated} of {all} functions, with {operations} operations");
    if already_annotated > 0 {
        summary += &format!("; already annotated: {already_annotated}");
    }
    if kept > 0 {
        summary += &format!("; left as the compiler wrote them: {kept}");
    }
    summary
}

#[cfg(unix)]
fn is_executable(path: &std::path::Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    (path.metadata()).is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &std::path::Path) -> bool {
    false
}
