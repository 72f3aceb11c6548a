//! The sums over a file, or over many.

use std::ops::AddAssign;

/// The histogram's rows, which are those of `llvm-dwarfdump --statistics`.
pub const BUCKETS: [&str; 12] = [
    "0%",
    "(0%,10%)",
    "[10%,20%)",
    "[20%,30%)",
    "[30%,40%)",
    "[40%,50%)",
    "[50%,60%)",
    "[60%,70%)",
    "[70%,80%)",
    "[80%,90%)",
    "[90%,100%)",
    "100%",
];

/// Bytes of code.
#[derive(Clone, Copy, Default)]
pub struct Bytes {
    pub scope: u64,
    /// Of the scope, those with a location or a constant.
    pub covered: u64,
    /// Of the covered, those whose every location needs `DW_OP_entry_value`.
    pub entry_value: u64,
}

impl Bytes {
    /// From 0 to 1.
    pub fn share(self) -> Option<f64> {
        (self.scope > 0).then(|| self.covered as f64 / self.scope as f64)
    }

    pub(super) fn bucket(self) -> usize {
        match self.covered {
            0 => 0,
            covered => 1 + (10 * u128::from(covered) / u128::from(self.scope)) as usize,
        }
    }
}

impl AddAssign for Bytes {
    /// A file with no executable section may state scopes of any size.
    fn add_assign(&mut self, other: Self) {
        self.scope = self.scope.saturating_add(other.scope);
        self.covered = self.covered.saturating_add(other.covered);
        self.entry_value = self.entry_value.saturating_add(other.entry_value);
    }
}

/// Parameters at the entries of copies, by whether they have a value there.
#[derive(Clone, Copy, Default)]
pub struct Entries {
    pub located: u64,
    pub lost: u64,
}

impl Entries {
    pub fn total(self) -> u64 {
        self.located + self.lost
    }

    pub fn share(self) -> Option<f64> {
        (self.total() > 0).then(|| self.located as f64 / self.total() as f64)
    }
}

impl AddAssign for Entries {
    fn add_assign(&mut self, other: Self) {
        self.located += other.located;
        self.lost += other.lost;
    }
}

/// Parameters or locals, each once for each copy of its function.
#[derive(Clone, Default)]
pub struct Figures {
    pub histogram: [u64; BUCKETS.len()],
    /// Without the omitted, whose scopes are not stated.
    pub bytes: Bytes,
    /// Of those in the histogram, the ones that only the abstract instance has (§3.3.8.2).
    pub omitted: u64,
    /// Of those at 0%, the ones whose location list cannot be read.
    pub unreadable: u64,
    /// Not in the histogram: the scope has no code, or ranges that are faulty.
    pub without_scope: u64,
}

impl Figures {
    pub fn count(&self) -> u64 {
        self.histogram.iter().sum()
    }
}

impl AddAssign<&Self> for Figures {
    fn add_assign(&mut self, other: &Self) {
        for (sum, count) in self.histogram.iter_mut().zip(other.histogram) {
            *sum += count;
        }
        self.bytes += other.bytes;
        self.omitted += other.omitted;
        self.unreadable += other.unreadable;
        self.without_scope += other.without_scope;
    }
}

#[derive(Clone, Default)]
pub struct Totals {
    /// Functions of the source.
    pub functions: u64,
    pub out_of_line: u64,
    pub inlined: u64,
    /// Of the inlined copies, those that `inlined-into-itself` is about.
    pub self_inlined: u64,
    pub parameters: Figures,
    pub locals: Figures,
    pub entries: Entries,
}

impl AddAssign<&Self> for Totals {
    fn add_assign(&mut self, other: &Self) {
        self.functions += other.functions;
        self.out_of_line += other.out_of_line;
        self.inlined += other.inlined;
        self.self_inlined += other.self_inlined;
        self.parameters += &other.parameters;
        self.locals += &other.locals;
        self.entries += other.entries;
    }
}
