//! What `dwlint --probe` reports. Names come from the file, unescaped.

use std::fmt;

use crate::Tracer;
use crate::verdict::{Outcome, Verdict};

/// The answer for one file.
#[derive(Debug, Default)]
pub struct Answer {
    /// Those with a wrong value first, and else by address.
    pub points: Vec<ProbePoint>,
    /// The file has the function or source file, though perhaps no such point in it.
    pub is_known: bool,
    /// What could not be read, and so may hide a copy.
    pub doubts: Vec<String>,
    /// Why this file cannot answer the question at all.
    pub error: Option<String>,
    /// What else the user should know, such as why there is no point.
    pub notes: Vec<String>,
    /// Why perf gives up the whole probe, whatever its variables.
    pub perf_failure: Option<String>,
}

/// One concrete or inlined copy of the place that was asked for.
#[derive(Debug)]
pub struct ProbePoint {
    pub place: Site,
    /// Innermost first.
    pub frames: Vec<Call>,
    pub is_inlined: bool,
    /// The copy lies in its own function, and is called at that one's declaration.
    pub is_self_inlined: bool,
    /// The tracers that put no probe here, each with why.
    pub skipped: Vec<(Tracer, String)>,
    /// What stands in a tracer's way at this place, whatever the variables. One is usable only
    /// to state a condition where there is no variable.
    pub place_verdicts: Vec<(Tracer, Verdict)>,
    /// Where perf puts its probe instead: after the prologue, or at PowerPC's local entry.
    pub perf_place: Option<Site>,
    pub readings: Vec<Reading>,
    /// A probe event that reads rightly all that can be read here.
    /// `Err` says why the kernel would take none.
    pub definition: Result<Definition, String>,
}

/// A line for `kprobe_events` or `uprobe_events`, which is how it displays.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub(crate) group: String,
    pub(crate) event: String,
    pub(crate) place: String,
    /// Each with its label, unless the kernel is left to number it.
    pub(crate) arguments: Vec<(Option<String>, String)>,
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p:{}/{} {}", self.group, self.event, self.place)?;
        self.arguments
            .iter()
            .try_for_each(|(label, fetch)| match label {
                Some(label) => write!(f, " {label}={fetch}"),
                None => write!(f, " {fetch}"),
            })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// In a relocatable file, the section that `address` is an offset in.
    pub section: Option<String>,
    pub address: u64,
    /// The symbol that holds it, and the offset from there.
    pub symbol: Option<(String, u64)>,
}

#[derive(Debug)]
pub struct Call {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: u64,
    pub column: u64,
}

/// One variable, or one path from it, at one point.
#[derive(Debug)]
pub struct Reading {
    /// As C writes it.
    pub name: String,
    /// It is a member or element, and not the variable itself.
    pub is_path: bool,
    /// None where the name or the path does not exist here.
    pub ty: Option<String>,
    /// That of the variable that the path starts from. None where it has none.
    pub location: Option<String>,
    /// A fetch argument that reads the right value here.
    pub fetch: Option<String>,
    pub judgements: Vec<Judgement>,
}

#[derive(Debug)]
pub struct Judgement {
    pub tracer: Tracer,
    pub verdict: Verdict,
    /// Only after a failure.
    pub nearest: Option<Nearest>,
}

/// The nearest instruction at which a tracer reads the variable rightly.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    pub place: Site,
    /// In bytes from the point. None in another section of a relocatable file.
    pub distance: Option<i64>,
    pub location: String,
    pub definition: Option<Definition>,
}

/// What a file does not say of itself, and a probe event needs.
pub struct Names<'n> {
    /// The file that runs, for a uprobe.
    pub path: &'n str,
    /// Its name without directory or extension, which is that of a module.
    pub stem: &'n str,
}

impl Answer {
    /// The worst at any point.
    pub fn outcome(&self, tracer: Tracer) -> Outcome {
        if tracer == Tracer::Perf && self.perf_failure.is_some() {
            return Outcome::Refused;
        }
        let outcomes = self.points.iter().map(|point| point.outcome(tracer));
        outcomes.min().unwrap_or(Outcome::Skipped)
    }
}

impl ProbePoint {
    pub fn skips(&self, tracer: Tracer) -> bool {
        self.skipped.iter().any(|(skipper, _)| *skipper == tracer)
    }

    /// The worst for the place or any variable.
    pub fn outcome(&self, tracer: Tracer) -> Outcome {
        if self.skips(tracer) {
            return Outcome::Skipped;
        }
        let judgements = self.readings.iter().flat_map(|it| &it.judgements);
        let own = judgements.filter(|judgement| judgement.tracer == tracer);
        let of_variables = own.map(|judgement| judgement.verdict.outcome).min();
        let of_place = self.place_verdicts.iter().find(|(of, _)| *of == tracer);
        let of_variables = of_variables.unwrap_or(Outcome::Usable);
        of_place.map_or(of_variables, |(_, verdict)| {
            verdict.outcome.min(of_variables)
        })
    }
}
