//! Answers as GNU `addr2line` and `llvm-symbolizer` do, for the profilers, sanitizers and scripts that
//! call them. The chains are `opdwarf-reader`'s, and the names, paths and layout are the other command's.
//!
//! ```
//! use opdwarf_dropin::Tool;
//!
//! assert_eq!(Tool::named("aarch64-linux-gnu-addr2line"), Some(Tool::Addr2line));
//! assert_eq!(Tool::named("llvm-symbolizer-22"), Some(Tool::LlvmSymbolizer));
//! assert_eq!(Tool::named("llvm-addr2line.exe"), Some(Tool::LlvmAddr2line));
//! assert_eq!(Tool::named("inline-chain"), None);
//! ```
//!
//! The crate serves `inline-chain`, and may change in any release.
#![warn(missing_docs)]

mod frames;
pub mod gnu;
pub mod llvm;
mod module;
mod numbers;
mod paths;

pub use numbers::parse_integer;
pub use paths::PathStyle;

/// A command that `inline-chain` can stand in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// GNU binutils' `addr2line`.
    Addr2line,
    /// `llvm-symbolizer`.
    LlvmSymbolizer,
    /// `llvm-addr2line`, which is `llvm-symbolizer` with the defaults of GNU's command.
    LlvmAddr2line,
}

impl Tool {
    /// The command with this file name, which may have a target prefix and a version suffix.
    pub fn named(file_name: &str) -> Option<Self> {
        let tools = [Self::LlvmSymbolizer, Self::LlvmAddr2line, Self::Addr2line];
        tools
            .into_iter()
            .find(|tool| file_name.contains(tool.name()))
    }

    /// The command's plain name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Addr2line => "addr2line",
            Self::LlvmSymbolizer => "llvm-symbolizer",
            Self::LlvmAddr2line => "llvm-addr2line",
        }
    }
}
