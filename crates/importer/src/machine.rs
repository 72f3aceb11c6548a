//! Takes the final machine IR from the compiler itself, where `compile.rs` has `llc` make it.
//!
//! No second object exists whose bytes could be compared. A function counts as the user's only if every
//! packet of its disassembly has the text of the machine IR's packet at that position.

use std::path::Path;

use crate::compile::{Compiled, Compiler};
use crate::error::Error;
use crate::image::Image;
use crate::mir;
use crate::target::Target;
use crate::verify::{self, MatchedFunction, Pairing};

/// What a compiler wrote for one module when it was run again.
#[derive(Debug)]
#[non_exhaustive]
pub struct MachineIr {
    /// The output with [`MACHINE_IR_OPTION`](crate::MACHINE_IR_OPTION).
    pub text: String,
    /// The assembly text with [`Code::assembly_options`](crate::Code::assembly_options). Without it,
    /// `llc` prints the machine IR's operations, which is much faster but fails for some `asm` statements.
    pub assembly: Option<String>,
}

impl MachineIr {
    /// Machine IR without assembly text.
    pub fn new(text: String) -> Self {
        Self {
            text,
            assembly: None,
        }
    }

    /// The module, with none of its functions found in the user's file yet.
    pub(crate) fn unpaired(&self) -> Compiled {
        Compiled {
            flags: Vec::new(),
            pairing: Pairing::default(),
            has_same_bytes: false,
            mir: self.text.clone(),
            assembly: self.assembly.clone().unwrap_or_default(),
        }
    }
}

pub fn compiled(
    machine: &MachineIr,
    (image, target): (&Image, &dyn Target),
    compiler: &Compiler<'_>,
) -> Result<Compiled, Error> {
    let module = mir::Module::parse(&machine.text, target);
    let mut compiled = machine.unpaired();
    compiled.pairing = pair_by_name(&module, image);
    if machine.assembly.is_none() && !compiled.pairing.found.is_empty() {
        compiled.assembly = compiler.quick_assembly(&compiled, &module)?;
    }
    Ok(compiled)
}

/// Every function of the user's that could be one of the module's, by its symbol.
fn pair_by_name(module: &mir::Module<'_>, image: &Image) -> Pairing {
    let file = Path::new(&module.source).file_name();
    let file = file.and_then(|file| file.to_str());
    let mut pairing = Pairing::default();
    for (name, function) in &module.functions {
        if function.subprogram.is_none() {
            continue;
        }
        let indexes = if image.is_linked {
            verify::candidates(name, function.is_local, file, image)
        } else {
            image.named(name).to_vec()
        };
        let found = indexes.into_iter().map(|index| MatchedFunction {
            index,
            rows: Default::default(),
            has_relocations: true,
        });
        pairing.found.extend(found);
    }
    pairing.found.sort_unstable_by_key(|found| found.index);
    pairing
}
