//! `dwlint --probe`: finds every copy of a place, and asks each tracer about its variables.

mod answer;
mod arguments;
mod candidates;
mod events;
mod lookup;
mod matching;
mod nearest;
mod place;
mod point;
mod reading;
mod search;
mod undescribed;
mod unit_code;

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use events::EventBuilder;
use opdwarf_dwarf::container::{Container, SizeMatch};
use opdwarf_reader::{DebugFile, Image};
use search::{Search, UnitPoints};

use crate::Tracer;
use crate::spec::{FunctionOffset, ProbePlace, Spec};
use crate::target::Target;
use crate::verdict::Outcome;
pub use answer::{
    Answer, CodeAddress, Definition, FileNames, InlineFrame, Judgement, Nearest, ProbePoint,
    Reading,
};

/// perf's default for `--max-probes`.
const MAX_PERF_POINTS: usize = 128;

/// Finds every point of a probe in a file, and what each of these tracers would read there.
pub fn probe(file: &DebugFile, names: &FileNames<'_>, spec: &Spec, tracers: &[Tracer]) -> Answer {
    let image = Image::new(file);
    let (units, mut answer) = (image.symbolizer.units(), Answer::default());
    answer.error = if let Some(damage) = units.unapplied_relocation() {
        Some(damage.to_string())
    } else if file.header().container != Container::Elf {
        Some("the tracers are Linux's, and read only ELF files".to_owned())
    } else if units.is_split() {
        Some("a split DWARF file has no addresses; give the program that it belongs to".to_owned())
    } else if units.layout().is_relocatable && matches!(spec.place, ProbePlace::Address(_)) {
        Some("a relocatable file has no addresses; give SYMBOL+OFFSET".to_owned())
    } else {
        None
    };
    if answer.error.is_some() {
        return answer;
    }
    let target = &Target::new(units);
    let events = EventBuilder {
        target,
        spec,
        names,
        kernel_text: OnceLock::new(),
    };
    let search = Search { events, tracers };
    let mut found = Vec::new();
    if spec.symbol_size.is_none() {
        found = search.everywhere(&spec.place);
    }
    // perf too falls back on the symbols, which name clones, aliases and assembly code.
    if let ProbePlace::Function {
        name,
        file: None,
        within: FunctionOffset::Offset(offset),
    } = &spec.place
        && !found.iter().any(|unit| unit.is_known)
    {
        match code_symbols(&image, name, spec.symbol_size) {
            Ok(symbols) => found.extend(search.at_symbols(name, &symbols, *offset)),
            Err(mismatch) => {
                answer.is_known = true;
                answer.notes.push(mismatch);
                return answer;
            }
        }
    }
    gather(&mut answer, &spec.place, found);
    let definitions = answer
        .points
        .iter_mut()
        .filter_map(|point| point.definition.as_mut().ok());
    events::separate_events(definitions);
    if !tracers.contains(&Tracer::Perf) {
        answer.perf_failure = None;
        return answer;
    }
    fill_gaps(&mut answer.points);
    let outcomes = answer
        .points
        .iter()
        .map(|point| point.outcome(Tracer::Perf));
    let count = outcomes
        .filter(|&outcome| outcome != Outcome::Skipped)
        .count();
    if count > MAX_PERF_POINTS {
        let why =
            format!("perf gives up after {MAX_PERF_POINTS} points without `--max-probes={count}`");
        answer.perf_failure.get_or_insert(why);
    }
    answer
}

/// The address and size of each code symbol of this name. Given the size that a kernel printed, only
/// the symbols that match it best count, and the error says that none matches.
fn code_symbols(
    image: &Image<'_>,
    name: &str,
    printed_size: Option<u64>,
) -> Result<Vec<(u64, u64)>, String> {
    let Some(size) = printed_size else {
        let named = image.symbolizer.units().symbols().named(name).into_iter();
        let code = named.filter(|symbol| symbol.section.is_code);
        return Ok(code.map(|symbol| (symbol.address, symbol.size)).collect());
    };
    let symbols = image.kernel_symbols(name, Some(size));
    let best = symbols.iter().map(|symbol| symbol.size_match).max();
    if best == Some(SizeMatch::No) {
        let own = symbols[0].size;
        return Err(format!(
            "`{name}` has size {own:#x} in this file, not {size:#x}, so the place is from another build"
        ));
    }
    let fitting = symbols
        .iter()
        .filter(|symbol| Some(symbol.size_match) == best);
    Ok((fitting.filter_map(|symbol| Some((symbol.start.placed()?, size)))).collect())
}

/// Where one point has a variable, perf writes a constant at those that lack it. It leaves out the
/// `0x` (`fill_empty_trace_arg` in `probe-finder.c`), so the kernel takes it for no number.
fn fill_gaps(points: &mut [ProbePoint]) {
    let readings = points.iter().flat_map(|point| &point.readings);
    let read = readings.filter(|reading| {
        reading
            .judgements
            .iter()
            .any(|judgement| judgement.verdict.fetch.is_some())
    });
    let read: HashSet<String> = read.map(|reading| reading.name.clone()).collect();
    let readings = points.iter_mut().flat_map(|point| &mut point.readings);
    for judgement in readings
        .filter(|reading| read.contains(&reading.name))
        .flat_map(|reading| &mut reading.judgements)
    {
        if judgement.tracer == Tracer::Perf && judgement.verdict.is_gap {
            judgement.verdict.reason +=
                ", so perf writes `\\deade12d` in its place, which the kernel refuses";
            judgement.verdict.fetch = Some("\\deade12d".to_owned());
        }
    }
}

/// Joins the results of all units into the answer.
fn gather(answer: &mut Answer, place: &ProbePlace, found: Vec<UnitPoints>) {
    let (mut points, mut lines, mut is_known) = (Vec::new(), BTreeSet::new(), false);
    let is_past_limit = found.iter().any(|unit| unit.is_past_limit);
    for unit in found {
        points.extend(unit.points);
        lines.extend(unit.lines);
        answer.doubts.extend(unit.doubts);
        answer.perf_failure = answer.perf_failure.take().or(unit.perf_failure);
        is_known |= unit.is_known;
    }
    let mut said = HashSet::new();
    answer.doubts.retain(|doubt| said.insert(doubt.clone()));
    answer.is_known = is_known || !points.is_empty();
    let has_wrong = |point: &ProbePoint| {
        let mut judgements = point
            .readings
            .iter()
            .flat_map(|reading| &reading.judgements);
        judgements.any(|judgement| judgement.verdict.outcome == Outcome::Wrong)
    };
    points.sort_by_cached_key(|(pc, point)| (!has_wrong(point), *pc));
    answer.points = points.into_iter().map(|(_, point)| point).collect();
    if answer.points.is_empty() && !is_past_limit {
        answer.notes.push(absence(place, is_known, &lines));
    }
}

/// Explains why a probe has no point.
fn absence(place: &ProbePlace, is_known: bool, lines: &BTreeSet<u64>) -> String {
    match (place, is_known) {
        (ProbePlace::Address(pc), _) => format!("no function covers {pc:#x}"),
        (ProbePlace::Symbols(_), _) => "no function covers the symbol".to_owned(),
        (
            ProbePlace::Function {
                name, file: None, ..
            },
            false,
        ) => format!("no function `{name}` has code"),
        (
            ProbePlace::Function {
                name,
                file: Some(file),
                ..
            },
            false,
        ) => {
            format!("no function `{name}` of `{file}` has code")
        }
        (
            ProbePlace::Function {
                name,
                within: FunctionOffset::Offset(offset),
                ..
            },
            true,
        ) => {
            format!("offset {offset} is past the end of `{name}`")
        }
        (
            ProbePlace::Function {
                name,
                within: FunctionOffset::Lines(count),
                ..
            },
            true,
        ) => {
            format!("no statement starts {count} lines into `{name}`")
        }
        (ProbePlace::Line { file, .. }, false) => format!("no source file is `{file}`"),
        (ProbePlace::Line { file, line }, true) => {
            let around = [
                lines.range(1..*line).next_back(),
                lines.range(line..).next(),
            ];
            let around: Vec<_> = around.iter().flatten().map(ToString::to_string).collect();
            match &around[..] {
                [] => format!("`{file}` has no code"),
                _ => format!(
                    "no statement starts at {file}:{line}; try line {}",
                    around.join(" or ")
                ),
            }
        }
    }
}
