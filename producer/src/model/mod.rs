//! The model as its author wrote it. The doc comments in this module are the schema's descriptions.
//!
//! A `Node` is a value that `literal` interprets, once the proposals and labels are known.

mod program;
mod scalars;
mod unit;

use opdwarf_vocabulary::internal::Proposal;
use opdwarf_yaml::{Bytes, Decode, Decoder, Name, Node, Number, Text, Value, mapping};

pub use program::*;
pub use scalars::Place;
pub use unit::*;

use scalars::{AddressSize, ByteOrder, MachineName};

use crate::assembly::SectionKind;
use crate::{Encoding, Format};

type Any = Number<0, { u64::MAX }>;

/// A value that is either a scalar or a mapping.
pub enum Either<S, M> {
    Scalar(S, opdwarf_yaml::Span),
    Mapping(Box<M>),
}

impl<S: Decode, M: Decode> Decode for Either<S, M> {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let span = node.span;
        match node.value {
            Value::Mapping(_) => Box::decode(node, key, decoder).map(Self::Mapping),
            _ => Some(Self::Scalar(S::decode(node, key, decoder)?, span)),
        }
    }
}

impl<S, M: opdwarf_yaml::schemars::JsonSchema> opdwarf_yaml::schemars::JsonSchema for Either<S, M> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("{}OrText", M::schema_name()).into()
    }

    fn json_schema(
        generator: &mut opdwarf_yaml::schemars::SchemaGenerator,
    ) -> opdwarf_yaml::schemars::Schema {
        opdwarf_yaml::schemars::json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<M>()]})
    }
}

mapping! {
    /// A model for dwgen: a program, DIEs, or both.
    Model {
        /// The version of the model format.
        required version: Number<1, 1>,
        /// The machine that the code is for.
        required target: Target,
        /// The kind of file. Default: exec.
        optional format: Format,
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
        /// A name, or an ELF e_machine number.
        required machine: MachineName,
        /// The most operations that a bundle holds. Required with `bundles`, and otherwise 1.
        optional max_ops: Number<1, 255>,
        /// The size of the smallest bundle in bytes. Required with `bundles`, and otherwise 1.
        optional min_inst_length: Number<1, 255>,
        /// The size of an address in bytes. Default: the machine's.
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
        optional code_alignment_factor: Any,
        /// A CIE's factor for offsets. Default: 1.
        optional data_alignment_factor: Node,
        /// Required in a CIE.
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

mapping! {
    /// A section.
    Section {
        /// Its name, which stands for its start in addresses and offsets.
        required name: Name,
        /// Default: by the names .text, .data, .rodata and .bss; else data if it has an `address`, and else other.
        optional kind: SectionKind,
        /// Where an executable has it. Default: 0.
        optional address: Any,
        /// Cuts it short, or adds zeros.
        optional size: Any,
        /// Its contents as bytes.
        optional bytes: Bytes,
        /// Its contents as values and labels, after any `bytes`.
        optional data: Node,
        /// Where those go among the contents that are derived for a debug section. Default: before.
        optional place: Place,
        /// Bytes to write over the finished contents.
        optional patches: Vec<Patch>,
        /// Relocations to add to those that are derived. They need the format `rel`.
        optional relocations: Vec<Relocation>,
    }
}

mapping! {
    /// An ELF relocation. It leaves the section's bytes as they are.
    Relocation {
        /// An offset in the section, or a label in it.
        required at: Node,
        /// The machine's number for its type.
        required r#type: Number<0, 0xffff_ffff>,
        /// Its symbol and addend, such as `.text+4`. Default: neither.
        optional to: Node,
        /// The name of the section that holds it. Default: the one that holds those that are derived.
        optional table: Name,
    }
}

mapping! {
    /// Bytes to write over a section's contents.
    Patch {
        /// An offset in the section, or a label in it.
        required at: Node,
        /// What to write there.
        required bytes: Bytes,
    }
}

mapping! {
    /// An ELF symbol.
    Symbol {
        /// Its name, which stands for its address.
        required name: Name,
        /// Without one, another file defines it.
        optional address: Node,
        /// In bytes. Default: 0.
        optional size: Any,
        /// Default: true.
        optional global: bool,
    }
}
