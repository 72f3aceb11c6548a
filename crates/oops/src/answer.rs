//! The answer for one frame of a log.

use std::collections::HashSet;
use std::path::Path;

use opdwarf_reader::{Chain, DebugFile, Frame};
use serde::Serialize;

/// Whether a frame's code was found, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The frame means one address, which the DWARF covers.
    Found,
    /// The frame may mean several addresses or operations.
    Ambiguous,
    /// The file is from another build than the log.
    WrongBuild,
    /// No function or line in the DWARF covers the address.
    NotCovered,
    /// The file has no function with the frame's name.
    NoSymbol,
    /// No file with DWARF was given for the kernel or the module.
    NoFile,
    /// The kernel generated the code at run time, as it does for BPF.
    Generated,
    /// The symbol is a variable.
    Data,
    /// The file or its DWARF is damaged.
    Unreadable,
}

/// One operation that a frame may mean.
pub struct Candidate<'a> {
    /// The file that has the code.
    pub path: &'a Path,
    /// That file's contents.
    pub file: &'a DebugFile,
    /// The operation's chain of inlined calls.
    pub chain: Chain<'a>,
}

/// Evidence that a file is from another build than the log.
#[derive(Clone)]
pub struct Mismatch<'a> {
    /// The file that differs.
    pub path: &'a Path,
    /// What differs, for people.
    pub reason: String,
}

/// The code that one frame of a log means.
pub struct Answer<'a> {
    /// Whether the code was found.
    pub outcome: Outcome,
    /// An explanation for people, if the outcome needs one.
    pub note: Option<String>,
    /// The operations that the frame may mean, the likeliest first.
    pub candidates: Vec<Candidate<'a>>,
    /// The frame is taken for a return address, so its first candidate is the call before it.
    pub is_return: bool,
    /// Why the outcome is [`Outcome::WrongBuild`], if it is.
    pub mismatch: Option<Mismatch<'a>>,
}

impl<'a> Answer<'a> {
    pub(crate) fn without_code(outcome: Outcome, note: String) -> Self {
        Self {
            outcome,
            note: Some(note),
            candidates: Vec::new(),
            is_return: false,
            mismatch: None,
        }
    }

    /// An answer without a chain, since the frame's offset belongs to other code than the file has.
    pub(crate) fn wrong_build(mismatch: Mismatch<'a>) -> Self {
        let note = format!("wrong build: {}", mismatch.reason);
        Self {
            mismatch: Some(mismatch),
            ..Self::without_code(Outcome::WrongBuild, note)
        }
    }

    /// The distinct chains of all candidates, with their alternatives. Each starts with its
    /// innermost frame.
    pub fn chains(&self) -> Vec<&[Frame]> {
        let mut seen = HashSet::new();
        let chains = self.candidates.iter().map(|candidate| &candidate.chain);
        let all = chains.flat_map(|chain| [chain.frames()].into_iter().chain(chain.alternatives()));
        all.filter(|frames| !frames.is_empty() && seen.insert(*frames))
            .collect()
    }

    /// Whether the frame has one chain, and that chain is certain.
    pub fn is_exact(&self) -> bool {
        let mut chains = self.candidates.iter().map(|candidate| &candidate.chain);
        self.outcome == Outcome::Found && chains.all(Chain::is_exact)
    }
}
