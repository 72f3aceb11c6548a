//! `dwlint --probe`: finds every copy of a place, and asks each tracer about its variables.

pub mod answer;
mod events;
mod lookup;
mod point;
mod search;
mod spots;
mod undescribed;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use opdwarf_reader::internal::{Die, Position, Unit, Units};
use opdwarf_reader::{DebugFile, Symbolizer};
use opdwarf_variables::internal::{Definitions, Type};
use rayon::prelude::*;

use crate::Tracer;
use crate::access::Types;
use crate::judge::MAX_DEPTH;
use crate::judge::Outcome;
use crate::spec::{Place, Spec, Within};
use crate::target::Target;
use answer::{Answer, Names, ProbePoint};
use events::Events;
use point::Prober;
use search::{Name, file_numbers};
use spots::{Code, Spot};
use undescribed::undescribed;

/// perf's default for `--max-probes`.
const MAX_PERF_POINTS: usize = 128;

/// What one unit adds to the answer.
#[derive(Default)]
struct Found {
    points: Vec<(u64, ProbePoint)>,
    doubts: Vec<String>,
    perf_failure: Option<String>,
    /// It has code of the function, or names the file.
    is_known: bool,
    /// A point exists, but is left out.
    is_past_limit: bool,
    /// The lines of the file that have code.
    lines: BTreeSet<u64>,
}

struct Search<'s, 'a> {
    events: Events<'s, 'a>,
    tracers: &'s [Tracer],
}

pub fn probe(file: &DebugFile, names: &Names<'_>, spec: &Spec, tracers: &[Tracer]) -> Answer {
    let symbolizer = Symbolizer::new(file);
    let (units, mut answer) = (symbolizer.units(), Answer::default());
    if let Some(damage) = units.unapplied_relocation() {
        answer.doubts.push(damage.to_string());
        return answer;
    } else if units.is_split() {
        let doubt = "a split DWARF file has no addresses; give the program that it belongs to";
        answer.doubts.push(doubt.to_owned());
        return answer;
    }
    let target = &Target::new(units);
    let events = Events {
        target,
        spec,
        names,
    };
    let search = Search { events, tracers };
    let mut found = search.everywhere(&spec.place);
    // perf too falls back on the symbols, which name clones, aliases and assembly code.
    if let (
        false,
        Place::Function {
            name,
            file: None,
            within: Within::Offset(offset),
        },
    ) = (found.iter().any(|it| it.is_known), &spec.place)
    {
        for symbol in units
            .symbols()
            .named(name)
            .iter()
            .filter(|it| it.section.is_code)
        {
            let pc = symbol
                .address
                .checked_add(*offset)
                .filter(|_| *offset < symbol.size.max(1));
            found.push(search.at_symbol(name, pc));
        }
    }
    if let (true, Place::Address(_)) = (units.layout().is_relocatable, &spec.place) {
        answer
            .doubts
            .push("a relocatable file has no addresses; give SYMBOL+OFFSET".to_owned());
        return answer;
    }
    gather(&mut answer, &spec.place, found);
    if !tracers.contains(&Tracer::Perf) {
        answer.perf_failure = None;
        return answer;
    }
    fill_gaps(&mut answer.points);
    let outcomes = answer.points.iter().map(|it| it.outcome(Tracer::Perf));
    let count = outcomes.filter(|&it| it != Outcome::Skipped).count();
    if count > MAX_PERF_POINTS {
        let note = format!("perf stops at {MAX_PERF_POINTS} points without `--max-probes={count}`");
        answer.notes.push(note);
    }
    answer
}

/// Where one point has a variable, perf records a constant at those that lack it.
fn fill_gaps(points: &mut [ProbePoint]) {
    let readings = points.iter().flat_map(|it| &it.readings);
    let read = readings.filter(|it| it.judgements.iter().any(|it| it.verdict.fetch.is_some()));
    let read: HashSet<String> = read.map(|it| it.name.clone()).collect();
    let readings = points.iter_mut().flat_map(|it| &mut it.readings);
    for judgement in readings
        .filter(|it| read.contains(&it.name))
        .flat_map(|it| &mut it.judgements)
    {
        if judgement.tracer == Tracer::Perf && judgement.verdict.is_gap {
            judgement.verdict.reason += ", so perf puts the constant 0xdeade12d in its place";
            judgement.verdict.fetch = Some("\\deade12d".to_owned());
        }
    }
}

fn gather(answer: &mut Answer, place: &Place, found: Vec<Found>) {
    let (mut points, mut lines, mut is_known) = (Vec::new(), BTreeSet::new(), false);
    let is_past_limit = found.iter().any(|it| it.is_past_limit);
    for unit in found {
        points.extend(unit.points);
        lines.extend(unit.lines);
        answer.doubts.extend(unit.doubts);
        answer.perf_failure = answer.perf_failure.take().or(unit.perf_failure);
        is_known |= unit.is_known;
    }
    answer.doubts.dedup();
    answer.is_known = is_known || !points.is_empty();
    let has_wrong = |point: &ProbePoint| {
        let mut judgements = point.readings.iter().flat_map(|it| &it.judgements);
        judgements.any(|it| it.verdict.outcome == Outcome::Wrong)
    };
    points.sort_by_cached_key(|(pc, point)| (!has_wrong(point), *pc));
    answer.points = points.into_iter().map(|(_, point)| point).collect();
    if answer.points.is_empty() && !is_past_limit {
        answer.notes.push(absence(place, is_known, &lines));
    }
}

fn absence(place: &Place, is_known: bool, lines: &BTreeSet<u64>) -> String {
    match (place, is_known) {
        (Place::Address(pc), _) => format!("no function covers {pc:#x}"),
        (
            Place::Function {
                name, file: None, ..
            },
            false,
        ) => format!("no function `{name}` has code"),
        (
            Place::Function {
                name,
                file: Some(file),
                ..
            },
            false,
        ) => {
            format!("no function `{name}` of `{file}` has code")
        }
        (
            Place::Function {
                name,
                within: Within::Offset(offset),
                ..
            },
            true,
        ) => {
            format!("offset {offset} is past the end of `{name}`")
        }
        (
            Place::Function {
                name,
                within: Within::Lines(count),
                ..
            },
            true,
        ) => {
            format!("no statement starts {count} lines into `{name}`")
        }
        (Place::Line { file, .. }, false) => format!("no source file is `{file}`"),
        (Place::Line { file, line }, true) => {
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

impl<'a> Search<'_, 'a> {
    /// `pc` is None past the symbol's end.
    fn at_symbol(&self, name: &str, pc: Option<u64>) -> Found {
        let found = pc.map(|pc| self.everywhere(&Place::Address(pc)));
        let described = found.into_iter().flatten().find(|it| !it.points.is_empty());
        let bare = || Found {
            points: Vec::from_iter(
                pc.map(|pc| (pc, undescribed(&self.events, self.tracers, name, pc))),
            ),
            ..Found::default()
        };
        Found {
            is_known: true,
            ..described.unwrap_or_else(bare)
        }
    }

    /// In the file's own units and those of its split files.
    fn everywhere(&self, place: &Place) -> Vec<Found> {
        let own = self.events.target.units;
        let doubt = |doubt: String| Found {
            doubts: vec![doubt],
            ..Found::default()
        };
        let among = |units: &Units<'a>| -> Vec<Found> {
            let definitions = Definitions::new(units);
            let each = |index: usize| match units.open(index) {
                Ok(unit) => self.in_unit(units, &unit, &definitions, place),
                Err(damage) => doubt(damage.to_string()),
            };
            (0..units.count()).into_par_iter().map(each).collect()
        };
        let mut found = among(own);
        if let Some((name, why)) = own.supplementary_name().zip(own.unread_supplementary()) {
            found.push(doubt(format!(
                "the supplementary file `{name}` is not read: {why}"
            )));
        }
        for file in own.split_files() {
            found.extend(file.units().map_or_else(
                |why| {
                    vec![doubt(format!(
                        "the split file `{}` is not read: {why}",
                        file.name()
                    ))]
                },
                among,
            ));
        }
        found
    }

    fn in_unit<'u>(
        &self,
        units: &'u Units<'a>,
        unit: &Unit<'a>,
        definitions: &Definitions<'u, 'a>,
        place: &Place,
    ) -> Found {
        let mut found = Found::default();
        let is_candidate = match place {
            // Its split unit has the same copies, and their variables.
            _ if unit.dwo_name.is_some() => false,
            Place::Function { name, .. } => Name::new(name).is_in(units, unit).unwrap_or(true),
            Place::Line { file, .. } => {
                found
                    .doubts
                    .extend(unit.line_header().err().map(|it| it.to_string()));
                !file_numbers(unit, file).is_empty()
            }
            Place::Address(pc) => (unit
                .root()
                .range_entries()
                .or_else(|| unit.skeleton_ranges()))
            .is_none_or(|all| all.iter().any(|it| (it.begin..it.end).contains(pc))),
        };
        if !is_candidate {
            return found;
        }
        let code = Code::new(units, unit);
        let damage = code.scopes.damage.first().or(code.lines.damage.as_ref());
        found.doubts.extend(damage.map(ToString::to_string));
        if code.scopes.depth() > MAX_DEPTH {
            let offset = unit.raw.offset().0;
            found.doubts.push(format!(
                "the scopes of the unit at {offset:#x} nest deeper than the limit of {MAX_DEPTH}"
            ));
            return found;
        }
        // The definitions outlive this unit, so they take its kept twin.
        let complete = |die: Die<'_, 'a>| {
            let home = units
                .supplementary()
                .filter(|_| die.unit.is_supplementary());
            let unit = home.unwrap_or(units).get(die.unit.index).ok()?;
            definitions.complete(Type::at(units, unit.die(die.offset)))
        };
        let prober = Prober {
            code: &code,
            events: &self.events,
            types: Types {
                units,
                complete: &complete,
                is_little_endian: self.events.target.is_little_endian,
            },
            tracers: self.tracers,
            btf: OnceCell::new(),
            perfs_globals: OnceCell::new(),
            skips_prologues: OnceCell::new(),
        };
        let mut probed = HashSet::new();
        for mut spot in spots(&code, place, &mut found) {
            if spot.perf.is_ok() && !probed.insert(spot.pc) {
                spot.perf = Err("an earlier copy has the same address".to_owned());
            }
            found.perf_failure = found.perf_failure.or(spot.perf_failure.take());
            match prober.point(&spot) {
                Ok(point) => found.points.push((spot.pc, point)),
                Err(doubt) => {
                    found.doubts.push(doubt);
                    found.is_past_limit = true;
                }
            }
        }
        found
    }
}

fn spots(code: &Code<'_, '_>, place: &Place, found: &mut Found) -> Vec<Spot> {
    let mut at_line = |file: &str, line: u64| {
        let (mut statements, mut seen) = (code.statements(file), HashSet::new());
        found.lines.extend(statements.iter().map(|it| it.1.line));
        statements.retain(|(pc, it)| it.line == line && seen.insert(*pc));
        let spot = |(pc, position)| {
            let spot = code.at_line(pc, position);
            if spot.is_none() {
                let address = code.unit.layout().display(pc);
                let why =
                    format!("the line has a row at {address}, which no function's DIE covers");
                found.perf_failure.get_or_insert(why);
            }
            spot
        };
        Vec::from_iter(statements.into_iter().filter_map(spot))
    };
    let (spots, is_known) = match place {
        Place::Address(pc) => (Vec::from_iter(code.at_address(*pc)), false),
        Place::Line { file, line } => (at_line(file, *line), true),
        Place::Function { name, file, within } => {
            let name = Name::new(name);
            let copies = code.named(&name, file.as_deref());
            let with_code = copies.iter().filter(|&&id| code.entry(id).is_some());
            let spots = match *within {
                Within::Offset(offset) => code.at_offset(&name, &copies, offset),
                Within::Lines(count) => {
                    let declared = with_code.clone().map(|&id| code.declaration(id).position());
                    let declared =
                        declared.filter_map(|Position { file, line, .. }| Some((file?, line)));
                    (BTreeSet::from_iter(declared).into_iter())
                        .flat_map(|(file, line)| at_line(&file, line.saturating_add(count)))
                        .collect()
                }
            };
            (spots, with_code.count() > 0)
        }
    };
    found.is_known = is_known;
    spots
}
