//! What is known of the tables behind indexed forms: `.debug_addr`, `.debug_str_offsets`, and the
//! offsets of range and location lists (DWARF 5 §7.26 to §7.29). Other rules trust only a valid table.

pub mod attribute_use;
pub mod headers;
pub mod unit_tables;
