//! What each tracer makes of one variable at one address.

pub mod blocklist;
pub mod bpftrace;
pub mod btf;
mod fentry;
pub mod perf;
mod probed;
pub mod systemtap;

pub(crate) use probed::{ProbedVariable, VariableAtPc};

/// How deep scopes may nest. Each is judged with all the scopes around it, and each point is printed
/// with its chain of calls, so the work grows with the square of the depth.
pub(crate) const MAX_DEPTH: usize = 1024;
