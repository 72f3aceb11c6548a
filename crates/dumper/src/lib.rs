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
mod assumptions;
mod attributes;
mod debug_sections;
mod dies;
mod elf;
mod expressions;
mod find;
mod frames;
mod indexes;
mod line_header;
mod line_program;
mod list_tables;
mod lists;
mod macros;
mod model;
mod names;
mod parse;
mod paths;
mod proposals;
mod select;
mod verify;

use std::path::Path;

use opdwarf_dwarf::container::map;
use opdwarf_dwarf::container::raw::RawFile;
pub use opdwarf_vocabulary::Vocabulary;
use opdwarf_yaml::write as yaml;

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
    /// What could not be decoded or kept, for people. The model starts with the same, as comments.
    /// Names from the file are in it unescaped.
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
    /// The ELF file's own tables are damaged. The text says more.
    #[error("the ELF file is damaged: {0}")]
    Damaged(String),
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
    let mut file = RawFile::parse(elf)?;
    if file.address_size == 4 && has_only_short_addresses(&file) {
        file.address_size = 2;
    }
    let container = elf::ElfFile::parse(elf, &mut file, options.function.is_some())
        .map_err(|error| Error::Damaged(error.to_string()))?;
    model::Dumper::new(&parse::Input::new(&file), &container, options).run()
}

/// A 16-bit machine's file is ELF32, and only its units say that addresses have 2 bytes.
fn has_only_short_addresses(file: &RawFile<'_>) -> bool {
    let units = parse::Input::new(file).units;
    !units.is_empty() && units.iter().all(|unit| unit.encoding.address_size == 2)
}
