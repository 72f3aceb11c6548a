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

// What is read, and the state of a dump.
mod dumper;
mod error;
mod input;
mod names;
mod options;

// The writers of a model's parts.
mod aranges;
mod assumptions;
mod attributes;
mod debug_sections;
mod declared;
mod dies;
mod elf;
mod expressions;
mod frames;
mod indexed_tables;
mod labels;
mod line_header;
mod line_program;
mod list_tables;
mod lists;
mod macros;
mod registers;
mod units;

// The choice of one function's DIEs, and the whole model.
mod find;
mod model;
mod select;
mod verify;

use std::path::Path;

use opdwarf_dwarf::container::map;
use opdwarf_dwarf::container::raw::{ElfTables, RawFile};
pub use opdwarf_vocabulary::{MachineDescription, Vocabulary};

use crate::dumper::Dumper;
pub use crate::error::Error;
use crate::input::{ElfFile, Input, read_relocations};
pub use crate::options::Options;

/// A dumped file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    /// The YAML text.
    pub model: String,
    /// A sentence for each thing that could not be decoded or kept. The model starts with the same
    /// sentences as comments. Names from the file are not escaped in them.
    pub warnings: Vec<String>,
}

/// Dumps the file at a path. It is mapped into memory, and must not be rewritten in place meanwhile.
pub fn dump_file(path: impl AsRef<Path>, options: &Options) -> Result<Dump, Error> {
    dump(map(path.as_ref())?.as_ref(), options)
}

/// Dumps a file that is in memory.
pub fn dump(elf: &[u8], options: &Options) -> Result<Dump, Error> {
    let tables = ElfTables::parse(elf)?.described_by(options.machine.as_ref())?;
    let mut raw = RawFile::new(&tables)?;
    if raw.address_size == 4 {
        raw.address_size = short_address_size(&raw, options).unwrap_or(4);
    }
    let mut elf = ElfFile::new(&tables, &raw);
    read_relocations(&mut elf, &tables, &mut raw, options.function.is_some());
    let input = Input::new(&raw, &options.vocabulary);
    let dumper = Dumper::new(&input, &elf, options);
    Ok(Dump {
        model: dumper.model()?,
        warnings: dumper.warnings.take().into_iter().collect(),
    })
}

/// A small machine's file is ELF32, and only its units or its description say that addresses are shorter.
fn short_address_size(file: &RawFile<'_>, options: &Options) -> Option<u8> {
    let units = Input::new(file, &options.vocabulary).units;
    let described = options
        .machine
        .as_ref()
        .map(|machine| machine.address_size)
        .filter(|&size| size < 4);
    let size = described.or((!units.is_empty()).then_some(2))?;
    units
        .iter()
        .all(|unit| unit.encoding.address_size == size)
        .then_some(size)
}
