//! The flags of `llvm-symbolizer` and `llvm-addr2line`.

use crate::paths::PathStyle;

/// The layout of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Columns, and an empty line after each answer.
    Llvm,
    /// Discriminators, and no empty line.
    Gnu,
    /// An object for each answer.
    Json,
}

/// Which name of a function is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionNames {
    /// No name.
    None,
    /// Its `DW_AT_name`.
    Short,
    /// Its linkage name, or its symbol in the outermost frame.
    Linkage,
}

/// The command's flags.
#[derive(Clone, Debug)]
pub struct Options {
    /// `--obj`: the file of every request. Without it each request names its own.
    pub file: Option<String>,
    /// `--output-style`.
    pub style: Style,
    /// `--functions`.
    pub functions: FunctionNames,
    /// `--basenames` and `--relativenames`.
    pub paths: PathStyle,
    /// `--addresses`: print the address before its answer.
    pub addresses: bool,
    /// `--inlines`: print every frame, and not only the innermost.
    pub inlines: bool,
    /// `--demangle`.
    pub demangle: bool,
    /// `--pretty-print`: print each frame on one line, or indent JSON.
    pub pretty: bool,
    /// `--verbose`: print each field of a frame on a line of its own.
    pub verbose: bool,
    /// `--adjust-vma`: this is subtracted from each address.
    pub adjust_vma: u64,
    /// `--relative-address`: addresses count from the image base, which is 0 in ELF.
    pub relative_addresses: bool,
    /// `--default-arch`: the slice of a universal Mach-O file, unless the request says `FILE:ARCH`.
    pub default_architecture: Option<String>,
    /// Whether an address without a prefix is hexadecimal, as for `llvm-addr2line`.
    pub hex_addresses: bool,
    /// The slot that an address without `:OP_INDEX` asks for.
    pub op_index: u8,
}
