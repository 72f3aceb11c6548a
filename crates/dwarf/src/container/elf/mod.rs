//! Everything that knows the structure of an ELF file.
//!
//! [`File`] is the interface that the rest of the container uses. [`raw`] is for `dwgen dump` and
//! the linter's relocation rules, whose subject is the ELF file itself.

mod code_relocations;
mod file;
mod joined;
mod listing;
mod names;
mod parse;
pub mod raw;
mod relocate;
mod sections;
mod stored;

pub(crate) use file::File;
pub use relocate::Tables as RelocationTables;
