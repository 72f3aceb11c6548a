//! What `dwgen`, `dwlint` and `inline-chain` share: exit codes, messages, and input and output files.
//!
//! This library serves those commands only, and may change in any release. To use their functions from
//! Rust, depend on `opdwarf-producer`, `opdwarf-linter` or `opdwarf-reader`.
#![warn(missing_docs)]

pub mod companions;
pub mod input;
pub mod output;
pub mod terminal;
pub mod yaml_files;
