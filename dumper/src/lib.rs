//! Turns an ELF file's DWARF into a YAML model, with labels for offsets and names for numbers.
//!
//! ```
//! # let model = "
//! # version: 1
//! # target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
//! # units:
//! #   - name: main.c
//! #     functions:
//! #       - {name: main, address: 0x1000, bundles: [{size: 4, ops: [{at: main.c:2}]}]}
//! #       - {name: other, address: 0x1010, bundles: [{size: 4, ops: [{at: main.c:5}]}]}
//! # ";
//! # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//! let mut options = opdwarf_dumper::Options::default();
//! options.function = Some("main".to_owned());
//! let dump = opdwarf_dumper::dump(&elf, &options)?; // or `dump_file("a.out", &options)`
//! assert!(dump.model.contains("name: main"));
//!
//! let fixture = opdwarf_producer::build(dump.model.as_bytes(), &Default::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]
#![allow(non_upper_case_globals)]

mod aranges;
mod attributes;
mod dies;
mod expressions;
mod find;
mod frames;
mod indexes;
mod line_header;
mod line_program;
mod list_tables;
mod lists;
mod model;
mod names;
mod parse;
mod paths;
mod proposals;
mod sections;
mod select;

use opdwarf_yaml::write as yaml;

use std::path::Path;

use opdwarf_reader::internal::{RawFile, map};
pub use opdwarf_vocabulary::Vocabulary;

/// What to dump, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Keeps only the functions with this name, linkage name or symbol, and what they refer to.
    pub function: Option<String>,
    /// With `function`, keeps the members of types that are reached only through pointers.
    pub whole_types: bool,
    /// Writes line tables as rows, and not as opcodes. `function` does so in any case.
    pub rows: bool,
    /// Proposals whose names to use. The model gets a copy of them.
    pub vocabulary: Vocabulary,
}

/// A dumped file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    /// The YAML text.
    pub model: String,
    /// What could not be decoded, for people. Names from the file are in it unescaped.
    pub warnings: Vec<String>,
}

/// Why a file cannot be dumped.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It cannot be read, is not ELF, or has no DWARF.
    #[error(transparent)]
    File(#[from] opdwarf_reader::Error),
    /// No function of the given name has code. The text says more.
    #[error("{0}")]
    NoFunction(String),
    /// The model would be larger than the producer takes.
    #[error("its model would be larger than the limit of {} MiB; keep one function", opdwarf_yaml::MAX_BYTES >> 20)]
    TooLarge,
}

/// Dumps a file, which is mapped into memory and must not be rewritten in place meanwhile.
pub fn dump_file(path: impl AsRef<Path>, options: &Options) -> Result<Dump, Error> {
    dump(map(path.as_ref())?.as_ref(), options)
}

/// Dumps a file that is in memory.
pub fn dump(elf: &[u8], options: &Options) -> Result<Dump, Error> {
    let file = RawFile::parse(elf)?;
    model::Dumper::new(&parse::Input::new(&file), options).run()
}
