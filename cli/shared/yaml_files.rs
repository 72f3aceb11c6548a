//! Reads models, proposals and machine descriptions, and shows their mistakes.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use miette::{GraphicalReportHandler, GraphicalTheme};
use opdwarf_producer::{Mistake, Vocabulary};
use opdwarf_vocabulary::{MachineDescription, read_machine_and_path};

/// Reads a YAML file, or standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = if path == Path::new("-") {
        opdwarf_yaml::load(io::stdin())
    } else {
        File::open(path).and_then(opdwarf_yaml::load)
    };
    bytes.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// The known DWARF codes, with those of the proposal files added. A proposal's mistakes are
/// printed.
pub fn vocabulary(proposals: &[PathBuf]) -> Result<Vocabulary, String> {
    let mut vocabulary = Vocabulary::default();
    for path in proposals {
        let name = path.to_string_lossy();
        vocabulary
            .add_proposal(&name, &read(path)?)
            .map_err(|invalid| {
                show(invalid.mistakes());
                format!("{name}: {invalid}")
            })?;
    }
    Ok(vocabulary)
}

/// The description in the file that `--machine` names, which may be a model. Its mistakes are printed.
/// `output` is what the command will write, and is refused if it is the description or the model.
pub fn machine(
    path: Option<&Path>,
    output: Option<&Path>,
) -> Result<Option<MachineDescription>, String> {
    let Some(path) = path else {
        return Ok(None);
    };
    let name = path.to_string_lossy();
    let (machine, named) =
        read_machine_and_path(&name, &read(path)?, path.parent()).map_err(|invalid| {
            show(invalid.mistakes());
            format!("{name}: {invalid}")
        })?;
    if let Some(output) = output {
        for input in [path].into_iter().chain(named.as_deref()) {
            crate::output::check(output, input, "machine description")?;
        }
    }
    Ok(Some(machine))
}

/// Prints each mistake on standard error, with the lines of YAML that it is about.
pub fn show(mistakes: &[Mistake]) {
    // Unwrapped, so that a search or an editor finds a message whole. anstream drops the colours
    // where they are not wanted.
    let handler =
        GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_wrap_lines(false);
    let mut stderr = anstream::stderr().lock();
    // If standard error is closed, the exit code still tells.
    _ = mistakes.iter().try_for_each(|mistake| {
        let mut text = String::new();
        handler
            .render_report(&mut text, mistake)
            .map_err(io::Error::other)?;
        writeln!(stderr, "{text}")
    });
}
