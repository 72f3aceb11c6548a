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

/// How many bytes of code a variable's scope has, and how many of them its locations cover.
#[derive(Clone, Copy, Default)]
pub struct ByteCounts {
    /// The bytes of the scope.
    pub scope: u64,
    /// The bytes of the scope at which the variable has a location or a constant.
    pub covered: u64,
    /// The covered bytes at which every location needs `DW_OP_entry_value`.
    pub entry_value: u64,
}

impl ByteCounts {
    /// The covered part of the scope, from 0 to 1. None if the scope is empty.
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

impl AddAssign for ByteCounts {
    /// A file with no executable section may state scopes of any size.
    fn add_assign(&mut self, other: Self) {
        self.scope = self.scope.saturating_add(other.scope);
        self.covered = self.covered.saturating_add(other.covered);
        self.entry_value = self.entry_value.saturating_add(other.entry_value);
    }
}

/// Parameters at the entries of copies, by whether they have a value there.
#[derive(Clone, Copy, Default)]
pub struct EntryCounts {
    /// How many have a location or a constant at the entry.
    pub located: u64,
    /// How many have neither.
    pub lost: u64,
}

impl EntryCounts {
    /// The number of parameters that were checked.
    pub fn total(self) -> u64 {
        self.located + self.lost
    }

    /// The part that has a value, from 0 to 1. None if there is no parameter.
    pub fn share(self) -> Option<f64> {
        (self.total() > 0).then(|| self.located as f64 / self.total() as f64)
    }
}

impl AddAssign for EntryCounts {
    fn add_assign(&mut self, other: Self) {
        self.located += other.located;
        self.lost += other.lost;
    }
}

/// The coverage of either parameters or locals. Each counts once for each copy of its function.
#[derive(Clone, Default)]
pub struct Figures {
    /// How many variables fall in each of [`BUCKETS`].
    pub histogram: [u64; BUCKETS.len()],
    /// The sum over the variables. Omitted ones are left out, since their scopes are not stated.
    pub bytes: ByteCounts,
    /// How many in the histogram only the abstract instance has (§3.3.8.2).
    pub omitted: u64,
    /// How many at 0% have a location list that cannot be read.
    pub unreadable: u64,
    /// How many are not in the histogram, because their scope has no code or has faulty ranges.
    pub without_scope: u64,
}

impl Figures {
    /// The number of variables in the histogram.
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

/// The sums over one file or several.
#[derive(Clone, Default)]
pub struct Totals {
    /// How many functions of the source have code.
    pub functions: u64,
    /// How many out-of-line copies they have, including clones.
    pub out_of_line: u64,
    /// How many inlined copies they have.
    pub inlined: u64,
    /// How many of the inlined copies `inlined-into-itself` reports.
    pub self_inlined: u64,
    /// The coverage of parameters.
    pub parameters: Figures,
    /// The coverage of local variables.
    pub locals: Figures,
    /// How many parameters have a value at the entry of their copy.
    pub entries: EntryCounts,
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
