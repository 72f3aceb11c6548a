//! The answer to one request, before it is printed in any style.

use crate::frames::Frame;

pub(super) enum Answer {
    /// The frames at an address, innermost first.
    Code(Vec<Frame>),
    /// A frame for each symbol of the name that was asked for.
    Places(Vec<Frame>),
    Data(Global),
    Frame(Vec<Local>),
}

/// The symbol that holds an address, and where its variable is declared.
#[derive(Default)]
pub(super) struct Global {
    pub name: Option<String>,
    pub start: u64,
    pub size: u64,
    pub declared: Option<(String, u64)>,
}

/// A parameter or local variable.
pub(super) struct Local {
    pub function: Option<String>,
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: u64,
    /// The offset from the function's `DW_AT_frame_base`.
    pub frame_offset: Option<i64>,
    pub size: Option<u64>,
    /// `DW_AT_LLVM_tag_offset`, from which HWASan works out the variable's memory tag.
    pub tag_offset: Option<u64>,
}
