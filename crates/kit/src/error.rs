//! Why the kit cannot do its job. A reader's wrong answer is no error, but a verdict.

use std::io;
use std::path::PathBuf;

/// Why the kit cannot be written or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name is neither a case's nor a group's.
    #[error("there is no case or group `{0}`; `dwgen kit --list` names them")]
    UnknownCase(String),
    /// A machine's name has a character that no name has.
    #[error("`{0}` is neither the name of a machine nor an e_machine number")]
    BadMachine(String),
    /// The case with this name has code at odd addresses, which its new machine cannot have.
    #[error(
        "the case {0} has code at odd addresses, which this machine cannot have; choose `--case masks,faults`"
    )]
    OddAddresses(&'static str),
    /// A case's model does not build, or its comments do not parse.
    #[error("cannot build the case {case}: {cause}")]
    BadCase {
        /// The case's name.
        case: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// A file is in the way that the kit did not write, or that has changed since it did.
    #[error(
        "{} is not the kit's file, or was changed, so nothing was written; move it away or choose another directory",
        .0.display()
    )]
    NotOurs(PathBuf),
    /// A file or directory cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or directory.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// The reader's command cannot be split into words.
    #[error("the reader's command is empty, or ends inside a quotation")]
    BadCommand,
    /// The reader's program cannot be started.
    #[error("cannot run the reader `{program}`: {cause}")]
    CannotRun {
        /// The first word of the command.
        program: String,
        /// The system's error.
        cause: io::Error,
    },
    /// The caller asked for the run to stop.
    #[error("the run was interrupted")]
    Interrupted,
}
