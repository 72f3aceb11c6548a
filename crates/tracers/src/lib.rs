//! Predicts where perf probe, SystemTap, bpftrace and BTF can use a variable.
//!
//! `dwlint --probe` and the linter's rules for each [`Tracer`] share these predictions.
//!
//! ```
//! use opdwarf_tracers::Tracer;
//!
//! let tracer: Tracer = "systemtap".parse()?;
//! assert_eq!(tracer.to_string(), "SystemTap");
//! # Ok::<(), opdwarf_tracers::UnknownTracer>(())
//! ```
// Patterns use the standard's own names.
#![allow(non_upper_case_globals)]

mod abi;
mod access;
mod fetch;
mod judge;
mod kernel;
mod machine;
mod probe;
mod spec;
mod target;
mod tracer;

pub use tracer::{Tracer, UnknownTracer};

/// What the linter and `dwlint` share with this crate. It is not part of the API, and changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::judge::survey::{Failure, Survey};
    pub use crate::judge::{Cause, Outcome, Verdict};
    pub use crate::probe::answer::*;
    pub use crate::probe::probe;
    pub use crate::spec::Spec;
    pub use crate::target::Target;
}
