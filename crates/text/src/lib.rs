//! Reads lines from logs and pipes, and writes text that is safe on a terminal.
//!
//! Names in an ELF file and lines in a log are untrusted, so they are escaped before they are printed.
//!
//! ```
//! use opdwarf_text::{Escaped, counted, each_batch};
//!
//! let mut log = String::new();
//! each_batch::<std::io::Error>(&b"\x1b[31mOops\x1b[0m\r\n"[..], |lines| {
//!     log += lines;
//!     Ok(())
//! })?;
//! assert_eq!(log, "Oops\n");
//! assert_eq!(Escaped("f\x1b[2J").to_string(), r"f\u{1b}[2J");
//! assert_eq!(counted(2, "file"), "2 files");
//! # Ok::<(), std::io::Error>(())
//! ```
#![warn(missing_docs)]

mod display;
mod json;
mod lines;
mod numbers;

pub use display::{Escaped, clip, counted};
pub use json::{write_json, write_json_line};
pub use lines::{each_batch, plain};
pub use numbers::{parse_hex, parse_op_index};
