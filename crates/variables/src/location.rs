//! Where an object is, in terms of the machine's state at one address (DWARF 5 §2.6).

/// Where an object is at one address, or what its value is if it is stored nowhere.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// The object has no location here (§2.6.1.1.1).
    OptimizedOut,
    /// The object is in the register of this DWARF number (§2.6.1.1.3).
    Register(u16),
    /// The object lies at this address.
    Memory(Term),
    /// The object is stored nowhere, and has this value (§2.6.1.1.4).
    Value(Term),
    /// A constant, in the machine's byte order.
    Bytes(Vec<u8>),
    /// A string constant.
    Text(String),
    /// A constant of a floating-point type, in decimal.
    Float(String),
    /// The object is a pointer into another that has no address (§2.6.1.1.4).
    ImplicitPointer {
        /// The name of the object that is pointed into.
        target: Option<String>,
        /// The offset in that object, in bytes.
        offset: i64,
    },
    /// The object's parts are in different places (§2.6.1.2).
    Pieces(Vec<Piece>),
    /// `DW_OP_GNU_uninit`: the place is the object's, but holds no value of it yet.
    Uninitialized(Box<Location>),
    /// The location cannot be read or interpreted, for this reason.
    Unknown(String),
}

impl Location {
    /// Whether any term of its addresses or values passes the test.
    pub(crate) fn any_term(&self, test: &impl Fn(&Term) -> bool) -> bool {
        match self {
            Self::Memory(term) | Self::Value(term) => term.any(test),
            Self::Pieces(pieces) => pieces.iter().any(|piece| piece.location.any_term(test)),
            Self::Uninitialized(location) => location.any_term(test),
            _ => false,
        }
    }
}

/// One part of a composite location (§2.6.1.2).
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    /// The part's size in bits.
    pub bits: u64,
    /// The bit at which the part starts within its own register, memory or value.
    pub bit_offset: u64,
    /// Where the part is.
    pub location: Location,
}

/// What an expression leaves on the stack (§2.5), with its constants folded.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// A number of the generic type.
    Constant(i128),
    /// An address of the file's layout.
    Address(u64),
    /// The address of a symbol that a relocatable file does not define.
    Undefined {
        /// The symbol's name.
        symbol: String,
        /// The distance from the symbol, in bytes.
        offset: i64,
    },
    /// The register's contents plus the offset.
    Register {
        /// The register's DWARF number.
        register: u16,
        /// The number that is added.
        offset: i64,
    },
    /// The canonical frame address plus the offset. It stays a symbol only where no call frame
    /// information covers the address.
    Cfa {
        /// The number that is added.
        offset: i64,
    },
    /// The frame base plus the offset. It stays a symbol only where the function has no frame base at
    /// the address.
    FrameBase {
        /// The number that is added.
        offset: i64,
    },
    /// The value that the term had when the out-of-line function was entered (§2.5.1.7).
    EntryValue(Box<Term>),
    /// The contents of memory.
    Deref {
        /// The address that is read.
        address: Box<Term>,
        /// The number of bytes that are read. None where it is the size of an address.
        size: Option<u8>,
    },
    /// The address at this offset in the thread's storage.
    ThreadLocal(Box<Term>),
    /// `DW_OP_GNU_parameter_ref`: what the caller would have passed for a parameter that was removed.
    Argument(String),
    /// `DW_OP_GNU_variable_value`: the value of the variable of this name.
    Variable(String),
    /// A typed constant, as text.
    Literal(String),
    /// An operator, by its symbol, and its operand.
    Unary(&'static str, Box<Term>),
    /// An operator, by its symbol, and its left and right operands.
    Binary(&'static str, Box<[Term; 2]>),
    /// A condition, the value if it is not zero, and the value if it is.
    Select(Box<[Term; 3]>),
    /// The same value in the named type (§2.5.1.6).
    Convert(String, Box<Term>),
    /// The same bits in the named type.
    Reinterpret(String, Box<Term>),
}

impl Term {
    pub(crate) fn plus(mut self, addend: i64, address_size: u8) -> Self {
        let add = |to: i64| sign_extended(to.wrapping_add(addend).into(), address_size) as i64;
        match &mut self {
            _ if addend == 0 => {}
            Self::Constant(value) => *value = add(*value as i64).into(),
            Self::Address(address) => {
                *address = zero_extended(add(*address as i64).into(), address_size) as u64;
            }
            Self::Register { offset, .. }
            | Self::Undefined { offset, .. }
            | Self::Cfa { offset }
            | Self::FrameBase { offset } => *offset = add(*offset),
            _ => return Self::Binary("+", Box::new([self, Self::Constant(add(0).into())])),
        }
        self
    }

    pub(crate) fn operands(&self) -> &[Self] {
        match self {
            Self::EntryValue(term)
            | Self::Deref { address: term, .. }
            | Self::ThreadLocal(term)
            | Self::Unary(_, term)
            | Self::Convert(_, term)
            | Self::Reinterpret(_, term) => std::slice::from_ref(term),
            Self::Binary(_, terms) => &terms[..],
            Self::Select(terms) => &terms[..],
            _ => &[],
        }
    }

    /// Whether this or any term within it passes the test.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|term| term.any(test))
    }

    pub(crate) fn height(&self) -> usize {
        1 + self.operands().iter().map(Self::height).max().unwrap_or(0)
    }

    pub(crate) fn size(&self) -> usize {
        1 + self.operands().iter().map(Self::size).sum::<usize>()
    }
}

fn spare_bits(bytes: u8) -> u32 {
    128 - 8 * u32::from(bytes.clamp(1, 16))
}

pub(crate) fn sign_extended(value: i128, bytes: u8) -> i128 {
    value << spare_bits(bytes) >> spare_bits(bytes)
}

pub(crate) fn zero_extended(value: i128, bytes: u8) -> u128 {
    (value as u128) << spare_bits(bytes) >> spare_bits(bytes)
}
