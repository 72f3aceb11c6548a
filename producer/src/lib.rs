//! Builds an ELF file with DWARF 5 and op masks from a YAML program model.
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
#![warn(missing_docs)]

mod dwarf;
mod elf;
mod encode;
mod lower;
mod machine;
mod mistake;
mod model;
mod program;
mod resolve;

pub use mistake::{InvalidModel, Mistake};

use mistake::{Mistakes, Span};

/// The largest model, in bytes, that [`build`] takes.
pub const MAX_MODEL_BYTES: usize = 256 << 20;

/// The kind of ELF file to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An executable, with each function at its model address.
    #[default]
    Exec,
    /// A relocatable object, with each function in a section of its own.
    Rel,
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
}

/// A built file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Elf {
    /// Its contents.
    pub bytes: Vec<u8>,
    /// The format that the options or the model chose.
    pub format: Format,
}

/// Builds a model given as UTF-8, or as UTF-16 with a byte-order mark.
pub fn build(model: &[u8], options: &Options) -> Result<Elf, InvalidModel> {
    let mut mistakes = Mistakes::default();
    if model.len() > MAX_MODEL_BYTES {
        let message = format!(
            "the model is larger than the limit of {} MiB",
            MAX_MODEL_BYTES >> 20
        );
        mistakes.add(Span::default(), message);
        return Err(mistakes.into_error(&options.name, ""));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(model);
    if is_malformed {
        let start = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let message = format!("the model is not valid {}", encoding.name());
        mistakes
            .add(Span::new(start, 3), message)
            .help("save it as UTF-8");
    }
    let elf = (!is_malformed).then(|| build_text(&text, options, &mut mistakes));
    elf.flatten()
        .ok_or_else(|| mistakes.into_error(&options.name, &text))
}

fn build_text(text: &str, options: &Options, mistakes: &mut Mistakes) -> Option<Elf> {
    let model = model::parse(text, mistakes)?;
    let program = resolve::resolve(model, options, mistakes)?;
    let write = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let sections = encode::encode(&lower::lower(&program)?)?;
        Ok(elf::write(&program, sections)?)
    };
    let bytes = write().map_err(|error| {
        mistakes.add(
            Span::default(),
            format!("the model is too large to write: {error}"),
        );
    });
    Some(Elf {
        bytes: bytes.ok()?,
        format: program.format,
    })
}

/// The JSON Schema of the program model.
pub fn model_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(model::Model).as_value())
}
