//! Prints `--probe` as JSON, with a line for each probe point.

use std::collections::BTreeMap;
use std::io::{self, Write};

use opdwarf_text::write_json_line;
use opdwarf_tracers::probe::{Answer, CodeAddress, Judgement, ProbePoint, Reading};
use opdwarf_tracers::verdict::Outcome;
use schemars::JsonSchema;
use serde::Serialize;

/// One line of `dwlint --probe --format json`: one copy of the place. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "dwlint probe point")]
pub struct Point<'a> {
    /// The path as given or found.
    file: &'a str,
    #[serde(flatten)]
    place: JsonAddress<'a>,
    inlined: bool,
    /// The copy lies in its own function, and is called at that one's declaration.
    self_inlined: bool,
    /// Innermost first.
    frames: Vec<Frame<'a>>,
    /// Why a tracer puts no probe here, by its name.
    skipped: BTreeMap<&'a str, &'a str>,
    /// By tracer, what stands in its way at this place, whatever the variables. Absent if nothing does.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(default)]
    place_verdicts: BTreeMap<&'a str, PlaceVerdict<'a>>,
    /// Where perf's probe and `definition` go instead: after the prologue, or at PowerPC's local entry.
    perf_point: Option<JsonAddress<'a>>,
    /// Why perf gives up the whole probe, whatever its variables.
    perf_failure: Option<&'a str>,
    variables: Vec<Variable<'a>>,
    /// A line for `kprobe_events` or `uprobe_events` that reads every variable with a `fetch`.
    definition: Option<String>,
    /// Why the kernel would take no such line. Absent if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_definition: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct PlaceVerdict<'a> {
    /// `wrong`, `refused` or `unknown`, or `usable` with a condition at a point that has no variable.
    outcome: JsonOutcome,
    /// For people. Its wording may change.
    reason: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Place")]
struct JsonAddress<'a> {
    /// In hexadecimal. In a relocatable file, an offset in `section`.
    pc: String,
    section: Option<&'a str>,
    /// The symbol that holds the address.
    symbol: Option<&'a str>,
    /// In bytes from `symbol`.
    offset: Option<u64>,
}

/// Line 0 and column 0 mean unknown.
#[derive(Serialize, JsonSchema)]
struct Frame<'a> {
    function: Option<&'a str>,
    file: Option<&'a str>,
    line: u64,
    column: u64,
}

#[derive(Serialize, JsonSchema)]
struct Variable<'a> {
    /// As C writes it, with any members. An argument in the kernel's own syntax is as typed.
    name: &'a str,
    /// Null where the name or member does not exist here.
    r#type: Option<&'a str>,
    /// For people: that of the variable that `name` starts from. Null where it has none.
    location: Option<&'a str>,
    /// A fetch argument that reads the right value here.
    fetch: Option<&'a str>,
    /// By `perf`, `systemtap`, `bpftrace` and `btf`, or those of `--for`.
    tracers: BTreeMap<&'a str, Verdict<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Verdict<'a> {
    outcome: JsonOutcome,
    /// Whether the outcome is `usable`. Null if it is `unknown`.
    usable: Option<bool>,
    /// For people. Its wording may change. With `usable`, it is a condition such as a release.
    reason: Option<&'a str>,
    /// The fetch argument that perf writes, right or wrong.
    fetch: Option<&'a str>,
    nearest: Option<Nearest<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Outcome")]
enum JsonOutcome {
    Wrong,
    Refused,
    Unknown,
    Usable,
    Skipped,
}

impl From<Outcome> for JsonOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Wrong => Self::Wrong,
            Outcome::Refused => Self::Refused,
            Outcome::Unknown => Self::Unknown,
            Outcome::Usable => Self::Usable,
            Outcome::Skipped => Self::Skipped,
        }
    }
}

/// After a failure, the nearest instruction at which the tracer reads the variable rightly.
#[derive(Serialize, JsonSchema)]
struct Nearest<'a> {
    #[serde(flatten)]
    place: JsonAddress<'a>,
    /// In bytes from the point. Null in another section of a relocatable file.
    distance: Option<i64>,
    location: &'a str,
    definition: Option<String>,
}

pub fn write(out: &mut impl Write, file: &str, answer: &Answer) -> io::Result<()> {
    for point in &answer.points {
        write_json_line(out, &json_point(file, answer, point))?;
    }
    Ok(())
}

fn place(site: &CodeAddress) -> JsonAddress<'_> {
    JsonAddress {
        pc: format!("{:#x}", site.address),
        section: site.section.as_deref(),
        symbol: site.symbol.as_ref().map(|(name, _)| &**name),
        offset: site.symbol.as_ref().map(|(_, offset)| *offset),
    }
}

fn json_point<'a>(file: &'a str, answer: &'a Answer, point: &'a ProbePoint) -> Point<'a> {
    let frames = point.frames.iter().map(|frame| Frame {
        function: frame.function.as_deref(),
        file: frame.file.as_deref(),
        line: frame.line,
        column: frame.column,
    });
    Point {
        file,
        place: place(&point.place),
        inlined: point.is_inlined,
        self_inlined: point.is_self_inlined,
        frames: frames.collect(),
        skipped: (point
            .skipped
            .iter()
            .map(|(tracer, why)| (tracer.name(), &**why)))
        .collect(),
        place_verdicts: (point.place_verdicts.iter())
            .map(|(tracer, verdict)| {
                let (outcome, reason) = (verdict.outcome.into(), verdict.reason.as_str());
                (tracer.name(), PlaceVerdict { outcome, reason })
            })
            .collect(),
        perf_point: point.perf_place.as_ref().map(place),
        perf_failure: answer.perf_failure.as_deref(),
        variables: point.readings.iter().map(variable).collect(),
        definition: point.definition.as_ref().ok().map(ToString::to_string),
        no_definition: point.definition.as_ref().err().map(String::as_str),
    }
}

fn variable(reading: &Reading) -> Variable<'_> {
    let judgements = reading.judgements.iter();
    Variable {
        name: &reading.name,
        r#type: reading.ty.as_deref(),
        location: reading.location.as_deref(),
        fetch: reading.fetch.as_deref(),
        tracers: judgements
            .map(|judgement| (judgement.tracer.name(), verdict(judgement)))
            .collect(),
    }
}

fn verdict(
    Judgement {
        verdict, nearest, ..
    }: &Judgement,
) -> Verdict<'_> {
    Verdict {
        outcome: verdict.outcome.into(),
        usable: (verdict.outcome != Outcome::Unknown).then_some(verdict.outcome == Outcome::Usable),
        reason: Some(&*verdict.reason).filter(|reason| !reason.is_empty()),
        fetch: verdict.fetch.as_deref(),
        nearest: nearest.as_ref().map(|nearest| Nearest {
            place: place(&nearest.place),
            distance: nearest.distance,
            location: &nearest.location,
            definition: nearest.definition.as_ref().map(ToString::to_string),
        }),
    }
}
