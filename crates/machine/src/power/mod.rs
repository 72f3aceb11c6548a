//! 64-bit PowerPC, from Book I of the Power ISA 3.1.
//!
//! The decoders on crates.io are for game consoles, and end before POWER7's instructions.

mod indexed;
pub mod instruction;
pub mod step;
pub mod text;
pub mod word;
