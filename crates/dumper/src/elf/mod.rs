//! Writes the parts of the model that describe the ELF file around the DWARF.

mod excerpt;
mod header;
mod relocations;
mod sections;
mod segments;
mod symbols;
