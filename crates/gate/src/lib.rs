//! Makes the linter's findings into a gate for a project's CI.
//!
//! - [`Config`] is `dwlint.toml`, and [`Settings`] checks files with its levels and suppressions.
//! - [`Baseline`] lists the accepted findings, so that only new ones are reported.
//! - [`compare`] lists what a build has lost against an earlier one.
//! - [`Unchecked`] records the input that was not read, so that it cannot pass unnoticed.
//! - [`Sarif`] writes the findings as a SARIF log.
//!
//! ```
//! use opdwarf_gate::{Baseline, FileNames};
//! use opdwarf_linter::{DebugFile, Linter, Options};
//!
//! // The variable's type points into the middle of a DIE.
//! let model = "
//! version: 1
//! target: {machine: x86-64}
//! units:
//!   - dies:
//!       - tag: compile_unit
//!         name: a.c
//!         language: C11
//!         children:
//!           - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
//!           - {tag: variable, name: x, type: int+1}
//! ";
//! let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//! let file = DebugFile::from_bytes(elf)?;
//! let mut findings = Linter::new(&file).check(&Options::default());
//! assert!(!findings.is_empty());
//!
//! // A finding that was accepted in one release is still accepted in the next.
//! let mut baseline = Baseline::default();
//! baseline.accept("libz.so.1.2", &mut findings.clone());
//! baseline.subtract(&FileNames::new("libz.so.1.3", &file), &mut findings);
//! assert!(findings.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod baseline;
pub mod compare;
mod config;
mod former_names;
pub mod function_names;
mod key;
mod sarif;
mod settings;
mod stored;
mod suppression;
mod unchecked;

pub use baseline::{Baseline, FileNames};
pub use config::Config;
pub use key::{binary_location, file_name};
pub use sarif::Sarif;
pub use settings::{CheckedFile, Settings};
pub use stored::Error;
pub use unchecked::{Cause, Omissions, Unchecked};
