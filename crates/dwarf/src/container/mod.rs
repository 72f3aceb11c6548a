//! The first floor: from a path to sections, symbols and companion files.
//!
//! [`Input`] lists the files that a path stands for, and [`DebugFile`] holds one with its debug
//! sections decompressed, joined and relocated. [`Layout`] places its loaded
//! sections, [`Symbols`] names addresses, and [`Program`] gives the code and data at an address.
//!
//! Only the folders `elf`, `macho`, `coff` and `wasm` know a file's format. They read a file into the
//! types of `format.rs`, which the rest of this floor gets through `any_format.rs`.

mod any_format;
mod archive;
mod at_zero;
mod bytes;
mod coff;
mod compressed;
mod description;
mod dsym;
mod elf;
mod error;
mod file;
mod file_kind;
mod fixups;
mod format;
mod frame_tables;
mod input;
mod joined;
mod kallsyms;
mod layout;
mod macho;
mod magic;
mod open;
mod options;
mod program;
pub(crate) mod search;
mod section_names;
mod sections;
mod separate;
mod slices;
mod supplementary;
mod supplementary_link;
mod symbols;
mod tree_links;
mod unread;
mod wasm;

pub use archive::is_archive;
pub use elf::{RelocationTables, raw};
pub use error::{DebugFileTrace, Error, ErrorKind};
pub use file::DebugFile;
pub(crate) use file::Opened;
pub(crate) use file_kind::FileKind;
pub use format::{Architecture, CodeSegment, Container, FileHeader, Linkage, RelocationKind};
pub use frame_tables::FrameTable;
pub use input::{Input, map, may_hold_dwarf};
pub use kallsyms::{SizeMatch, is_hidden_suffix};
pub use layout::{Layout, Section};
pub use options::{Fetcher, OpenOptions};
pub use program::{Program, ProgramRelocation, RelocationSymbol};
pub use supplementary_link::BadLink;
pub(crate) use supplementary_link::SupplementaryLink;
pub use symbols::{Symbol, Symbols, ThreadLocalSymbol};
pub use unread::Unread;
