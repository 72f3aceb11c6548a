//! The result of a comparison, as its last line states it.

/// How the comparison ended.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// All that was asked for was compared.
    pub is_complete: bool,
    /// The exit code is 0. With `--allow-incomplete`, that does not need a complete comparison.
    pub has_passed: bool,
}
