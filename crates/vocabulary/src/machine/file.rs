//! Reads a machine's description from its own file, or from a model that has one.

use std::path::{Path, PathBuf};

use opdwarf_codes::MachineDescription;
use opdwarf_yaml::{Decode, Decoder, Mistake, Mistakes, Node, Span, Value};

use super::description::Description;

/// Why a machine's description cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("the machine description has {} {}", mistakes.len(), if mistakes.len() == 1 { "mistake" } else { "mistakes" })]
pub struct InvalidMachine {
    mistakes: Vec<Mistake>,
}

impl InvalidMachine {
    /// All of the mistakes, in the order of the text.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }
}

/// Reads a machine's description, or the one in a model's `target.machine`. Diagnostics call the
/// file `name`. A path in the model starts at `directory`, and without that no file is read.
///
/// ```
/// let text = "{version: 1, name: acme, number: 0x4157, address_size: 4, byte_order: big, registers: {r0..r31: 0}}";
/// let machine = opdwarf_vocabulary::read_machine("acme.yaml", text.as_bytes(), None)?;
/// assert_eq!(machine.registers.name(7), Some("r7"));
/// # Ok::<(), opdwarf_vocabulary::InvalidMachine>(())
/// ```
pub fn read_machine(
    name: &str,
    text: &[u8],
    directory: Option<&Path>,
) -> Result<MachineDescription, InvalidMachine> {
    read_machine_and_path(name, text, directory).map(|(machine, _)| machine)
}

/// Like [`read_machine`], and also gives the path of the other file that was read, if a model names one.
pub fn read_machine_and_path(
    name: &str,
    text: &[u8],
    directory: Option<&Path>,
) -> Result<(MachineDescription, Option<PathBuf>), InvalidMachine> {
    let read = |root: Node, decoder: &mut Decoder<'_, '_>| {
        let Some(target) = entry(&root, "target", decoder) else {
            return Some((describe(root, decoder)?, None));
        };
        let machine = entry(target, "machine", decoder).unwrap_or(target);
        match (&machine.value, decoder.scalar(machine)) {
            (Value::Mapping(_), _) if !std::ptr::eq(machine, target) => {
                Some((describe(machine.clone(), decoder)?, None))
            }
            (_, Some(path)) if is_machine_path(path) => {
                let (machine, path) =
                    read_machine_at((path, machine.span), directory, decoder.mistakes)?;
                Some((machine, Some(path)))
            }
            _ => {
                let message =
                    "this model's `target.machine` is neither a description nor the path of one";
                decoder.mistakes.add(machine.span, message).none()
            }
        }
    };
    opdwarf_yaml::read(text, name, SUBJECT, read).map_err(|mistakes| InvalidMachine { mistakes })
}

const SUBJECT: &str = "machine description";

fn describe(node: Node, decoder: &mut Decoder<'_, '_>) -> Option<MachineDescription> {
    Description::decode(node, "", decoder)?.resolve(decoder.mistakes)
}

/// The value of a mapping's key.
fn entry<'n>(node: &'n Node, key: &str, decoder: &Decoder<'_, '_>) -> Option<&'n Node> {
    let Value::Mapping(entries) = &node.value else {
        return None;
    };
    let found = (entries.iter()).find(|(name, _)| decoder.scalar(name) == Some(key));
    found.map(|(_, value)| value)
}

/// Whether a model's `target.machine` is a path. No machine's name has a dot or a slash.
pub fn is_machine_path(text: &str) -> bool {
    text.contains(['.', '/', '\\'])
}

/// Reads the description whose path a model gives at `span`, and adds its mistakes to the model's.
/// Also gives the path that it read.
pub fn read_machine_at(
    (path, span): (&str, Span),
    directory: Option<&Path>,
    mistakes: &mut Mistakes,
) -> Option<(MachineDescription, PathBuf)> {
    let Some(directory) = directory else {
        mistakes
            .add(span, "this model may not name other files")
            .help("set `Options::directory`, or write the machine's description in the model");
        return None;
    };
    let path = directory.join(path);
    let text = match opdwarf_yaml::load_file(&path) {
        Ok(text) => text,
        Err(error) => {
            let message = format!("cannot read {}: {error}", path.display());
            return mistakes.add(span, message).none();
        }
    };
    let read = opdwarf_yaml::read(&text, &path.to_string_lossy(), SUBJECT, describe);
    Some((read.map_err(|found| mistakes.include(found)).ok()?, path))
}

/// The JSON Schema of a machine's description.
pub fn machine_schema() -> String {
    opdwarf_yaml::json_schema::<Description>()
}
