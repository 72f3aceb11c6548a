//! The program model as its author wrote it. The doc comments here are the schema's descriptions.

mod decode;
mod scalars;
mod yaml;

pub use decode::Field;
pub use scalars::{Name, Number};

use decode::{Decode, Decoder, mapping};
use scalars::{AddressSize, ByteOrder};
use yaml::Node;

use crate::machine::Machine;
use crate::mistake::Mistakes;
use crate::program::{MAX_CODE_BYTES, Position};
use crate::{Encoding, Format};

pub fn parse(text: &str, mistakes: &mut Mistakes) -> Option<Model> {
    let root = yaml::parse(text, mistakes)?;
    Model::decode(root, "", &mut Decoder { text, mistakes })
}

mapping! {
    /// A program for dwgen: bundles, operations and inlined calls.
    Model {
        /// The version of the model format.
        required version: Number<1, 1>,
        /// The machine that the code is for.
        required target: Target,
        /// The kind of ELF file. Default: exec.
        optional format: Format,
        /// How operations are written in the line table. Default: portable.
        optional encoding: Encoding,
        /// The compilation units.
        required units: Vec<Unit>,
    }
}

mapping! {
    /// A machine, and the shape of its bundles.
    Target {
        /// A name, or an ELF e_machine number.
        required machine: Machine,
        /// The most operations that a bundle holds.
        required max_ops: Number<1, 255>,
        /// The size of the smallest bundle in bytes.
        required min_inst_length: Number<1, 255>,
        /// The size of an address in bytes. Default: the machine's.
        optional address_size: AddressSize,
        /// Default: the machine's.
        optional byte_order: ByteOrder,
    }
}

mapping! {
    /// A compilation unit.
    Unit {
        /// Its primary source file.
        required name: Name,
        /// The compilation directory. Default: `.`
        optional comp_dir: Name,
        /// Its functions, in any order.
        required functions: Vec<Function>,
    }
}

mapping! {
    /// A function. With `bundles` it has code; without, it exists only inlined.
    Function {
        /// Its name, which is unique in the unit.
        required name: Name,
        /// Where it is declared, as FILE:LINE or FILE:LINE:COLUMN.
        optional decl: Position,
        /// The address of its first bundle.
        optional address: Number<0, { u64::MAX }>,
        /// The copies inlined into its code, in any order.
        optional inlines: Vec<Inline>,
        /// Its code.
        optional bundles: Vec<Bundle>,
    }
}

mapping! {
    /// One inlined copy of a function.
    Inline {
        /// What `in` calls this copy. It is unique in the function.
        required id: Name,
        /// The function that is inlined: this unit's, else the only one of that name.
        required function: Name,
        /// Where it is called, as FILE:LINE or FILE:LINE:COLUMN.
        required call: Position,
        /// The id of the copy that holds the call. Default: the function itself.
        optional r#in: Name,
    }
}

mapping! {
    /// The operations at one address.
    Bundle {
        /// At most `max_ops` operations. An operation's place in the list is its op_index.
        required ops: Vec<Op>,
        /// Its size in bytes, a multiple of `min_inst_length`. Default: `min_inst_length`.
        optional size: Number<1, MAX_CODE_BYTES>,
    }
}

mapping! {
    /// One operation.
    Op {
        /// Its source position, as FILE:LINE or FILE:LINE:COLUMN. Line 0 means no line.
        required at: Position,
        /// The id of the copy that owns it. Default: the function itself.
        optional r#in: Name,
    }
}
