//! Turns the plans into edits: pieces that the producer encodes, each with the bytes that it replaces.

mod abbreviations;
mod callees;
mod dies;
mod file;
mod line_table;
mod name_indexes;
mod offsets;
mod range_lists;
mod scopes;
mod splices;

pub use file::{FileEditor, Machine};
pub use splices::{Edits, SectionEdits, StoredOffset};
