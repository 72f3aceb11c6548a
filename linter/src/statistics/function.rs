//! One function of the source, summed over its copies.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::figures::{Bytes, Entries};
use super::identity::Identity;
use crate::Source;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Parameter,
    Local,
}

/// Where copies are, in terms that outlast a rebuild.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    /// With the suffixes of a clone but not their numbers, as in `.constprop.isra`.
    OutOfLine(Arc<str>),
    /// With the function whose code holds them.
    Inlined(Arc<str>),
}

/// The variables of one name in a function.
#[derive(Default)]
pub struct Variable {
    pub bytes: Bytes,
    /// Some copy with code has it, or should have.
    pub(super) is_measured: bool,
    /// Only for a parameter. Once the function is finished: sorted, and each site once.
    pub(super) sites: Vec<(Site, Entries)>,
}

impl Variable {
    /// None if its scope has no code in any copy.
    pub fn share(&self) -> Option<f64> {
        (self.is_measured).then(|| self.bytes.share().unwrap_or(0.0))
    }

    pub fn entries(&self) -> Entries {
        let mut sum = Entries::default();
        self.sites.iter().for_each(|(_, entries)| sum += *entries);
        sum
    }
}

pub struct Function {
    pub(super) identity: Identity,
    pub source: Option<Source>,
    pub out_of_line: u64,
    pub inlined: u64,
    /// The code of all copies.
    pub bytes: u64,
    /// Those that the source names.
    pub variables: BTreeMap<(Kind, Box<str>), Variable>,
    /// It has `DW_AT_external`, so no other function of the program has its name.
    pub(super) is_external: bool,
    /// The copies that a tracer takes for a call.
    pub(super) entries: u64,
    /// That of the first copy out of line, without the suffixes of a clone.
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
        let (sum, count) = shares.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
        (count > 0.0).then(|| sum / count)
    }

    pub(super) fn variable(&mut self, kind: Kind, name: &[u8]) -> &mut Variable {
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
