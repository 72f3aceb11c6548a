//! What a reader is asked, and which of its answers the proposal allows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::chain::Chain;

/// One operation, and the chains that a reader may give for it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Query {
    /// The address, in hexadecimal with `0x`.
    #[serde(serialize_with = "hexadecimal")]
    #[schemars(with = "String")]
    pub pc: u64,
    /// The slot in the bundle.
    pub op_index: u8,
    /// How an answer is compared with `chains`.
    pub expect: Expect,
    /// One chain, unless `expect` is `ambiguous`, `inexact` or `any`. For `error` it is the empty chain.
    pub chains: Vec<Chain>,
}

pub(crate) fn hexadecimal<S: Serializer>(address: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{address:#x}"))
}

/// How an answer is compared with a query's chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Expect {
    /// The answer is the one chain, and is exact.
    Exact,
    /// The answer is the one chain, or is inexact and includes it. The file breaks a rule, which a
    /// reader need not notice, or no function has the address.
    Tolerant,
    /// The answer has each of the chains, in any order, and no other.
    Ambiguous,
    /// The answer is inexact. It may have any of the chains or none, and has no other.
    Inexact,
    /// The answer has at least one of the chains, and no other. The proposal leaves the choice open.
    Any,
    /// The answer has an `error` and no frames, since the bundle has no such slot.
    Error,
}

/// What a reader says of one query.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    /// The chain.
    pub frames: Chain,
    /// False if the chain may be wrong. The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<bool>,
    /// The other chains that the DWARF allows. Any makes the answer inexact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alternatives: Option<Vec<Chain>>,
    /// Why the reader has no chain. Its text is shown, and not judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Answer {
    /// The chain, and then its alternatives.
    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        std::iter::once(&self.frames).chain(self.alternatives.iter().flatten())
    }

    /// Whether the reader gives one chain, and does not doubt it.
    pub fn is_exact(&self) -> bool {
        self.exact != Some(false) && self.chains().count() == 1
    }
}

impl Query {
    /// Whether the proposal allows this answer.
    pub fn accepts(&self, answer: &Answer) -> bool {
        let is_given = |chain: &Chain| answer.chains().any(|given| given.matches(chain));
        let is_allowed = |given: &Chain| self.chains.iter().any(|chain| chain.matches(given));
        let has_all = self.chains.iter().all(is_given);
        match self.expect {
            Expect::Exact => has_all && answer.is_exact(),
            Expect::Tolerant => has_all,
            Expect::Ambiguous => has_all && answer.chains().all(is_allowed),
            Expect::Inexact => {
                let mut given = answer.chains().filter(|chain| !chain.0.is_empty());
                !answer.is_exact() && given.all(is_allowed)
            }
            Expect::Any => answer.chains().all(is_allowed),
            Expect::Error => answer.error.is_some() && answer.chains().all(is_allowed),
        }
    }
}
