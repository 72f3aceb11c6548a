//! The first floor: from a path to sections, symbols and companion files.
//!
//! [`Input`] lists the files that a path stands for, and [`DebugFile`] holds one with its debug
//! sections decompressed, joined and relocated. This is the only floor that knows the file is ELF.

mod archive;
mod at_zero;
mod bytes;
mod compressed;
mod error;
mod file;
mod file_kind;
mod frame_tables;
mod input;
mod kallsyms;
mod layout;
mod open;
pub mod raw;
mod relocate;
pub(crate) mod search;
mod section_names;
mod sections;
mod separate;
mod supplementary;
mod supplementary_link;
mod symbols;
mod tree_links;
mod unread;

pub use error::{DebugFileTrace, Error, ErrorKind};
pub(crate) use file::Opened;
pub use file::{DebugFile, OpenOptions};
pub(crate) use file_kind::FileKind;
pub use frame_tables::FrameTable;
pub use input::{Input, map, may_hold_dwarf};
pub use kallsyms::{Fit, is_hidden_suffix};
pub use layout::{Layout, Section};
pub use relocate::Tables as RelocationTables;
pub use supplementary_link::BadLink;
pub(crate) use supplementary_link::Link;
pub use symbols::{Symbol, Symbols};
pub use unread::Unread;
