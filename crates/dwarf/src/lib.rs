//! The one layer in which opdwarf decodes DWARF. It has three floors, each using only those below:
//!
//! 1. [`container`] turns a path into named, decompressed and relocated sections, symbols and
//!    companion files.
//! 2. [`tables`] has a module for each concept of the standard. Each decodes bytes as they are stored,
//!    drops nothing, and gives the place of every item.
//! 3. [`meaning`] joins the tables: units with their bases, DIEs with their origins, scopes with
//!    their ranges and masks, and rows in sequences.
//!
//! The dumper prints the tables' items, the linter judges them, and the reader folds them into
//! answers. This interface follows their needs and may change in any release. Other programs should
//! use `opdwarf-reader` or `opdwarf-linter`. Section numbers are those of DWARF 5.
//!
//! ```
//! use opdwarf_dwarf::container::DebugFile;
//! use opdwarf_dwarf::meaning::Units;
//!
//! # let model = "{version: 1, target: {machine: x86-64}, units: [{dies: [{tag: compile_unit, name: a.c}]}]}";
//! # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//! let file = DebugFile::from_bytes(elf)?;
//! let units = Units::new(&file);
//! let unit = units.get(0)?;
//! let names: Vec<_> = unit.entries().flatten().filter_map(|die| die.string(gimli::DW_AT_name)).collect();
//! assert_eq!(names, [b"a.c"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]
// Patterns use the standard's own names.
#![allow(non_upper_case_globals)]

mod address_index;
pub mod container;
mod cursor;
mod damage;
mod intervals;
pub mod meaning;
pub mod tables;

pub use address_index::AddressIndex;
pub use cursor::{Cursor, Field, Slice, address_mask};
pub use damage::{Damage, DecodeError};
pub use intervals::Intervals;

/// The description of a machine, as [`OpenOptions::machine`](container::OpenOptions::machine) takes it.
pub mod machine {
    pub use opdwarf_codes::{
        Effect, MachineDescription, RegisterNames, RelocationMeaning, RelocationTypes, Width,
    };
}
