//! Finds the machine that a model's `target.machine` names or describes.

use std::path::PathBuf;
use std::sync::Arc;

use opdwarf_vocabulary::{Machine, MachineDescription, read_machine_at};
use opdwarf_yaml::Mistakes;

use crate::model::{Model, StatedMachine};
use crate::options::Options;

/// A model's machine, before its `target` overrides any of it.
#[derive(Default)]
pub struct NamedMachine {
    /// None if `target.machine` is wrong, which has been reported.
    pub machine: Option<Machine>,
    pub description: Option<Arc<MachineDescription>>,
    /// The file that the description was read from.
    pub path: Option<PathBuf>,
}

/// None if a description is wrong, since each use of its registers would then be a mistake too.
pub fn named_machine(
    model: &Model,
    options: &Options,
    mistakes: &mut Mistakes,
) -> Option<NamedMachine> {
    let Some((stated, span)) = model
        .target
        .get()
        .and_then(|target| target.machine.spanned())
    else {
        return Some(NamedMachine::default());
    };
    let (description, path) = match stated {
        StatedMachine::Known(machine) => {
            let machine = Some(**machine);
            return Some(NamedMachine {
                machine,
                ..NamedMachine::default()
            });
        }
        StatedMachine::Described(description) => (description.as_deref()?.clone(), None),
        StatedMachine::Path(path) => {
            let directory = options.directory.as_deref();
            let (description, path) = read_machine_at((path, span), directory, mistakes)?;
            (description, Some(path))
        }
    };
    Some(NamedMachine {
        machine: Some(Machine::described(&description)),
        description: Some(Arc::new(description)),
        path,
    })
}
