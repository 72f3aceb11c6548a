//! The code that the maintainers' programs, the fuzz targets and the test suite share.
//!
//! This crate is not published, and reads its models from the checkout that it was built in.

pub mod import_check;
pub mod jobs;
pub mod llvm_comparison;
pub mod rule_fixture;
pub mod survey;

use std::path::{Path, PathBuf};

/// The result of a tool's step. Its error is only ever printed.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Resolves a path that is relative to the root of the checkout.
pub fn project_path(path: &str) -> PathBuf {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR"));
    tools.parent().unwrap_or(tools).join(path)
}
