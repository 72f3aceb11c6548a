//! The second floor: one module for each concept of the standard.
//!
//! These decoders take bytes and an encoding, and know nothing of files or of other tables. They drop
//! nothing, and give each item's place in its section. A value that is impossible but does not stop
//! the decoding is returned as it is stored.

pub mod abbreviations;
pub mod address_ranges;
pub mod apple_names;
pub mod contributions;
mod declared_forms;
pub mod declared_sections;
pub mod dies;
pub mod expression;
pub mod field_array;
pub mod frames;
pub mod gdb_index;
pub mod indexed;
pub mod line_header;
pub mod line_program;
pub mod lists;
pub mod macros;
pub mod name_index;
pub mod operands;
pub mod package_index;
pub mod padding;
pub mod public_names;
pub mod unit_header;
pub mod value;
