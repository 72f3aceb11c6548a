//! Why a file's DWARF cannot be compared with its instructions.

use std::fmt;

use opdwarf_dwarf::container::{Architecture, Container, DebugFile, Program};
use opdwarf_machine::Machine;

/// Why the rules of the group `code` skip a file. It makes a check incomplete only with
/// [`Options::requires_code`](crate::Options::requires_code).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum UnreadCode {
    /// The file is a separate debug file, and its stripped file is not known.
    Missing,
    /// The instructions of the file's machine are not decoded.
    Machine,
    /// A code section cannot be read.
    Damaged,
    /// It is not an ELF file, and only the relocations and calling conventions of those are known.
    Container,
}

impl UnreadCode {
    /// None if the file's instructions can be read, or it describes none.
    pub fn of(file: &DebugFile) -> Option<Self> {
        file.layout().code_sections().next()?;
        let header = file.header();
        if header.container != Container::Elf {
            return Some(Self::Container);
        }
        if Machine::of(header).is_none() && header.architecture != Architecture::Hexagon {
            return Some(Self::Machine);
        }
        match Program::new(file).has_code() {
            Ok(true) => None,
            Ok(false) => Some(Self::Missing),
            Err(_) => Some(Self::Damaged),
        }
    }
}

/// A clause that follows "since".
impl fmt::Display for UnreadCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "a separate debug file has none",
            Self::Machine => "this machine's instructions are not decoded",
            Self::Container => "only ELF files' instructions are decoded",
            Self::Damaged => "a code section cannot be read",
        })
    }
}
