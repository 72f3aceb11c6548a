//! Adds each operation's row and scopes to the DWARF that LLVM wrote for VLIW code.
//!
//! `opdwarf-importer` recovers the operations' locations. This crate matches them with the compiler's
//! DIEs and rows (`plan`), has the producer encode what changes (`edit`), and splices that into the
//! file (`output`). All other bytes are copied. `docs/annotate.md` in the repository has the method.
//!
//! ```no_run
//! let object = std::fs::read("lz4.o")?;
//! let annotation = opdwarf_annotator::annotate(&["lz4.ll"], &object, "lz4.o", &Default::default())?;
//! println!("{} functions keep the compiler's DWARF", annotation.kept);
//! std::fs::write("lz4.o", annotation.bytes)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]
// Patterns use the standard's own names.
#![allow(non_upper_case_globals)]

mod anchor;
mod annotation;
mod edit;
mod error;
mod file;
mod inputs;
mod output;
mod plan;

pub use annotation::Annotation;
pub use error::Error;
pub use file::rewrite;
pub use inputs::{Options, annotate};
pub use opdwarf_producer::Encoding;
