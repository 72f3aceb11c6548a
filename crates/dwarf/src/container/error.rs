//! Why a file could not be opened, or a question about it not answered.

use opdwarf_codes::MachineDescription;

use super::format::Container;
use crate::damage::Damage;

/// Why a file could not be opened, or a question about it not answered.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    debug_file_trace: Option<DebugFileTrace>,
}

/// What shows that a file without DWARF has a debug file somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugFileTrace {
    /// The file has a debug link or a section that is made from DWARF, or its build id leads to a file
    /// of another build.
    Certain,
    /// The file was stripped, and has a build id. It may have been built without `-g`.
    Possible,
}

/// The causes of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read.
    Io,
    /// The file is not ELF, Mach-O, PE, COFF or Wasm, or the job takes only ELF.
    NotElf,
    /// The file has no `.debug_info`.
    NoDwarf,
    /// The file's structure, or the DWARF that the answer needs, does not decode.
    Damaged,
    /// The text names no address in this file, or more than one.
    BadAddress,
    /// Bundles at this address have no such slot.
    OpIndexOutOfRange,
    /// The address has no such view, or holds a VLIW bundle, which has slots instead.
    ViewOutOfRange,
    /// The file that was named for its code is not the one that the DWARF describes.
    OtherBuild,
    /// A symbolic link that was found in a directory leads out of it or nowhere, and is not followed.
    UnfollowedLink,
    /// The Mach-O file lacks the architecture that was asked for, or has several and none was.
    NoSuchArchitecture,
    /// The machine description in the options is not of this file's machine.
    OtherMachine,
}

impl Error {
    /// An error of this kind, with a message for people.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            debug_file_trace: None,
        }
    }

    pub(crate) fn with_trace(mut self, trace: Option<DebugFileTrace>) -> Self {
        self.debug_file_trace = trace;
        self
    }

    /// With [`ErrorKind::NoDwarf`], what shows that a debug file is missing.
    pub fn debug_file_trace(&self) -> Option<DebugFileTrace> {
        self.debug_file_trace
    }

    /// The same error with `subject` before its text, for a file other than the one that was opened.
    #[must_use]
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format!("{subject}: {self}")).with_trace(self.debug_file_trace)
    }

    pub(crate) fn io(cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Io, cause.to_string())
    }

    /// Refuses a description that is not of the file whose format and `e_machine` these are.
    pub(crate) fn check_machine(
        description: Option<&MachineDescription>,
        container: Container,
        file_number: u16,
    ) -> Result<(), Self> {
        let Some(MachineDescription { name, number, .. }) = description else {
            return Ok(());
        };
        let file = match container {
            Container::Elf if file_number == *number => return Ok(()),
            Container::Elf => format!("it is for ELF machine {file_number}"),
            _ => format!("it is a {container} file"),
        };
        let message = format!("{file}, but the description of {name} is for ELF machine {number}");
        Err(Self::new(ErrorKind::OtherMachine, message))
    }

    pub(crate) fn damaged_elf(cause: impl std::fmt::Display) -> Self {
        Self::damaged(Container::Elf, cause)
    }

    pub(crate) fn damaged(container: Container, cause: impl std::fmt::Display) -> Self {
        let message = format!("the {container} file is damaged or cut short: {cause}");
        Self::new(ErrorKind::Damaged, message)
    }

    /// The cause, for programs. The error's text is for people, and may change.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::new(ErrorKind::Damaged, format!("damaged DWARF at {damage}"))
    }
}
