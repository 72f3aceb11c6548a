//! What `dwlint --probe` reports. Names come from the file, and are not escaped for a terminal.

use std::fmt;

use crate::Tracer;
use crate::verdict::{Outcome, Verdict};

/// The answer for one file.
#[derive(Debug, Default)]
pub struct Answer {
    /// Every point of the probe. Those with a wrong value come first, and each group is in the order of
    /// addresses.
    pub points: Vec<ProbePoint>,
    /// Whether the file has the function or source file, though perhaps no such point in it.
    pub is_known: bool,
    /// The DWARF that could not be read, and so may hide a point.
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
    /// The point's address.
    pub place: CodeAddress,
    /// The chain of inlined calls at the point, innermost first.
    pub frames: Vec<InlineFrame>,
    /// Whether the point is in an inlined copy of the function.
    pub is_inlined: bool,
    /// Whether the copy lies in its own function, and is called at that function's declaration.
    pub is_self_inlined: bool,
    /// The tracers that put no probe here, each with the reason.
    pub skipped: Vec<(Tracer, String)>,
    /// What stops a tracer at this place, whatever the variables. A usable verdict is listed only to
    /// state a condition where the probe reads no variable.
    pub place_verdicts: Vec<(Tracer, Verdict)>,
    /// Where perf puts its probe instead: after the prologue, or at PowerPC's local entry.
    pub perf_place: Option<CodeAddress>,
    /// One for each argument of the probe, with groups such as `$params` expanded.
    pub readings: Vec<Reading>,
    /// A probe event that correctly reads all that can be read here. The error says why the kernel
    /// would take none.
    pub definition: Result<Definition, String>,
}

/// A probe event. It displays as a line for `kprobe_events` or `uprobe_events`.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub(crate) group: String,
    pub(crate) event: String,
    pub(crate) place: String,
    /// Each fetch argument with its label, or with None where the kernel is left to number it.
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

/// An address of code as users know it.
#[derive(Clone, Debug, PartialEq)]
pub struct CodeAddress {
    /// In a relocatable file, the section that `address` is an offset in.
    pub section: Option<String>,
    /// The address, or the offset in `section` where there is one.
    pub address: u64,
    /// The symbol that covers the address, and the offset from that symbol.
    pub symbol: Option<(String, u64)>,
}

/// One function of a chain of inlined calls, and the source position in it.
#[derive(Debug)]
pub struct InlineFrame {
    /// The function's name.
    pub function: Option<String>,
    /// The source file's path.
    pub file: Option<String>,
    /// The line, or 0 if it is unknown.
    pub line: u64,
    /// The column, or 0 if it is unknown.
    pub column: u64,
}

/// One variable, or one path from it, at one point.
#[derive(Debug)]
pub struct Reading {
    /// The variable and its path, as C writes them.
    pub name: String,
    /// Whether a member or element is read, and not the variable itself.
    pub is_path: bool,
    /// The name of the type that is read. None where the variable or the path does not exist here.
    pub ty: Option<String>,
    /// The location of the variable that the path starts from. None where it has none.
    pub location: Option<String>,
    /// A fetch argument that reads the right value here.
    pub fetch: Option<String>,
    /// One for each tracer that was asked for.
    pub judgements: Vec<Judgement>,
}

/// What one tracer makes of one reading.
#[derive(Debug)]
pub struct Judgement {
    /// The tracer.
    pub tracer: Tracer,
    /// Whether it reads the value correctly.
    pub verdict: Verdict,
    /// After a failure, the nearest instruction at which the tracer succeeds.
    pub nearest: Option<Nearest>,
}

/// The nearest instruction at which a tracer reads the variable correctly.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    /// The instruction's address.
    pub place: CodeAddress,
    /// The distance from the point in bytes. None in another section of a relocatable file.
    pub distance: Option<i64>,
    /// The variable's location there, as text.
    pub location: String,
    /// A probe event that reads the variable there, if the kernel takes one.
    pub definition: Option<Definition>,
}

/// The names that a probe event needs, and that a file's contents do not give.
pub struct FileNames<'n> {
    /// The path of the file that runs, for a uprobe.
    pub path: &'n str,
    /// The file's name without directory or extension. It names a module that does not state its own
    /// name.
    pub stem: &'n str,
}

impl Answer {
    /// The tracer's worst outcome at any point.
    pub fn outcome(&self, tracer: Tracer) -> Outcome {
        if tracer == Tracer::Perf && self.perf_failure.is_some() {
            return Outcome::Refused;
        }
        let outcomes = self.points.iter().map(|point| point.outcome(tracer));
        outcomes.min().unwrap_or(Outcome::Skipped)
    }
}

impl ProbePoint {
    /// Whether the tracer puts no probe at this point.
    pub fn skips(&self, tracer: Tracer) -> bool {
        self.skipped.iter().any(|(skipper, _)| *skipper == tracer)
    }

    /// The tracer's worst outcome for the place or for any variable.
    pub fn outcome(&self, tracer: Tracer) -> Outcome {
        if self.skips(tracer) {
            return Outcome::Skipped;
        }
        let judgements = self.readings.iter().flat_map(|reading| &reading.judgements);
        let own = judgements.filter(|judgement| judgement.tracer == tracer);
        let of_variables = own.map(|judgement| judgement.verdict.outcome).min();
        let of_place = self.place_verdicts.iter().find(|(of, _)| *of == tracer);
        let of_variables = of_variables.unwrap_or(Outcome::Usable);
        of_place.map_or(of_variables, |(_, verdict)| {
            verdict.outcome.min(of_variables)
        })
    }
}
