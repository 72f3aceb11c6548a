//! The answer for one frame of a log.

use std::collections::HashSet;
use std::path::Path;

use opdwarf::terminal::Status;
use opdwarf_reader::{Chain, Frame};
use serde::Serialize;

use super::log::Logged;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Found,
    Ambiguous,
    WrongBuild,
    NotCovered,
    NoSymbol,
    NoFile,
    Generated,
    Data,
    Unreadable,
}

/// One place that a frame may mean.
pub struct Candidate<'a> {
    pub path: &'a Path,
    pub chain: Chain<'a>,
}

/// Why a file is another build than the log's.
#[derive(Clone)]
pub struct Mismatch<'a> {
    pub path: &'a Path,
    pub reason: String,
}

pub struct Answer<'a> {
    pub outcome: Outcome,
    /// For people.
    pub note: Option<String>,
    pub candidates: Vec<Candidate<'a>>,
    /// The first candidate is the call before the frame's address.
    pub is_return: bool,
    pub mismatch: Option<Mismatch<'a>>,
}

impl<'a> Answer<'a> {
    pub fn without_code(outcome: Outcome, note: String) -> Self {
        Self {
            outcome,
            note: Some(note),
            candidates: Vec::new(),
            is_return: false,
            mismatch: None,
        }
    }

    /// No chain is given, since the frame's offset is one in other code.
    pub fn wrong_build(mismatch: Mismatch<'a>) -> Self {
        let note = format!("wrong build: {}", mismatch.reason);
        Self {
            mismatch: Some(mismatch),
            ..Self::without_code(Outcome::WrongBuild, note)
        }
    }

    /// The different chains of all candidates.
    pub fn chains(&self) -> Vec<&[Frame]> {
        let mut seen = HashSet::new();
        let chains = self.candidates.iter().map(|candidate| &candidate.chain);
        let all = chains.flat_map(|chain| [chain.frames()].into_iter().chain(chain.alternatives()));
        all.filter(|frames| !frames.is_empty() && seen.insert(*frames))
            .collect()
    }

    pub fn is_exact(&self) -> bool {
        let mut chains = self.candidates.iter().map(|candidate| &candidate.chain);
        self.outcome == Outcome::Found && chains.all(Chain::is_exact)
    }

    pub fn status(&self, frame: &Logged) -> Status {
        match self.outcome {
            Outcome::Found | Outcome::Ambiguous | Outcome::Generated | Outcome::Data => {
                Status::Success
            }
            // Stacks are full of pointers to padding.
            Outcome::NotCovered if !frame.is_reliable => Status::Success,
            Outcome::Unreadable => Status::Failure,
            _ => Status::Negative,
        }
    }
}
