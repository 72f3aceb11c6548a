//! One function of the source, summed over its copies.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::figures::{ByteCounts, EntryCounts};
use super::identity::Identity;
use crate::Source;

/// Whether a variable is a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VariableKind {
    /// A `DW_TAG_formal_parameter`.
    Parameter,
    /// A `DW_TAG_variable` in a function.
    Local,
}

/// Where copies of a function are, in terms that stay the same after a rebuild.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CopySite {
    /// Out of line, with the suffixes of a clone but not their numbers, as in `.constprop.isra`.
    OutOfLine(Arc<str>),
    /// Inlined into the code of the function of this name.
    Inlined(Arc<str>),
}

/// The variables of one name in a function.
#[derive(Default)]
pub struct Variable {
    /// The sum over all copies.
    pub bytes: ByteCounts,
    /// Whether some copy with code has the variable, or should have it.
    pub(super) is_measured: bool,
    /// For a parameter, its entries by site. After `Function::finish` they are sorted, with each site
    /// once.
    pub(super) sites: Vec<(CopySite, EntryCounts)>,
}

impl Variable {
    /// The covered part of its scopes, from 0 to 1. None if its scope has no code in any copy.
    pub fn share(&self) -> Option<f64> {
        (self.is_measured).then(|| self.bytes.share().unwrap_or(0.0))
    }

    /// At how many of its function's entries a parameter has a value.
    pub fn entries(&self) -> EntryCounts {
        let mut sum = EntryCounts::default();
        self.sites.iter().for_each(|(_, entries)| sum += *entries);
        sum
    }
}

/// One function of the source, summed over its copies.
pub struct Function {
    pub(super) identity: Identity,
    /// Where it is declared.
    pub source: Option<Source>,
    /// How many out-of-line copies it has, including clones.
    pub out_of_line: u64,
    /// How many inlined copies it has.
    pub inlined: u64,
    /// The bytes of code of all copies.
    pub bytes: u64,
    /// The parameters and locals that have a name in the source.
    pub variables: BTreeMap<(VariableKind, Box<str>), Variable>,
    /// Whether it has `DW_AT_external`, so that no other function of the program has its name.
    pub(super) is_external: bool,
    /// How many of its copies a tracer takes for a call.
    pub(super) entries: u64,
    /// The symbol of its first out-of-line copy, without the suffixes of a clone.
    pub(super) symbol: Option<Box<str>>,
}

impl Function {
    pub(super) fn new(identity: Identity, source: Option<Source>) -> Self {
        Self {
            identity,
            source,
            out_of_line: 0,
            inlined: 0,
            bytes: 0,
            variables: BTreeMap::new(),
            is_external: false,
            entries: 0,
            symbol: None,
        }
    }

    /// The demangled name, without the suffixes of clones or the positions of lambdas.
    pub fn name(&self) -> &str {
        &self.identity.name
    }

    /// Its name and its whole path, which it has in every file of a build.
    pub fn key(&self) -> (Arc<str>, Arc<str>) {
        (self.identity.name.clone(), self.identity.path.clone())
    }

    /// The mean of its variables' shares. By bytes, one with a wide scope would hide the others.
    pub fn coverage(&self) -> Option<f64> {
        let shares = self.variables.values().filter_map(Variable::share);
        let (sum, count) =
            shares.fold((0.0, 0.0), |(sum, count), share| (sum + share, count + 1.0));
        (count > 0.0).then(|| sum / count)
    }

    pub(super) fn variable(&mut self, kind: VariableKind, name: &[u8]) -> &mut Variable {
        let name = String::from_utf8_lossy(name).into();
        self.variables.entry((kind, name)).or_default()
    }

    pub(super) fn join(&mut self, later: Self) {
        self.out_of_line += later.out_of_line;
        self.inlined += later.inlined;
        self.bytes = self.bytes.saturating_add(later.bytes);
        self.is_external |= later.is_external;
        self.entries += later.entries;
        self.symbol = self.symbol.take().or(later.symbol);
        for (key, variable) in later.variables {
            let sum = self.variables.entry(key).or_default();
            sum.bytes += variable.bytes;
            sum.is_measured |= variable.is_measured;
            sum.sites.extend(variable.sites);
        }
    }

    pub(super) fn finish(&mut self) {
        for Variable { sites, .. } in self.variables.values_mut() {
            sites.sort_by(|a, b| a.0.cmp(&b.0));
            sites.dedup_by(|later, kept| {
                let is_same = later.0 == kept.0;
                if is_same {
                    kept.1 += later.1;
                }
                is_same
            });
            sites.shrink_to_fit();
        }
    }
}
