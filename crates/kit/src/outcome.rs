//! What one reader made of one case.

use schemars::JsonSchema;
use serde::Serialize;

use crate::case::Group;
use crate::query::{Answer, Query};

/// What a reader made of one case.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(title = "dwgen kit result")]
#[non_exhaustive]
pub struct Outcome<'c> {
    /// The case's name.
    pub case: &'c str,
    /// The case's group.
    pub group: Group,
    /// Whether the reader passed, or else how it failed.
    pub verdict: Verdict,
    /// How many queries the case has.
    pub queries: usize,
    /// The queries that got an answer which the proposal does not allow.
    pub failures: Vec<Failure<'c>>,
    /// The reason for the verdict, as a sentence for people. Null if the case passed.
    pub reason: Option<String>,
    /// The end of what the reader wrote to its standard error.
    pub stderr: String,
}

/// Whether a reader passed a case, or else how it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Every answer is one that the proposal allows.
    Pass,
    /// The reader answered every query, and at least one answer is wrong.
    Wrong,
    /// A signal ended the reader, its exit code was above 1, or it was 1 with queries left unanswered.
    /// In a case that expects an error, 2 counts as 1.
    Crashed,
    /// The reader did not end in time.
    Timeout,
    /// The output is not one line of the protocol's JSON for each query.
    BadOutput,
}

impl Verdict {
    /// The verdict as JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Wrong => "wrong",
            Self::Crashed => "crashed",
            Self::Timeout => "timeout",
            Self::BadOutput => "bad-output",
        }
    }
}

/// A query, and the reader's wrong answer to it.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure<'c> {
    /// The query, with the chains that it expects.
    pub query: &'c Query,
    /// What the reader said.
    pub actual: Answer,
}
