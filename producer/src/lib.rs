//! Builds an ELF file or assembly text with DWARF, valid or broken, from a YAML model.
//!
//! `docs/dwgen.md` in the repository describes the model. A program model states functions and
//! their operations, and the rest is derived:
//!
//! ```
//! let model = "
//! version: 1
//! target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
//! units:
//!   - name: main.c
//!     functions:
//!       - {name: main, address: 0x1000, bundles: [{ops: [{at: main.c:2}, {at: main.c:3}]}]}
//! ";
//! let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?;
//! assert!(elf.bytes.starts_with(b"\x7fELF"));
//! # Ok::<(), opdwarf_producer::InvalidModel>(())
//! ```
//!
//! A test can state DIEs instead, and so make its own fixture. This one has a reference that
//! points into the middle of a DIE. `examples/fixture-in-a-test.rs` is a whole test.
//!
//! ```
//! let model = "
//! version: 1
//! target: {machine: x86-64}
//! units:
//!   - dies:
//!       - tag: compile_unit
//!         children:
//!           - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
//!           - {tag: variable, name: x, type: int+1, location: fbreg -8}
//! ";
//! let mut options = opdwarf_producer::Options::default();
//! options.format = Some(opdwarf_producer::Format::Rel);
//! let object = opdwarf_producer::build(model.as_bytes(), &options)?.bytes;
//! # Ok::<(), opdwarf_producer::InvalidModel>(())
//! ```
#![warn(missing_docs)]

mod assembly;
mod assumptions;
mod dwarf;
mod encode;
mod literal;
mod lower;
mod model;
mod options;
mod output;
mod overlay;
pub mod pieces;
mod pipeline;
mod program;
mod resolve;
pub mod round_trip;

pub use opdwarf_vocabulary::{InvalidProposal, Vocabulary};
pub use opdwarf_yaml::Mistake;
pub use options::{Encoding, Format, Options};
pub use pipeline::{Elf, InvalidModel};

/// The largest model, in bytes, that [`build`] takes.
pub const MAX_MODEL_BYTES: usize = opdwarf_yaml::MAX_BYTES;

/// Builds a model given as UTF-8, or as UTF-16 with a byte-order mark.
pub fn build(model: &[u8], options: &Options) -> Result<Elf, InvalidModel> {
    let (elf, _) = pipeline::build_model(model, options, pipeline::ChecksumMode::Check)?;
    Ok(elf)
}

/// The JSON Schema of the model.
pub fn model_schema() -> String {
    opdwarf_yaml::json_schema::<model::Model>()
}
