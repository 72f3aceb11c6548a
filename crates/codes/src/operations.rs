//! The opcodes of expressions, lists, line programs and call frame instructions, with their operands.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// A set of opcodes that share one encoding space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// The `DW_OP_*` operations (§7.7.1).
    Expression,
    /// The `DW_RLE_*` entries (§7.25).
    RangeList,
    /// The `DW_LLE_*` entries (§7.7.3).
    LocationList,
    /// The `DW_LNS_*`, `DW_LNE_*` and special opcodes (§7.22).
    Line,
    /// The `DW_CFA_*` instructions (§7.24).
    Frame,
    /// The entries of a section that a proposal declares, by its index among such sections.
    Section(usize),
    /// Labels and raw values, which a model may put among the opcodes of any other language.
    Data,
}

/// How an operand is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An unsigned integer of this many bytes.
    Unsigned(u8),
    /// A signed integer of this many bytes.
    Signed(u8),
    /// An unsigned LEB128 number (§7.6).
    Uleb128,
    /// A signed LEB128 number (§7.6).
    Sleb128,
    /// An address of the unit's address size.
    Address,
    /// A ULEB128 index in `.debug_addr`. A model writes the address itself.
    AddressIndex,
    /// An offset in a section: 4 bytes, or 8 in the 64-bit format.
    Offset,
    /// A DIE's offset in its unit, of this many bytes.
    Reference(u8),
    /// A DIE's offset in its unit, as a ULEB128.
    ReferenceUleb128,
    /// A DIE's offset in `.debug_info`.
    ReferenceInSection,
    /// A signed distance of two bytes, counted from the end of the operation.
    Branch,
    /// A ULEB128 length, then that many bytes.
    Block,
    /// A length of one byte, then that many bytes.
    Block1,
    /// A ULEB128 length, then an expression of that many bytes.
    Expression,
    /// A string that ends with a NUL.
    String,
    /// The offset of a string in `.debug_str`. A model writes the string itself.
    StringOffset,
    /// In a line program, the offset of a string in `.debug_str` as a ULEB128. It may count from a field
    /// of the header.
    StringOffsetUleb128,
    /// In a list entry, the offset of another list in the same section.
    List,
    /// In a list entry, the index of another list in the unit's table, as a ULEB128.
    ListIndex,
    /// In a line program, the number of an earlier row as a ULEB128. Rows count from 1, and 0 is none.
    Row,
    /// Raw bytes with no length before them. In an extended line opcode, all that its length leaves.
    Bytes,
    /// The name that a model's `label` defines. It takes no bytes.
    Label,
}

use Kind::*;

/// The kinds that a proposal's operands can have.
const WORDS: [(&str, Kind); 28] = [
    ("u8", Unsigned(1)),
    ("u16", Unsigned(2)),
    ("u32", Unsigned(4)),
    ("u64", Unsigned(8)),
    ("s8", Signed(1)),
    ("s16", Signed(2)),
    ("s32", Signed(4)),
    ("s64", Signed(8)),
    ("uleb128", Uleb128),
    ("sleb128", Sleb128),
    ("address", Address),
    ("offset", Offset),
    ("address_index", AddressIndex),
    ("ref2", Reference(2)),
    ("ref4", Reference(4)),
    ("ref_udata", ReferenceUleb128),
    ("ref_addr", ReferenceInSection),
    ("branch", Branch),
    ("block", Block),
    ("block1", Block1),
    ("expression", Expression),
    ("string", String),
    ("strp", StringOffset),
    ("strp_udata", StringOffsetUleb128),
    ("row", Row),
    ("list", List),
    ("list_index", ListIndex),
    ("bytes", Bytes),
];

#[cfg(feature = "yaml")]
opdwarf_yaml::schema!(; Kind, {"enum": WORDS.map(|(word, _)| word)});

#[cfg(feature = "yaml")]
impl opdwarf_yaml::Decode for Kind {
    fn decode(
        node: opdwarf_yaml::Node,
        key: &str,
        decoder: &mut opdwarf_yaml::Decoder<'_, '_>,
    ) -> Option<Self> {
        Some(WORDS[decoder.word(&node, key, &WORDS.map(|(word, _)| word))?].1)
    }
}

impl Kind {
    /// Whether it is a number, an address or an offset, which refers to nothing that the tools know of.
    pub fn is_plain_number(self) -> bool {
        matches!(
            self,
            Unsigned(_) | Signed(_) | Uleb128 | Sleb128 | Address | Offset
        )
    }

    /// Whether it is the offset of a string in `.debug_str`, however that is stored.
    pub fn is_string_offset(self) -> bool {
        matches!(self, StringOffset | StringOffsetUleb128)
    }

    /// Whether it has a meaning only within a unit.
    pub fn needs_unit(self) -> bool {
        matches!(self, AddressIndex | Reference(_) | ReferenceUleb128)
    }

    /// The kind's name in proposal files and messages, such as `uleb128`.
    pub fn word(self) -> &'static str {
        let word = WORDS.iter().find(|(_, kind)| *kind == self);
        word.map_or("name", |(word, _)| word)
    }
}

/// How an operation's opcode is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Opcode {
    /// One byte.
    Byte(u8),
    /// One byte, and then a sub-opcode as a ULEB128, as `DW_OP_LLVM_user` has.
    WithSubOpcode(u8, u16),
    /// A line opcode that follows a zero and its length (§6.2.3).
    Extended(u8),
    /// A line opcode that is computed from its two advances (§6.2.5.1).
    Special,
    /// A call frame instruction whose low six bits are its first operand.
    HighBits(u8),
    /// No opcode: only the operands are stored.
    None,
}

/// An operation, list entry kind or instruction, with the encoding of its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    /// The name without its prefix, such as `fbreg`.
    pub name: Box<str>,
    /// The name's prefix, such as `DW_OP_`. It is empty if the standard has no name for the operation.
    pub prefix: &'static str,
    /// The opcode that starts the operation.
    pub opcode: Opcode,
    /// The encoding of each operand, in order.
    pub operands: Box<[Kind]>,
    /// For a proposal's list entry or call frame instruction, the standard opcode whose meaning it has.
    pub like: Option<u8>,
    /// For a proposal's expression operation, its effect on the stack, if the proposal states that.
    pub stack_effect: Option<StackEffect>,
}

/// How many entries an operation takes from the stack, and how many it leaves in their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackEffect {
    /// The entries that it takes.
    pub pops: u8,
    /// The entries that it leaves.
    pub pushes: u8,
}

impl Operation {
    /// An operation of which only the encoding is known.
    pub fn new(prefix: &'static str, name: &str, opcode: Opcode, operands: &[Kind]) -> Self {
        Self {
            name: name.into(),
            prefix,
            opcode,
            operands: operands.into(),
            like: None,
            stack_effect: None,
        }
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.prefix, self.name)
    }
}

/// The operations of one [`Language`], by opcode and by name.
#[derive(Clone, Debug, Default)]
pub struct Operations {
    by_opcode: BTreeMap<Opcode, Arc<Operation>>,
    by_key: BTreeMap<Box<str>, Arc<Operation>>,
}

impl Operations {
    /// Adds an operation. It replaces any other with the same name. One with the same opcode can then
    /// be found only by its name.
    pub fn insert(&mut self, operation: Operation) {
        let operation = Arc::new(operation);
        let key = operation.name.to_ascii_lowercase().into();
        if let Some(namesake) = self.by_key.insert(key, Arc::clone(&operation))
            && self.get(namesake.opcode) == Some(&namesake)
        {
            self.by_opcode.remove(&namesake.opcode);
        }
        if let Opcode::WithSubOpcode(code, _) = operation.opcode {
            self.by_opcode.remove(&Opcode::Byte(code));
        }
        if operation.opcode != Opcode::None {
            self.by_opcode.insert(operation.opcode, operation);
        }
    }

    fn add(&mut self, prefix: &'static str, name: &str, opcode: Opcode, operands: &[Kind]) {
        self.insert(Operation::new(prefix, name, opcode, operands));
    }

    /// Whether there is no operation.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    /// The first operation that has this byte before a sub-opcode.
    pub fn first_with_sub_opcode(&self, code: u8) -> Option<&Arc<Operation>> {
        let all = Opcode::WithSubOpcode(code, 0)..=Opcode::WithSubOpcode(code, u16::MAX);
        self.by_opcode.range(all).next().map(|(_, first)| first)
    }

    /// Whether some operation starts with this byte.
    pub fn has_first_byte(&self, code: u8) -> bool {
        self.get(Opcode::Byte(code)).is_some() || self.first_with_sub_opcode(code).is_some()
    }

    /// The operation with this opcode.
    pub fn get(&self, opcode: Opcode) -> Option<&Arc<Operation>> {
        self.by_opcode.get(&opcode)
    }

    /// The operation with this name, in any case, and with or without its prefix.
    pub fn named(&self, name: &str) -> Option<&Arc<Operation>> {
        self.by_key.get(name).or_else(|| {
            [
                "DW_OP_", "DW_RLE_", "DW_LLE_", "DW_LNS_", "DW_LNE_", "DW_CFA_",
            ]
            .iter()
            .find_map(|prefix| {
                let short = without_prefix(name, prefix);
                let found = self.by_key.get(&*short.to_ascii_lowercase())?;
                (short == name || found.prefix == *prefix).then_some(found)
            })
        })
    }

    /// Every operation, in the order of their names.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Operation>> + Clone {
        self.by_key.values()
    }
}

/// The operands of an expression operation (§7.7.1). `None` if it is unknown, or they have no fixed
/// encoding.
#[rustfmt::skip]
pub const fn expression_operands(operation: gimli::DwOp) -> Option<&'static [Kind]> {
    #![allow(non_upper_case_globals)]
    use gimli::constants::*;
    Some(match operation {
        DW_OP_addr => &[Address],
        DW_OP_const1u | DW_OP_pick | DW_OP_deref_size | DW_OP_xderef_size => &[Unsigned(1)],
        DW_OP_const1s => &[Signed(1)],
        DW_OP_const2u => &[Unsigned(2)],
        DW_OP_const2s => &[Signed(2)],
        DW_OP_const4u => &[Unsigned(4)],
        DW_OP_const4s => &[Signed(4)],
        DW_OP_const8u => &[Unsigned(8)],
        DW_OP_const8s => &[Signed(8)],
        DW_OP_constu | DW_OP_plus_uconst | DW_OP_regx | DW_OP_piece => &[Uleb128],
        DW_OP_consts | DW_OP_fbreg | DwOp(0x70..=0x8f) => &[Sleb128],
        DW_OP_bra | DW_OP_skip => &[Branch],
        DW_OP_bregx => &[Uleb128, Sleb128],
        DW_OP_call2 => &[Reference(2)],
        DW_OP_call4 | DW_OP_GNU_parameter_ref => &[Reference(4)],
        DW_OP_call_ref | DW_OP_GNU_variable_value => &[ReferenceInSection],
        DW_OP_bit_piece => &[Uleb128, Uleb128],
        DW_OP_implicit_value => &[Block],
        DW_OP_implicit_pointer | DW_OP_GNU_implicit_pointer => &[ReferenceInSection, Sleb128],
        DW_OP_addrx | DW_OP_constx | DW_OP_GNU_addr_index | DW_OP_GNU_const_index => &[AddressIndex],
        DW_OP_entry_value | DW_OP_GNU_entry_value => &[Expression],
        DW_OP_const_type | DW_OP_GNU_const_type => &[ReferenceUleb128, Block1],
        DW_OP_regval_type | DW_OP_GNU_regval_type => &[Uleb128, ReferenceUleb128],
        DW_OP_deref_type | DW_OP_xderef_type | DW_OP_GNU_deref_type => &[Unsigned(1), ReferenceUleb128],
        DW_OP_convert | DW_OP_reinterpret | DW_OP_GNU_convert | DW_OP_GNU_reinterpret => &[ReferenceUleb128],
        DW_OP_deref | DwOp(0x12..=0x9f) | DW_OP_GNU_push_tls_address | DW_OP_GNU_uninit => &[],
        // In DW_OP_GNU_encoded_addr and DW_OP_WASM_location, the first operand decides what the second is.
        _ => return None,
    })
}

fn expressions() -> Operations {
    let mut operations = Operations::default();
    for code in (0..=u8::MAX).map(gimli::DwOp) {
        let Some(name) = code.static_string().map(|name| &name["DW_OP_".len()..]) else {
            continue;
        };
        if let Some(operands) = expression_operands(code) {
            operations.add("DW_OP_", name, Opcode::Byte(code.0), operands);
        }
    }
    operations
}

/// Names with their operands, for consecutive codes.
type Run = &'static [(&'static str, &'static [Kind])];

#[rustfmt::skip]
const RANGE_LIST: Run = &[
    ("end_of_list", &[]), ("base_addressx", &[AddressIndex]), ("startx_endx", &[AddressIndex, AddressIndex]),
    ("startx_length", &[AddressIndex, Uleb128]), ("offset_pair", &[Uleb128, Uleb128]), ("base_address", &[Address]),
    ("start_end", &[Address, Address]), ("start_length", &[Address, Uleb128]),
];

#[rustfmt::skip]
const LOCATION_LIST: Run = &[
    ("end_of_list", &[]), ("base_addressx", &[AddressIndex]), ("startx_endx", &[AddressIndex, AddressIndex, Expression]),
    ("startx_length", &[AddressIndex, Uleb128, Expression]), ("offset_pair", &[Uleb128, Uleb128, Expression]),
    ("default_location", &[Expression]), ("base_address", &[Address]), ("start_end", &[Address, Address, Expression]),
    ("start_length", &[Address, Uleb128, Expression]), ("GNU_view_pair", &[Uleb128, Uleb128]),
];

#[rustfmt::skip]
const STANDARD_LINE: Run = &[
    ("copy", &[]), ("advance_pc", &[Uleb128]), ("advance_line", &[Sleb128]), ("set_file", &[Uleb128]),
    ("set_column", &[Uleb128]), ("negate_stmt", &[]), ("set_basic_block", &[]), ("const_add_pc", &[]),
    ("fixed_advance_pc", &[Unsigned(2)]), ("set_prologue_end", &[]), ("set_epilogue_begin", &[]), ("set_isa", &[Uleb128]),
];

#[rustfmt::skip]
const EXTENDED_LINE: Run = &[
    ("end_sequence", &[]), ("set_address", &[Address]), ("define_file", &[String, Uleb128, Uleb128, Uleb128]),
    ("set_discriminator", &[Uleb128]),
];

#[rustfmt::skip]
const FRAME: Run = &[
    ("nop", &[]), ("set_loc", &[Address]), ("advance_loc1", &[Unsigned(1)]), ("advance_loc2", &[Unsigned(2)]),
    ("advance_loc4", &[Unsigned(4)]), ("offset_extended", &[Uleb128, Uleb128]), ("restore_extended", &[Uleb128]),
    ("undefined", &[Uleb128]), ("same_value", &[Uleb128]), ("register", &[Uleb128, Uleb128]), ("remember_state", &[]),
    ("restore_state", &[]), ("def_cfa", &[Uleb128, Uleb128]), ("def_cfa_register", &[Uleb128]),
    ("def_cfa_offset", &[Uleb128]), ("def_cfa_expression", &[Expression]), ("expression", &[Uleb128, Expression]),
    ("offset_extended_sf", &[Uleb128, Sleb128]), ("def_cfa_sf", &[Uleb128, Sleb128]), ("def_cfa_offset_sf", &[Sleb128]),
    ("val_offset", &[Uleb128, Uleb128]), ("val_offset_sf", &[Uleb128, Sleb128]), ("val_expression", &[Uleb128, Expression]),
];

/// The known opcodes of each language.
pub fn known_operations() -> HashMap<Language, Operations> {
    let add = |to: &mut Operations,
               prefix: &'static str,
               opcode: fn(u8) -> Opcode,
               first: u8,
               run: Run| {
        for (code, (name, operands)) in (first..).zip(run) {
            to.add(prefix, name, opcode(code), operands);
        }
    };
    let [mut ranges, mut locations, mut line, mut frame, mut data]: [Operations; 5] =
        Default::default();
    add(&mut ranges, "DW_RLE_", Opcode::Byte, 0, RANGE_LIST);
    add(&mut locations, "DW_LLE_", Opcode::Byte, 0, LOCATION_LIST);
    // What `DW_AT_GNU_locviews` points at has no opcodes.
    locations.add("", "views", Opcode::None, &[Uleb128, Uleb128]);

    add(&mut line, "DW_LNS_", Opcode::Byte, 1, STANDARD_LINE);
    add(&mut line, "DW_LNE_", Opcode::Extended, 1, EXTENDED_LINE);
    let nvidia: Run = &[
        ("NVIDIA_inlined_call", &[Uleb128, StringOffsetUleb128]),
        ("NVIDIA_set_function_name", &[StringOffsetUleb128]),
    ];
    add(&mut line, "DW_LNE_", Opcode::Extended, 0x90, nvidia);
    line.add("", "special", Opcode::Special, &[Uleb128, Sleb128]);

    add(&mut frame, "DW_CFA_", Opcode::Byte, 0, FRAME);
    add(
        &mut frame,
        "DW_CFA_",
        Opcode::Byte,
        0x2d,
        &[("GNU_window_save", &[]), ("GNU_args_size", &[Uleb128])],
    );
    let in_high_bits: Run = &[
        ("advance_loc", &[Uleb128]),
        ("offset", &[Uleb128, Uleb128]),
        ("restore", &[Uleb128]),
    ];
    add(
        &mut frame,
        "DW_CFA_",
        |bits| Opcode::HighBits(bits << 6),
        1,
        in_high_bits,
    );

    // `section_offset`, since `offset` is a call frame instruction.
    let raw = [
        ("section_offset", Offset),
        ("string", String),
        ("bytes", Bytes),
        ("label", Label),
    ];
    let numbers = WORDS.into_iter().take_while(|(_, kind)| *kind != Offset);
    for (name, kind) in numbers.chain(raw) {
        data.add("", name, Opcode::None, &[kind]);
    }
    HashMap::from([
        (Language::Expression, expressions()),
        (Language::RangeList, ranges),
        (Language::LocationList, locations),
        (Language::Line, line),
        (Language::Frame, frame),
        (Language::Data, data),
    ])
}

/// Strips a prefix such as `DW_TAG_`, or its short form `TAG_`, from a name. Case is ignored.
pub fn without_prefix<'n>(name: &'n str, prefix: &str) -> &'n str {
    let strip = |prefix: &str| {
        let (start, rest) = name.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    strip(prefix)
        .or_else(|| strip(prefix.get("DW_".len()..)?))
        .unwrap_or(name)
}
