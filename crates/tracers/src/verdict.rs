//! What a tracer makes of a probe's place or of one variable there.

/// Whether a tracer reads a variable correctly. The variants are ordered from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The tracer gives a value with no warning, and it is not the variable's.
    Wrong,
    /// The tracer gives an error, or a placeholder in place of the value.
    Refused,
    /// The file does not show what the tracer will do.
    Unknown,
    /// The tracer gives the variable's value.
    Usable,
    /// The tracer puts no probe here.
    Skipped,
}

impl Outcome {
    /// The variant's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
            Self::Usable => "usable",
            Self::Skipped => "skipped",
        }
    }

    /// Whether the outcome is [`Wrong`](Self::Wrong) or [`Refused`](Self::Refused).
    pub fn is_failure(self) -> bool {
        self <= Self::Refused
    }
}

/// What a failure comes from, so that a lint rule can skip a fault that another rule reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The DWARF is right, but beyond what the tracer supports.
    Tracer,
    /// The variable has no location here.
    Missing,
    /// The function has no frame base or no call frame information here.
    Frame,
    /// The prologue has not yet stored the parameter in its stack slot.
    Prologue,
}

/// An outcome with its explanation.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Whether the tracer reads the variable correctly.
    pub outcome: Outcome,
    /// What a failure comes from.
    pub cause: Cause,
    /// Why it fails, or the condition under which it works. Empty if there is nothing to say.
    pub reason: String,
    /// The fetch argument that perf writes, right or wrong.
    pub fetch: Option<String>,
    /// Whether perf goes on without the variable here, provided that another point has it. Any other
    /// refusal ends the whole probe.
    pub(crate) is_gap: bool,
}

impl Verdict {
    pub(crate) fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            cause: Cause::Tracer,
            reason: reason.into(),
            fetch: None,
            is_gap: false,
        }
    }

    pub(crate) fn usable() -> Self {
        Self::new(Outcome::Usable, "")
    }

    /// Usable, with a condition such as the release that it takes.
    pub(crate) fn usable_with(condition: impl Into<String>) -> Self {
        Self::new(Outcome::Usable, condition)
    }

    /// The worse of two verdicts. Of equal ones it is the first that has a reason.
    pub(crate) fn or_worse(self, other: Self) -> Self {
        if other.outcome < self.outcome || (other.outcome == self.outcome && self.reason.is_empty())
        {
            let fetch = self.fetch;
            return Self { fetch, ..other };
        }
        self
    }

    pub(crate) fn wrong(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Wrong, reason)
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Refused, reason)
    }

    pub(crate) fn unknown(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Unknown, reason)
    }

    pub(crate) fn missing() -> Self {
        Self::gap("it has no location here").because(Cause::Missing)
    }

    /// A refusal after which perf goes on with the other points.
    pub(crate) fn gap(reason: impl Into<String>) -> Self {
        let is_gap = true;
        Self {
            is_gap,
            ..Self::refused(reason)
        }
    }

    pub(crate) fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }
}

/// A register's number as the tracers' tables have it.
pub(crate) fn register_number(register: u64) -> Result<u16, Verdict> {
    let unknown = |_| Verdict::unknown(format!("its location names register {register}"));
    register.try_into().map_err(unknown)
}
