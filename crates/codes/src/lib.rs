//! The standard's tables of codes: the classes of forms and attributes, and the operands of opcodes.
//!
//! The producer's encoder and the decoding layer share these tables and nothing else. Proposal files
//! add to them through `opdwarf-vocabulary`.

#![warn(missing_docs)]

mod classes;
mod extensions;
mod machine;
mod operations;

pub use classes::*;
pub use extensions::*;
pub use machine::*;
pub use operations::*;
