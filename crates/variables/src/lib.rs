//! Finds the variables of each frame at an address, with their types and locations.
//!
//! ```
//! use opdwarf_reader::{DebugFile, Symbolizer};
//! use opdwarf_variables::VariableFinder;
//!
//! # let model = "
//! # version: 1
//! # target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
//! # units:
//! #   - name: a.c
//! #     types:
//! #       - {name: int, base: signed, size: 4}
//! #       - {name: point, struct: [{name: x, type: int}, {name: y, type: int}]}
//! #       - {id: pointer, pointer: point}
//! #     functions:
//! #       - name: get_y
//! #         address: 0x1000
//! #         parameters: [{name: p, type: pointer, location: reg5}]
//! #         bundles: [{ops: [{at: a.c:2, bytes: 8b 47 04}]}, {ops: [{at: a.c:2, bytes: c3}]}]
//! # ";
//! # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//! // int get_y(struct point *p) { return p->y; }
//! let file = DebugFile::from_bytes(elf)?; // or `DebugFile::open("a.out")`
//! let symbolizer = Symbolizer::new(&file);
//! let chain = symbolizer.lookup(&symbolizer.parse_address("get_y")?, 0)?;
//! let frames = VariableFinder::new(&symbolizer).frames(&chain);
//! let p = &frames[0].variables[0];
//! assert_eq!(p.type_name.as_deref(), Some("struct point *"));
//! assert_eq!(p.location.as_deref(), Some("rdi"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attributes;
mod blocks;
mod cache;
mod cfi;
mod constants;
mod context;
mod describe;
mod frames;
mod interpret;
mod location;
mod lookup;
mod prologue;
mod raw;
mod registers;
mod storage;
mod types;
mod variable;

pub use lookup::{FrameVariables, Variable, VariableFinder};
pub use storage::{Piece, Storage};
pub use variable::Role;

/// What the other crates of opdwarf share with this one. It is not part of the API, and changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::blocks::{ScopeCache, is_block};
    pub use crate::cache::{Cache, DieId};
    pub use crate::cfi::Cfi;
    pub use crate::context::{Context, FrameBase};
    pub use crate::frames::{Frame, frames};
    pub use crate::location::{Location, Piece, Term};
    pub use crate::raw::{Expression, ListEntry, Raw};
    pub use crate::registers::register_name;
    pub use crate::types::{ArrayLayout, BitField, Definitions, Dimension, Kind, Member, Type};
    pub use crate::variable::{Role, Variable};
}
