//! Gives each frame in a Linux kernel's log, such as `vfs_read+0x2d/0x5c`, its chain of inlined calls.
//!
//! The text around a frame tells whether its address is an instruction or a return address. The
//! log's release, build ids and symbol sizes are compared with the files, so that a file of another
//! build is reported and not believed.
//!
//! ```
//! use opdwarf_oops::{Decoder, KernelFiles};
//! use opdwarf_reader::{DebugFile, OpenOptions};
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
//! let mut files = KernelFiles::new(OpenOptions::default());
//! files.add_file("vmlinux".as_ref(), DebugFile::from_bytes(elf)?);
//!
//! let mut decoder = Decoder::new(&files);
//! decoder.push_line("[   12.345678] RIP: 0010:main+0x4/0x8");
//! let line = decoder.decode().next().unwrap();
//! let (_frame, answer) = &line.answers[0];
//! let chain: Vec<_> = answer.chains()[0].iter().map(ToString::to_string).collect();
//! assert_eq!(chain, ["bar[bar.h:10]", "main[main.c:3]"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod answer;
mod decoder;
pub mod entry_points;
mod evidence;
mod files;
mod frame;
mod identity;
mod labels;
mod log;
mod patterns;
mod prefix;
mod registers;
mod resolve;
mod trace;

pub use answer::{Answer, Candidate, Mismatch, Outcome};
pub use decoder::{DecodedLine, Decoder};
pub use files::KernelFiles;
pub use frame::SymbolOffset;
pub use identity::KernelIdentity;
pub use labels::AddressKind;
pub use log::LogFrame;
pub use registers::Registers;
