//! Finds the type and member that a load or store touches, from the instruction's bytes and the
//! DWARF. It reads x86-64, AArch64 and 64-bit PowerPC.
//!
//! ```
//! use opdwarf_access::Resolver;
//! use opdwarf_reader::{DebugFile, Symbolizer};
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
//! let mut resolver = Resolver::new(&symbolizer)?;
//! let target = resolver.access(&symbolizer.parse_address("get_y")?)?.target?;
//! assert_eq!((&*target.type_name, target.offset), ("struct point", 4));
//! assert_eq!(target.member.unwrap().name, "y");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod answer;
mod block;
mod choice;
mod file;
mod flow;
mod function;
mod function_state;
mod globals;
mod index;
mod kernel;
mod layouts;
mod locals;
mod members;
mod other_arrays;
mod path;
mod placement;
mod profile;
mod resolver;
mod results;
mod static_branches;
mod values;

pub use answer::{Access, Cause, Disassembled, Error, Member, Origin, OtherArray, Target, Unknown};
pub use opdwarf_machine::Direction;
pub use profile::{DataProfile, MemberRow, TypeRow};
pub use resolver::Resolver;
