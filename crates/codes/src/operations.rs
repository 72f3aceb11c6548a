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
    /// Raw bytes with no length before them.
    Bytes,
    /// The name that a model's `label` defines. It takes no bytes.
    Label,
}

use Kind::*;

/// The kinds that a proposal's operands can have.
const WORDS: [(&str, Kind); 22] = [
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
    /// The kind's name in proposal files and messages, such as `uleb128`.
    pub fn word(self) -> &'static str {
        let word = WORDS.iter().find(|(_, kind)| *kind == self);
        word.map_or(if self == Bytes { "bytes" } else { "name" }, |(word, _)| {
            word
        })
    }
}

/// How an operation's opcode is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Opcode {
    /// One byte.
    Byte(u8),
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
#[derive(Debug, PartialEq, Eq)]
pub struct Operation {
    /// The name without its prefix, such as `fbreg`.
    pub name: Box<str>,
    /// The name's prefix, such as `DW_OP_`. It is empty if the standard has no name for the operation.
    pub prefix: &'static str,
    /// The opcode that starts the operation.
    pub opcode: Opcode,
    /// The encoding of each operand, in order.
    pub operands: Box<[Kind]>,
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.prefix, self.name)
    }
}

/// The operations of one [`Language`], by opcode and by name.
#[derive(Clone, Default)]
pub struct Operations {
    by_opcode: BTreeMap<Opcode, Arc<Operation>>,
    by_key: BTreeMap<Box<str>, Arc<Operation>>,
    /// The names of vendors' opcodes whose operands are unknown, or have no fixed encoding.
    pub taken: BTreeMap<Opcode, &'static str>,
}

impl Operations {
    /// Adds an operation. It replaces any other with the same opcode, which can still be found by name.
    pub fn insert(&mut self, prefix: &'static str, name: &str, opcode: Opcode, operands: &[Kind]) {
        let operation = Arc::new(Operation {
            name: name.into(),
            prefix,
            opcode,
            operands: operands.into(),
        });
        self.by_key
            .insert(name.to_ascii_lowercase().into(), Arc::clone(&operation));
        if opcode != Opcode::None {
            self.by_opcode.insert(opcode, operation);
        }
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
        match expression_operands(code) {
            Some(operands) => operations.insert("DW_OP_", name, Opcode::Byte(code.0), operands),
            None => _ = operations.taken.insert(Opcode::Byte(code.0), name),
        }
    }
    #[rustfmt::skip]
    let taken = [
        (0xe1, "HP_is_value"), (0xe2, "HP_fltconst4"), (0xe3, "HP_fltconst8"), (0xe4, "HP_mod_range"),
        (0xe5, "HP_unmod_range"), (0xe6, "HP_tls"), (0xe8, "INTEL_bit_piece"), (0xe9, "LLVM_user"),
        (0xee, "WASM_location_int"), (0xf8, "PGI_omp_thread_num"),
    ];
    operations
        .taken
        .extend(taken.map(|(code, name)| (Opcode::Byte(code), name)));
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
            to.insert(prefix, name, opcode(code), operands);
        }
    };
    let [mut ranges, mut locations, mut line, mut frame, mut data] = Default::default();
    add(&mut ranges, "DW_RLE_", Opcode::Byte, 0, RANGE_LIST);
    add(&mut locations, "DW_LLE_", Opcode::Byte, 0, LOCATION_LIST);
    // What `DW_AT_GNU_locviews` points at has no opcodes.
    locations.insert("", "views", Opcode::None, &[Uleb128, Uleb128]);

    add(&mut line, "DW_LNS_", Opcode::Byte, 1, STANDARD_LINE);
    add(&mut line, "DW_LNE_", Opcode::Extended, 1, EXTENDED_LINE);
    let nvidia: Run = &[
        ("NVIDIA_inlined_call", &[Uleb128, Uleb128]),
        ("NVIDIA_set_function_name", &[Uleb128]),
    ];
    add(&mut line, "DW_LNE_", Opcode::Extended, 0x90, nvidia);
    line.insert("", "special", Opcode::Special, &[Uleb128, Sleb128]);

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
        data.insert("", name, Opcode::None, &[kind]);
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
