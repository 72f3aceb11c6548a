//! What a tracer makes of a probe's place or of one variable there.

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The tracer gives a value with no warning, and it is not the variable's.
    Wrong,
    /// It gives an error, or a placeholder.
    Refused,
    Unknown,
    Usable,
    /// It puts no probe here.
    Skipped,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
            Self::Usable => "usable",
            Self::Skipped => "skipped",
        }
    }

    pub fn is_failure(self) -> bool {
        self <= Self::Refused
    }
}

/// What a failure comes from, so that a lint rule can pass over what another reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The tracer's own limits.
    Tracer,
    /// The variable has no location here.
    Missing,
    /// The function has no frame base or no call frame information here.
    Frame,
    /// The parameter's slot is not filled yet.
    Prologue,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    pub cause: Cause,
    /// Empty where there is nothing to say.
    pub reason: String,
    /// The fetch argument that perf writes, right or wrong.
    pub fetch: Option<String>,
    /// perf goes on without the variable here, if another point has it. Other refusals end it.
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

    /// The worse of the two. Of equal ones it is the first that has something to say.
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
