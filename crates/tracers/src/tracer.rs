//! The consumers whose rules are known.

use std::fmt;
use std::str::FromStr;

/// A consumer of variables' locations. It is parsed from its [`name`](Self::name), and displays as
/// people write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tracer {
    /// `perf probe`, which reads the first operation of a location.
    Perf,
    /// SystemTap, which evaluates most expressions.
    Systemtap,
    /// bpftrace, which takes parameter N from argument register N.
    Bpftrace,
    /// BTF as pahole encodes it, which leaves out functions that break the calling convention.
    Btf,
}

impl Tracer {
    /// Every tracer, in the order of the manual.
    pub fn all() -> &'static [Self] {
        &[Self::Perf, Self::Systemtap, Self::Bpftrace, Self::Btf]
    }

    /// `perf`, `systemtap`, `bpftrace` or `btf`
    pub fn name(self) -> &'static str {
        match self {
            Self::Perf => "perf",
            Self::Systemtap => "systemtap",
            Self::Bpftrace => "bpftrace",
            Self::Btf => "btf",
        }
    }
}

impl fmt::Display for Tracer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Systemtap => "SystemTap",
            Self::Btf => "BTF",
            Self::Perf | Self::Bpftrace => self.name(),
        })
    }
}

/// A name that is no [`Tracer`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("no tracer is named `{0}`; there are perf, systemtap, bpftrace and btf")]
pub struct UnknownTracer(String);

impl FromStr for Tracer {
    type Err = UnknownTracer;

    fn from_str(name: &str) -> Result<Self, UnknownTracer> {
        let mut all = Self::all().iter().copied();
        all.find(|tracer| tracer.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownTracer(name.to_owned()))
    }
}
