//! The keys of a proposal file. The doc comments here are the schema's descriptions.

use opdwarf_codes::{Class, Kind};
use opdwarf_yaml::{Decode, Decoder, Name, Node, Number, Span, mapping};

mapping! {
    /// New DWARF codes, for dwgen and dwlint.
    Proposal {
        /// The version of the proposal format.
        required version: Number<1, 1>,
        /// What messages call the proposal.
        required name: Name,
        /// New tags.
        optional tags: Vec<Tag>,
        /// New attributes.
        optional attributes: Vec<Attribute>,
        /// New forms.
        optional forms: Vec<Form>,
        /// New enumerations, and new values of known ones.
        optional enumerations: Vec<Enumeration>,
        /// New expression operations.
        optional operations: Vec<Operation>,
        /// Whether a register, an implicit location or a composite is an entry of the expression stack. Default: false.
        optional locations_on_stack: bool,
        /// New line opcodes. One whose name starts with DW_LNS_ is standard, and any other extended.
        optional line_opcodes: Vec<LineOpcode>,
        /// New content types for a line table's directories and files.
        optional line_content_types: Vec<LineContentType>,
        /// Fields that a line table's header may have after its file names.
        optional line_header_fields: Vec<HeaderField>,
        /// New call frame instructions.
        optional frame_instructions: Vec<Entry>,
        /// New kinds of range list entry.
        optional range_list_entries: Vec<Entry>,
        /// New kinds of location list entry.
        optional location_list_entries: Vec<Entry>,
        /// New unit types.
        optional unit_types: Vec<UnitType>,
        /// New sections.
        optional sections: Vec<NewSection>,
    }
}

mapping! {
    /// A new tag.
    Tag {
        /// With or without DW_TAG_.
        required name: Name,
        /// Vendors have 0x4080 to 0xffff.
        required code: Number<1, 0xffff>,
        /// The tags that may own it. Default: any.
        optional parents: Vec<Located>,
        /// The attributes that such a DIE must have or inherit.
        optional needs: Vec<Located>,
        /// The standard's or another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new attribute.
    Attribute {
        /// With or without DW_AT_.
        required name: Name,
        /// Vendors have 0x2000 to 0x3fff.
        required code: Number<1, 0xffff>,
        /// The classes that its value may have.
        required classes: Vec<Class>,
        /// The tags that may carry it. Default: any.
        optional tags: Vec<Located>,
        /// An attribute of the unit's own DIE, without which the code is some other vendor's.
        optional requires: Located,
        /// The attributes that a DIE with this one must have or inherit.
        optional needs: Vec<Located>,
        /// The attributes that a DIE with this one must not have.
        optional excludes: Vec<Located>,
        /// The tags that its reference may lead to. Default: any.
        optional targets: Vec<Located>,
        /// The enumeration that names its constants, such as DW_LANG.
        optional enumeration: Located,
        /// The declared section that its offset is in.
        optional section: Located,
        /// The standard's or another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new form. It has either `like` or `class`.
    Form {
        /// With or without DW_FORM_.
        required name: Name,
        /// The standard sets no range aside for vendors, and GNU's start at 0x1f01.
        required code: Number<1, 0xffff>,
        /// The standard form whose number its one operand holds, such as strp.
        optional like: Located,
        /// The class of a form that is like no standard one.
        optional class: Class,
        /// The kind of each field of a value. Default: none.
        optional operands: Vec<Kind>,
        /// Another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new enumeration, or a known one with new values.
    Enumeration {
        /// The prefix of its values' names, such as DW_LANG.
        required name: Name,
        /// The values that the enumeration gains.
        required values: Vec<EnumerationValue>,
        /// In a new enumeration, the first value that is left to vendors. Default: none is.
        optional lo_user: Number<0, 0xffff>,
        /// The last such value. Default: 0xffff.
        optional hi_user: Number<0, 0xffff>,
    }
}

mapping! {
    /// A named value.
    EnumerationValue {
        /// With or without the enumeration's prefix.
        required name: Name,
        /// The value.
        required code: Number<0, 0xffff>,
        /// The standard's or another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new expression operation.
    Operation {
        /// With or without DW_OP_.
        required name: Name,
        /// Vendors have 0xe0 to 0xff.
        required code: Number<1, 0xff>,
        /// A ULEB128 after the opcode that selects this operation, as for DW_OP_LLVM_user. Default: none.
        optional sub_opcode: Number<0, 0xffff>,
        /// The kind of each operand. Default: none.
        optional operands: Vec<Kind>,
        /// How many entries it takes from the stack. Default: 0 beside `pushes`, and otherwise unknown.
        optional pops: Number<0, 0xff>,
        /// How many entries it leaves in their place. Default: 0 beside `pops`, and otherwise unknown.
        optional pushes: Number<0, 0xff>,
        /// The standard's or another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new line opcode.
    LineOpcode {
        /// With DW_LNS_, or with or without DW_LNE_.
        required name: Name,
        /// Vendors have 0x80 to 0xff of the extended opcodes.
        required code: Number<1, 0xff>,
        /// The kind of each operand. Default: none.
        optional operands: Vec<Kind>,
        /// The header field from which its strp_udata operands count. Default: they count from 0.
        optional string_base: Located,
        /// The standard's or another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new content type for directories and files.
    LineContentType {
        /// With or without DW_LNCT_.
        required name: Name,
        /// Vendors have 0x2000 to 0x3fff.
        required code: Number<1, 0xfffe>,
        /// The forms that it may have. A model that names none gets the first.
        required forms: Vec<Located>,
        /// Another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new call frame instruction, or kind of list entry.
    Entry {
        /// With or without DW_CFA_, DW_RLE_ or DW_LLE_.
        required name: Name,
        /// Vendors have 0x1c to 0x3f of the call frame instructions.
        required code: Number<1, 0xff>,
        /// The kind of each operand. Default: those of `like`, or else none.
        optional operands: Vec<Kind>,
        /// The standard's instruction or entry whose meaning its first operands have.
        optional like: Located,
        /// Another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A new unit type.
    UnitType {
        /// With or without DW_UT_.
        required name: Name,
        /// Vendors have 0x80 to 0xff.
        required code: Number<1, 0xff>,
        /// The standard type whose header it starts with, and as which it is treated. Default: compile.
        optional like: Located,
        /// The fields that follow that header.
        optional fields: Vec<HeaderField>,
        /// The tags that the unit's own DIE may have. Default: that of `like`.
        optional tags: Vec<Located>,
        /// Another proposal's name whose code this takes over on purpose.
        optional replaces: Name,
    }
}

mapping! {
    /// A number in a header.
    HeaderField {
        /// The key by which a model's `header` gives it.
        required name: Name,
        /// How it is stored: as an integer, an address or an offset.
        required kind: Kind,
        /// Its only valid value, which a model need not give. Default: any is valid.
        optional value: Number<0, { u64::MAX }>,
    }
}

mapping! {
    /// A new section.
    NewSection {
        /// `.debug_`, then lower-case letters and `_`.
        required name: Name,
        /// The fields after each table's unit_length. Default: the section is one table, with no length.
        optional header: Vec<HeaderField>,
        /// The kinds of entry in a table.
        required entries: Vec<SectionEntry>,
    }
}

mapping! {
    /// A kind of entry in a new section.
    SectionEntry {
        /// What a model calls it.
        required name: Name,
        /// The byte that it starts with. A section's only kind of entry may have none.
        optional code: Number<0, 0xff>,
        /// The kind of each operand. Default: none.
        optional operands: Vec<Kind>,
    }
}

/// A name that refers to something else, with its position in the proposal file.
pub struct Located(pub Name, pub Span);

opdwarf_yaml::schema!(; Located, {"type": ["string", "integer"]});

impl Decode for Located {
    fn decode(node: Node, key: &str, decoder: &mut Decoder<'_, '_>) -> Option<Self> {
        let span = node.span;
        Some(Self(Name::decode(node, key, decoder)?, span))
    }
}
