//! Decodes the machine code of x86-64, AArch64 and 64-bit PowerPC, and follows its control flow,
//! registers and stack. Any of it may change in any release.
//!
//! - An [`Image`] is a file's code with its relocations.
//! - A [`Step`] is what an instruction does to control flow, registers and the stack. It is cheap
//!   enough to decode for a whole file. An [`Instruction`] describes any operand in memory, and
//!   costs several times more.
//! - A [`Graph`] has a function's steps in basic blocks.
//! - An [`Outline`](outline::Outline) keeps only a function's instruction boundaries and transfers. Hexagon has one too.
//! - An [`Execution`] gives the [`State`] of the registers and stack slots before each step. It starts
//!   from the rows of an FDE, which [`Fdes`] finds.
//!
//! All that is particular to a machine is in its folder, and in the tables of `machine.rs`.
#![warn(missing_docs)]

mod aarch64;
mod execution;
mod fdes;
mod graph;
mod image;
mod instruction;
mod machine;
pub mod outline;
mod power;
mod relocations;
mod stack_change;
mod state;
mod step;
mod value;
mod x86;

pub use execution::{Arrival, Execution};
pub use fdes::{CodeFde, Fdes};
pub use graph::{Block, Graph};
pub use image::{Image, ImageError};
pub use instruction::{
    Base, Direction, Flow, Instruction, Memory, Register, Registers, Segment, Source, Sum,
};
pub use machine::Machine;
pub use relocations::{Relocations, is_table};
pub use stack_change::StackChange;
pub use state::State;
pub use step::{Control, Doubles, RegisterSet, Step, Transfer};
pub use value::Value;
