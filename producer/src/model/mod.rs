//! The model as its author wrote it. The doc comments in this module are the schema's descriptions.
//!
//! A `Node` is a value that `literal` interprets, once the proposals and labels are known.

mod either;
mod elf;
mod program;
mod scalars;
mod unit;

use opdwarf_vocabulary::Proposal;
pub use opdwarf_yaml::Name;
use opdwarf_yaml::{Node, Number, Text, mapping};

pub use either::Either;
pub use elf::*;
pub use program::*;
pub use scalars::{ContentsOrder, StatedMachine, Word};
pub use unit::*;

use scalars::{AddressSize, ByteOrder};

use crate::assembly::DumpOf;
use crate::options::{Encoding, Format};

mapping! {
    /// A model for dwgen: a program, DIEs, or both.
    Model {
        /// The version of the model format.
        required version: Number<1, 1>,
        /// The machine that the code is for.
        required target: Target,
        /// The kind of file. Default: exec.
        optional format: Format,
        /// Fields of the ELF header.
        optional elf: ElfHeader,
        /// The kind of file that it is the dump of. Built as the other kind, it has zeros for code that would lack its relocations.
        optional dump_of: DumpOf,
        /// Checksums, which `dwgen dump` writes, of what the units' numbers and bytes refer to by offset.
        optional assumes: Node,
        /// How operations are written in the line table. Default: portable.
        optional encoding: Encoding,
        /// Proposals whose names the model uses: each a path from the model's directory, or the proposal itself.
        optional proposals: Vec<Either<Name, Proposal>>,
        /// The units.
        optional units: Vec<Unit>,
        /// The CIEs and FDEs of `.debug_frame`.
        optional frames: Vec<Frame>,
        /// Sections of code or data, raw sections, and changes to the derived ones.
        optional sections: Vec<Section>,
        /// ELF symbols, beside those of the program's functions.
        optional symbols: Vec<Symbol>,
    }
}

mapping! {
    /// A machine, and the shape of its bundles.
    Target {
        /// A name, an ELF e_machine number, the path of a description from the model's directory, or the description itself.
        required machine: StatedMachine,
        /// The most operations that a bundle holds. Default: the description's. Without one it is required with `bundles`, and otherwise 1.
        optional max_ops: Number<1, 255>,
        /// The size of the smallest bundle in bytes. Default: the description's. Without one it is required with `bundles`, and otherwise 1.
        optional min_inst_length: Number<1, 255>,
        /// The size of an address in bytes. With 8 the file is ELF64, and else ELF32. Default: the machine's.
        optional address_size: AddressSize,
        /// Default: the machine's.
        optional byte_order: ByteOrder,
    }
}

mapping! {
    /// An FDE if it has an `address`, and otherwise a CIE.
    Frame {
        /// What other values call it.
        optional label: Name,
        /// A CIE's version. Default: 4.
        optional version: Number<1, 4>,
        /// Whether it has the 64-bit format. Default: false, or for an FDE its CIE's.
        optional dwarf64: bool,
        /// A CIE's augmentation string. Default: empty.
        optional augmentation: Text,
        /// A CIE's factor for advances. Default: 1.
        optional code_alignment_factor: Node,
        /// A CIE's factor for offsets. Default: 1.
        optional data_alignment_factor: Node,
        /// Required in a CIE. A number, or a name from the machine's description.
        optional return_address_register: Node,
        /// The label of an FDE's CIE. Default: the last CIE before it.
        optional cie: Node,
        /// An FDE's first address.
        optional address: Node,
        /// An FDE's length in bytes.
        optional size: Node,
        /// Call frame instructions.
        optional instructions: Node,
        /// False leaves out the nops that align its end.
        optional padding: bool,
        /// Values to write in place of the true ones, by field.
        optional header: Node,
    }
}
