//! Finds the chain of inlined calls of one operation in an ELF file with DWARF 2 to 6.
//!
//! An ordinary instruction is a bundle with one slot. A VLIW bundle has several, and op masks
//! (`spec/op-masks.md` in the repository) say which inlined call owns each. An address of an ordinary
//! machine can have several location views (`spec/view-masks.md`), each with a chain of its own.
//!
//! ```
//! use opdwarf_reader::{DebugFile, Symbolizer};
//!
//! # let model = "
//! # version: 1
//! # target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
//! # units:
//! #   - name: main.c
//! #     functions:
//! #       - {name: bar, decl: bar.h:9}
//! #       - name: main
//! #         address: 0x1000
//! #         inlines: [{id: bar, function: bar, call: main.c:3}]
//! #         bundles: [{size: 8, ops: [{at: main.c:2}, {at: bar.h:10, in: bar}]}]
//! # ";
//! # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//! let file = DebugFile::from_bytes(elf)?; // or `DebugFile::open("a.out")`
//! let symbolizer = Symbolizer::new(&file);
//! let chain = symbolizer.lookup(&symbolizer.parse_address("main")?, 1)?;
//! let frames: Vec<_> = chain.frames().iter().map(|frame| frame.to_string()).collect();
//! assert_eq!(frames, ["bar[bar.h:10]", "main[main.c:3]"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Symbolizer::find_line`] goes the other way, from a source line to its operations.
//!
//! A [`Symbolizer`] borrows its [`DebugFile`]. A [`Loader`] owns both, for a program that keeps many files.
//!
//! [`Image`], [`Point`], [`FrameSource`], [`Listed`], [`Declared`], [`KernelSymbol`] and [`Machine`] serve opdwarf's other
//! crates. They expose its decoding layer, and may change in any release.
#![warn(missing_docs)]

mod address;
mod chain;
mod coverage;
mod file_listing;
mod folded;
mod frame_source;
mod function_symbols;
mod functions;
mod image;
mod line_code;
mod line_search;
mod listing;
mod loader;
mod module;
mod point;
mod source_line;
mod symbol_names;
mod symbolizer;
mod symbols_only;
mod units;
mod views;

// What users name.
pub use address::Address;
pub use chain::{Chain, Doubt, Frame};
pub use line_code::{LineCode, LinePlace, Nearby};
pub use loader::Loader;
pub use opdwarf_dwarf::container::{DebugFile, Error, ErrorKind, Fetcher, Input, OpenOptions};
pub use opdwarf_dwarf::machine::{
    Effect, MachineDescription, RegisterNames, RelocationMeaning, RelocationTypes, Width,
};
pub use source_line::SourceLine;
pub use symbolizer::Symbolizer;

// What opdwarf's other crates use.
pub use self::{
    frame_source::FrameSource,
    image::{Declared, Image, KernelSymbol, Machine},
    listing::Listed,
    point::Point,
};
