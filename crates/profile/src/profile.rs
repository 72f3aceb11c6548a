//! A finished profile, and its tables.

use std::collections::BTreeMap;

use crate::count::Count;
use crate::frame::ProfileFrame;
use crate::tree::{Row, Tree};

/// Samples, summed by their chains of calls and inlined calls.
#[derive(Default)]
pub struct Profile {
    pub(crate) tree: Tree,
    pub(crate) addresses: BTreeMap<SampledAddress, u64>,
    /// The number of samples.
    pub samples: u64,
    /// The samples that name no slot in a bundle of several operations, which share them equally.
    pub shared: u64,
    /// The samples whose chain is uncertain, or is the first of several.
    pub inexact: Count,
    /// Why the profile as a whole may be wrong or incomplete, as when no sample is in the file's code.
    pub problem: Option<String>,
    /// Some samples are in code whose DWARF is damaged, and are counted by their symbols alone.
    pub is_dwarf_damaged: bool,
}

/// Identifies one of a profile's chains, for [`Profile::frames`].
#[derive(Clone, Copy)]
pub struct ChainId(usize);

/// An address in the file at which samples were taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct SampledAddress {
    /// The number that `Symbolizer::address_at` takes.
    pub address: u64,
    /// False if the samples may be from another address or file.
    pub is_sure: bool,
}

impl Profile {
    /// Each sampled address in the file with its number of samples, in order. Callers are left out.
    pub fn addresses(&self) -> impl Iterator<Item = (SampledAddress, u64)> {
        self.addresses
            .iter()
            .map(|(&address, &count)| (address, count))
    }

    /// A row for each function, from the one with the most samples of its own.
    pub fn functions(&self) -> Vec<Row<ProfileFrame>> {
        self.tree.rows(ProfileFrame::whole_function)
    }

    /// A row for each source line of each function, in the same order.
    pub fn lines(&self) -> Vec<Row<ProfileFrame>> {
        self.tree.rows(|frame| ProfileFrame {
            is_inlined: false,
            declared: None,
            ..frame.clone()
        })
    }

    /// A row for each chain that has samples of its own, or below which chains branch.
    pub fn chains(&self) -> Vec<Row<ChainId>> {
        let with_id = |Row { key, own, total }| Row {
            key: ChainId(key),
            own,
            total,
        };
        self.tree.chains().into_iter().map(with_id).collect()
    }

    /// The frames of one of this profile's chains, from the innermost.
    pub fn frames(&self, chain: ChainId) -> impl Iterator<Item = &ProfileFrame> {
        self.tree.chain(chain.0)
    }

    /// The samples in the file's code that have no source line.
    pub fn without_line(&self) -> Count {
        self.tree.own_where(ProfileFrame::lacks_line)
    }

    /// The samples that are not in the file's code.
    pub fn outside(&self) -> Count {
        self.tree.own_where(|frame| frame.is_outside)
    }

    /// Whether sharing has given some chain a fraction of a sample.
    pub fn has_fractions(&self) -> bool {
        self.tree.nodes.iter().any(|node| !node.own.is_whole())
    }
}
