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
//!
//! The items at the crate's root are its stable interface. The modules are the steps behind it, which
//! `opdwarf-access` and `opdwarf-tracers` build on. Like `opdwarf-dwarf`, whose types they use, they
//! may change in any release.
#![warn(missing_docs)]

pub mod cache;
pub mod cfi;
mod constants;
pub mod context;
mod describe;
pub mod description;
pub mod expression;
pub mod frame_base;
pub mod frames;
mod interpret;
pub mod location;
mod lookup;
mod prologue;
pub mod registers;
pub mod scope_cache;
mod storage;
mod value;
pub mod variable;

pub use lookup::{FrameVariables, Variable, VariableFinder};
pub use storage::{Piece, Storage};
pub use variable::Role;
