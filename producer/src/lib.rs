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
mod output;
mod program;
mod resolve;

use std::path::PathBuf;

pub use opdwarf_vocabulary::{InvalidProposal, Vocabulary};
pub use opdwarf_yaml::Mistake;
use opdwarf_yaml::{Decode, Decoder, Node, Span};

/// The largest model, in bytes, that [`build`] takes.
pub const MAX_MODEL_BYTES: usize = opdwarf_yaml::MAX_BYTES;

/// The kind of file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An executable, with each function at its model address.
    #[default]
    Exec,
    /// A relocatable object, with each function in a section of its own.
    Rel,
    /// GNU assembler text, which assembles to such an object.
    Asm,
}

/// How operations are written in the line table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// A row for every operation, reached only by opcodes that most readers decode correctly.
    #[default]
    Portable,
    /// Only the rows that the rules need, reached by any opcode.
    Compact,
    /// No `op_index` and no masks: a bundle has its first operation's line and chain.
    Legacy,
}

/// Choices that override the model's own.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the model's `format`.
    pub format: Option<Format>,
    /// Overrides the model's `encoding`.
    pub encoding: Option<Encoding>,
    /// What diagnostics call the model, such as its path.
    pub name: String,
    /// Where the paths in the model's `proposals` start. Without it, no file is read.
    pub directory: Option<PathBuf>,
    /// Proposals whose names the model may use, beside those that it lists.
    pub vocabulary: Vocabulary,
}

/// A built file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Elf {
    /// Its contents, which for [`Format::Asm`] are text.
    pub bytes: Vec<u8>,
    /// The format that the options or the model chose.
    pub format: Format,
    /// The files that were read because the model lists them under `proposals`.
    pub proposals: Vec<PathBuf>,
}

/// Why a model cannot be built.
#[derive(Debug, thiserror::Error)]
#[error("the model has {} {}", mistakes.len(), if mistakes.len() == 1 { "mistake" } else { "mistakes" })]
pub struct InvalidModel {
    mistakes: Vec<Mistake>,
}

impl InvalidModel {
    /// All of the mistakes, in the order of the text.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }
}

/// Builds a model given as UTF-8, or as UTF-16 with a byte-order mark.
pub fn build(model: &[u8], options: &Options) -> Result<Elf, InvalidModel> {
    let (elf, _) = build_model(model, options, Assumptions::Check)?;
    Ok(elf)
}

/// What to do with a model's `assumes`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Assumptions {
    Check,
    Compute,
}

/// What the dumper shares with this crate. It is not part of the API, and changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::assembly::{Segment, file_offsets};
    pub use crate::assumptions::{Aspect, Checksums, is_optional_index};
    pub use crate::program::MAX_CODE_BYTES;

    /// Builds a dump whose `assumes` hold placeholders, and gives the checksums to put there.
    pub fn build_draft(model: &str) -> Result<(crate::Elf, Checksums), crate::InvalidModel> {
        crate::build_model(
            model.as_bytes(),
            &Default::default(),
            crate::Assumptions::Compute,
        )
    }
}

fn build_model(
    model: &[u8],
    options: &Options,
    mode: Assumptions,
) -> Result<(Elf, assumptions::Checksums), InvalidModel> {
    opdwarf_yaml::read(model, &options.name, "model", |root, decoder| {
        build_tree(root, options, mode, decoder)
    })
    .map_err(|mistakes| InvalidModel { mistakes })
}

fn build_tree(
    root: Node,
    options: &Options,
    mode: Assumptions,
    decoder: &mut Decoder<'_, '_>,
) -> Option<(Elf, assumptions::Checksums)> {
    let model = model::Model::decode(root, "", decoder)?;
    let mut proposals = Vec::new();
    let vocabulary = resolve::vocabulary(&model, options, &mut proposals, decoder.mistakes)?;
    let (program, mut dwarf, mut object) = resolve::resolve(&model, options, &vocabulary, decoder)?;
    drop(model);

    let mistakes = &mut *decoder.mistakes;
    lower::lower(program, &mut dwarf, &mut object, &vocabulary, mistakes);
    mistakes.is_empty().then_some(())?;
    encode::encode(dwarf, &mut object, &vocabulary, mistakes);
    let layout = assembly::Layout::new(&mut object, mistakes);
    mistakes.is_empty().then_some(())?;

    let checksums = assumptions::actual(&object, &layout);
    if mode == Assumptions::Check {
        assumptions::check(&object, &checksums, mistakes);
    }
    let format = object.format;
    match format {
        Format::Asm => output::text::check(&object, mistakes),
        Format::Exec => output::elf::stated_segments::check(&object, &layout, mistakes),
        Format::Rel => {}
    }
    mistakes.is_empty().then_some(())?;

    let written = match format {
        Format::Asm => output::text::write(&object, &layout)
            .map(String::into_bytes)
            .map_err(|error| error.to_string()),
        Format::Exec | Format::Rel => {
            output::elf::write(object, &layout).map_err(|error| error.to_string())
        }
    };
    match written {
        Ok(bytes) => Some((
            Elf {
                bytes,
                format,
                proposals,
            },
            checksums,
        )),
        Err(error) => {
            let message = format!("the file cannot be written: {error}");
            mistakes.add(Span::default(), message).none()
        }
    }
}

/// The JSON Schema of the model.
pub fn model_schema() -> String {
    opdwarf_yaml::json_schema::<model::Model>()
}
