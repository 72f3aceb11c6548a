//! Finds the chain of inlined calls of one operation in an ELF file with DWARF 2 to 5.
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

mod address;
mod archive;
mod at_zero;
mod bytes;
mod chain;
mod companions;
mod compressed;
mod coverage;
mod demangle;
mod die;
mod entry_index;
mod error;
mod file;
mod folded;
mod frame_tables;
mod function_symbols;
mod functions;
mod image;
mod input;
mod intervals;
mod kallsyms;
mod layout;
mod line_header;
mod line_program;
mod lines;
mod listing;
mod lists;
mod masks;
mod module;
mod nesting;
mod op_text;
mod owners;
mod package;
mod parts;
mod ranges;
mod raw;
mod relocate;
mod scopes;
mod search;
mod sections;
mod separate;
mod site;
mod source;
mod split;
mod split_search;
mod supplementary;
mod symbol_names;
mod symbolizer;
mod symbols;
mod symbols_only;
mod tree_links;
mod unit;
mod units;
mod views;

pub use address::Address;
pub use chain::{Chain, Doubt, Frame};
pub use error::{Error, ErrorKind};
pub use file::{DebugFile, OpenOptions};
pub use input::Input;
pub use symbolizer::Symbolizer;

/// What the linter and the dumper share with this crate. It is not part of the API, and changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::demangle::demangle;
    pub use crate::die::{Declaration, Die, DieKey, MAX_LINKS, Position};
    pub use crate::error::{Damage, DebugFileTrace};
    pub use crate::file::Slice;
    pub use crate::frame_tables::FrameTable;
    pub use crate::image::{Declared, Image, KernelSymbol, Machine};
    pub use crate::input::{map, may_hold_dwarf};
    pub use crate::intervals::Intervals;
    pub use crate::kallsyms::Fit;
    pub use crate::layout::{Layout, Section, address_mask};
    pub use crate::line_header::LineHeader;
    pub use crate::line_program::Row;
    pub use crate::lines::{LineTable, Sequence};
    pub use crate::listing::Listed;
    pub use crate::lists::{Decoder, ListEntry, Step};
    pub use crate::masks::*;
    pub use crate::parts::{DW_AT_PART_outlined, continues_caller};
    pub use crate::ranges::RangeEntry;
    pub use crate::raw::*;
    pub use crate::relocate::Tables as RelocationTables;
    pub use crate::scopes::{Scope, ScopeId, ScopeKind, Scopes};
    pub use crate::search::Unread;
    pub use crate::site::Point;
    pub use crate::source::Place;
    pub use crate::split::{SplitFile, Unpaired};
    pub use crate::supplementary::BadLink;
    pub use crate::unit::{Unit, Version};
    pub use crate::units::Units;
    pub use crate::views::{DW_AT_VIEW_masks, DW_AT_VIEW_version, view_holders, view_masks};
}
