//! Counts perf's, QEMU's or a simulator's samples by function, line and chain of inlined calls.
//!
//! [`read()`] finds where the file was loaded, refuses samples of another build, and looks up each
//! sampled address once. The [`Profile`] gives tables, [`folded_stacks`] and a [`flame_graph`].
//!
//! ```
//! use opdwarf_profile::{Options, folded_stacks};
//! use opdwarf_reader::DebugFile;
//!
//! # let model = "
//! # version: 1
//! # target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
//! # units:
//! #   - name: main.c
//! #     functions:
//! #       - {name: bar, decl: bar.h:9}
//! #       - name: main
//! #         address: 0x1000
//! #         inlines: [{id: bar, function: bar, call: main.c:3}]
//! #         bundles: [{size: 4, ops: [{at: main.c:2}]}, {size: 4, ops: [{at: bar.h:10, in: bar}]}]
//! # ";
//! # let elf = opdwarf_producer::build(model.as_bytes(), &Default::default())?.bytes;
//! let file = DebugFile::from_bytes(elf)?;
//! let samples = "0x1000 2\n0x1004 5\n".as_bytes();
//! let warn = |warning: &str| eprintln!("{warning}");
//! let profile = opdwarf_profile::read(&file, "a.out".as_ref(), samples, &Options::default(), warn)?;
//! assert_eq!(profile.functions()[0].key.name(), "bar");
//! assert_eq!(folded_stacks(&profile, false), ["main 2", "main;bar 5"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod callers;
mod candidates;
mod count;
mod folded;
mod frame;
mod loaded;
mod location;
mod mappings;
mod names;
mod perf;
mod placement;
mod placer;
mod problem;
mod profile;
mod qemu;
mod read;
mod resolve;
mod samples;
mod tree;

pub use count::Count;
pub use folded::{flame_graph, folded_stacks};
pub use frame::{ProfileFrame, Uncertainty};
pub use profile::{ChainId, Profile, SampledAddress};
pub use read::{Error, Options, read};
pub use samples::Columns;
pub use tree::Row;
