//! What is said about a load or store.

use std::fmt;

use opdwarf_machine::{Direction, ImageError};
use opdwarf_reader::Address;

/// A load or store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access<'a> {
    /// The instruction's address.
    pub address: Address<'a>,
    /// Whether it reads or writes.
    pub direction: Direction,
    /// How many bytes it touches. None where a register says, as with `rep stos`.
    pub size: Option<u32>,
    /// The address that it touches, as in `r4+40`, `rdi+rsi*8+16` or `gs:0x1fb80`.
    pub operand: String,
    /// The object and member that it touches, or why they are not known.
    pub target: Result<Target, Unknown>,
    /// Why the DWARF that `target` rests on may not be this instruction's, or not all of it: the
    /// doubts of its chain, in sentences for people.
    pub doubts: Vec<String>,
}

impl Access<'_> {
    /// Whether the target is known, with no alternative and no doubt.
    pub fn is_exact(&self) -> bool {
        let is_alone = |target: &Target| {
            target.alternatives.is_empty()
                && target.other_arrays.is_empty()
                && target.doubt.is_none()
        };
        self.doubts.is_empty() && self.target.as_ref().is_ok_and(is_alone)
    }
}

/// Any instruction, for a listing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Disassembled<'a> {
    /// The instruction's address.
    pub address: Address<'a>,
    /// Its length in bytes.
    pub size: u64,
    /// Its assembly text.
    pub text: String,
}

/// The object that is touched, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The object's type without qualifiers, as in `struct inode`. For an array it is the elements'
    /// type.
    pub type_name: String,
    /// The size of that type in bytes.
    pub type_size: u64,
    /// The offset of the first byte touched, from the object's start. A variable index counts as 0.
    pub offset: u64,
    /// The member that holds the first byte. None if the type has no members.
    pub member: Option<Member>,
    /// Members of a union that hold its bytes too. The instruction does not tell which is meant.
    pub alternatives: Vec<Member>,
    /// The further members that it touches, as a pair of registers or a word of bit fields does.
    pub also: Vec<Member>,
    /// What it touches instead, if the compiler folded a constant of the index into the address.
    pub other_arrays: Vec<OtherArray>,
    /// It touches only some bytes of a member, as a test of one flag may.
    pub is_partial: bool,
    /// Why the object may be of another type, in a sentence for people.
    pub doubt: Option<String>,
    /// How the type is known.
    pub origin: Origin,
}

/// Another array that an access with a variable index may be in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OtherArray {
    /// The type of the object that has the array. It differs from the [`Target`]'s only if the origin
    /// does.
    pub type_name: String,
    /// None if the object is itself an array of scalars.
    pub member: Option<Member>,
    /// The target's own origin, or a neighbouring variable.
    pub origin: Origin,
}

/// A member that has no members itself, and the path to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// The outermost named member on the path, as `i_gid`.
    pub name: String,
    /// The whole path, as `i_gid.val` or `comm[3]`. A variable index is `[]`.
    pub path: String,
    /// The type at the end of the path.
    pub type_name: String,
}

/// How an object's type is known. It displays as a phrase for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The variable of this name points to it.
    Variable(String),
    /// It is the local variable of this name.
    Local(String),
    /// It is the global or static variable of this name.
    Global(String),
    /// A pointer to it was loaded from this member or variable.
    Pointer(String),
    /// The inlined function of this name returned a pointer to it.
    Inlined(String),
    /// The function of this name was called, and returned a pointer to it.
    Call(String),
    /// A kernel keeps a pointer to it in the register of this name.
    Register(String),
}

impl Origin {
    /// The variant's name in lower case.
    pub fn kind(&self) -> &'static str {
        self.parts().0
    }

    /// The name that the variant holds.
    pub fn name(&self) -> &str {
        self.parts().2
    }

    /// Whether the object is a variable itself. Else it is pointed to, and may be one of several in a row.
    pub(crate) fn is_variable(&self) -> bool {
        matches!(self, Self::Local(_) | Self::Global(_))
    }

    fn parts(&self) -> (&'static str, &'static str, &str) {
        match self {
            Self::Variable(name) => ("variable", "through the variable", name),
            Self::Local(name) => ("local", "in the local", name),
            Self::Global(name) => ("global", "in the global", name),
            Self::Pointer(name) => ("pointer", "through the pointer loaded from", name),
            Self::Inlined(name) => ("inlined", "through the result of the inlined", name),
            Self::Call(name) => ("call", "through the result of", name),
            Self::Register(name) => ("register", "through the kernel's", name),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, phrase, name) = self.parts();
        write!(f, "{phrase} {name}")
    }
}

/// Why there is no answer at an address. Its text is for people, and may change.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Unknown {
    cause: Cause,
    message: String,
}

impl Unknown {
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { cause, message }
    }

    /// The cause, for programs.
    pub fn cause(&self) -> Cause {
        self.cause
    }
}

/// The causes of an [`Unknown`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// No instruction starts at the address, or it is one that the decoder does not know.
    NoInstruction,
    /// The instruction is no load or store.
    NoAccess,
    /// Nothing gives the base register a type that has a layout.
    Untyped,
    /// It is a stack slot that no variable describes, such as a spill or a saved register.
    Stack,
    /// No variable lies at this fixed address, as with a literal or an entry of the GOT.
    NoGlobal,
    /// The bytes lie outside the type or in its padding, or do not fit its members.
    Outside,
    /// A variable index leaves the member open.
    Index,
    /// Variables, or functions that share the code, give the object types that do not agree.
    Conflict,
    /// A load or store may have run just before the address, but so may a branch.
    Skid,
}

impl Cause {
    /// As in `no-access`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoInstruction => "no-instruction",
            Self::NoAccess => "no-access",
            Self::Untyped => "untyped",
            Self::Stack => "stack",
            Self::NoGlobal => "no-global",
            Self::Outside => "outside",
            Self::Index => "index",
            Self::Conflict => "conflict",
            Self::Skid => "skid",
        }
    }
}

/// Why a file's instructions cannot be read at all.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is for another machine, whose ELF number this is.
    #[error(
        "only x86-64, AArch64 and 64-bit PowerPC code is decoded, and this is for ELF machine {0}"
    )]
    Machine(u16),
    /// The file is Mach-O, PE, COFF or Wasm.
    #[error("only the code of ELF files is decoded")]
    Container,
    /// It is a separate debug file. See `DebugFile::with_code`.
    #[error("the file has no code bytes, since it is a separate debug file")]
    NoCode,
    /// Its sections or relocations do not decode.
    #[error("the ELF file with the code is damaged: {0}")]
    Damaged(String),
}

impl From<ImageError> for Error {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Machine(number) => Self::Machine(number),
            ImageError::Container => Self::Container,
            ImageError::NoCode => Self::NoCode,
            ImageError::Damaged(cause) => Self::Damaged(cause),
        }
    }
}
