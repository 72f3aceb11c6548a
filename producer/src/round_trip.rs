//! Support for programs that write a model of an existing file, as `dwgen dump` does.
//!
//! Such a model keeps some tables as plain bytes, and those go stale if an edit moves what they refer to.
//! The model therefore records a checksum of each [`Aspect`] that the bytes rely on, under an `assumes`
//! key, and [`build_draft`] computes those checksums. [`file_offsets`] tells in advance whether the
//! producer can write a file's program headers unchanged.

pub use crate::assembly::{Segment, file_offsets};
pub use crate::assumptions::{Aspect, Checksums, is_optional_index};
pub use crate::program::MAX_CODE_BYTES;

use crate::options::Options;
use crate::pipeline::{ChecksumMode, Elf, InvalidModel, build_model};

/// Builds a model whose `assumes` keys hold placeholders, and returns the checksums to put in their place.
pub fn build_draft(model: &str) -> Result<(Elf, Checksums), InvalidModel> {
    build_model(model.as_bytes(), &Options::default(), ChecksumMode::Compute)
}
