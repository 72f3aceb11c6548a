//! The file that is dumped: which tables its sections hold, and how they refer to each other.
//!
//! The tables of `opdwarf-dwarf` decode the bytes. Its `meaning` floor is not used, since a dump keeps
//! damaged units, and keeps an object's addresses as offsets from sections and symbols. Each reading
//! here stops at the first item that a model cannot state, and the rest stays as bytes.

mod address;
mod die_tree;
mod dies;
mod elf;
mod file;
mod line_table;
mod lists;
mod relocations;
mod unit;
mod values;

pub use address::{Address, SectionOffset};
pub use dies::fits_in_model;
pub use elf::{ElfFile, Role, Section, StatedRelocation, named_machine};
pub use file::Input;
pub use line_table::{LineTable, PathField, PathTable};
pub use lists::{ListKind, is_bounded};
pub use relocations::read_relocations;
pub use unit::Unit;
