//! The chains that one operation may have, and how they are shown as one.

use std::collections::BTreeSet;

use crate::frame::{ProfileFrame, Uncertainty};

/// The chains that one operation may have, the likeliest first. Each starts with its outermost
/// frame.
pub struct CandidateChains {
    pub chains: Vec<Vec<ProfileFrame>>,
    /// False if the operation may have a chain that is not among these.
    pub is_sure: bool,
}

impl CandidateChains {
    pub fn of(frame: ProfileFrame, is_sure: bool) -> Self {
        let chains = vec![vec![frame]];
        Self { chains, is_sure }
    }

    /// The first chain, in which each frame that the other chains do not share is marked as
    /// uncertain.
    pub fn marked(mut self) -> Vec<ProfileFrame> {
        let mut first = self.chains.remove(0);
        let mut uncertainty = if self.is_sure {
            Uncertainty::Nothing
        } else {
            Uncertainty::Function
        };
        for (depth, frame) in first.iter_mut().enumerate() {
            let mut alternatives = BTreeSet::new();
            for other in self.chains.iter().map(|chain| chain.get(depth)) {
                match other {
                    Some(other) if other.function != frame.function => {
                        alternatives.insert(other.name());
                        uncertainty = Uncertainty::Function;
                    }
                    Some(other) if (&other.file, other.line) == (&frame.file, frame.line) => {}
                    Some(_) => uncertainty = uncertainty.max(Uncertainty::Line),
                    None => uncertainty = Uncertainty::Function,
                }
            }
            frame.uncertainty = uncertainty;
            frame.alternatives = alternatives.into_iter().map(str::to_owned).collect();
        }
        // Another chain may go on into an inlined call, which would then have the samples.
        let depth = first.len();
        if let Some(innermost) = first.last_mut()
            && self.chains.iter().any(|chain| chain.len() > depth)
        {
            innermost.uncertainty = Uncertainty::Function;
        }
        first
    }
}
