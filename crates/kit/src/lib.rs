//! The conformance kit for readers of op masks, which `dwgen kit` runs.
//!
//! Each [`Case`] is a model with the chains that `spec/op-masks.md` requires. The chains are stated in
//! the model's comments, and no reader computes them. [`write_folder`] writes the cases' files, and a
//! [`Reader`] runs a command on each. `docs/conformance.md` in the repository gives the protocol.
//!
//! A reader that is written in Rust can be judged without a process:
//!
//! ```
//! use opdwarf_kit::Answer;
//!
//! for case in opdwarf_kit::cases(&["range-list"])? {
//!     assert!(case.build()?.elf.starts_with(b"\x7fELF"));
//!     // A reader that finds no frames fails each query.
//!     let answer = Answer::default();
//!     assert!(case.queries.iter().all(|query| !query.accepts(&answer)));
//! }
//! # Ok::<(), opdwarf_kit::Error>(())
//! ```
#![warn(missing_docs)]

mod case;
mod catalog;
mod chain;
mod comments;
mod contents;
mod error;
mod folder;
mod outcome;
mod process;
mod query;
mod reader;

pub use case::{Built, Case, Group};
pub use catalog::cases;
pub use chain::{Chain, Frame};
pub use comments::Row;
pub use contents::{expected_schema, outcome_schema};
pub use error::Error;
pub use folder::write_folder;
pub use outcome::{Failure, Outcome, Verdict};
pub use query::{Answer, Expect, Query};
pub use reader::Reader;
