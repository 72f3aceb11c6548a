//! Predicts where perf probe, SystemTap, bpftrace and BTF can use a variable.
//!
//! `dwlint --probe` and the linter's rules for each [`Tracer`] share these predictions.
//! [`probe`] answers for one [`spec`], and [`survey`] judges every variable of a unit. Both give
//! [`verdict`]s. The modules follow the needs of those two callers, and may change in any release.
//!
//! ```
//! use opdwarf_tracers::Tracer;
//!
//! let tracer: Tracer = "systemtap".parse()?;
//! assert_eq!(tracer.to_string(), "SystemTap");
//! # Ok::<(), opdwarf_tracers::UnknownTracer>(())
//! ```
#![warn(missing_docs)]
// Patterns use the standard's own names.
#![allow(non_upper_case_globals)]

mod abi;
mod access;
mod attributes;
mod fetch;
mod judge;
mod kernel;
mod machine;
mod names;
pub mod probe;
pub mod spec;
pub mod survey;
pub mod target;
mod tracer;
mod types;
pub mod verdict;

pub use tracer::{Tracer, UnknownTracer};
