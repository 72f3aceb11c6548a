//! Applies the edits to a file: to the contents of its sections, their relocations, and the file's layout.

pub mod archive;
mod elf;
mod link;
mod moved;
mod symbols;

pub use link::write;
