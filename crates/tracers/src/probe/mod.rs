//! `dwlint --probe`: finds every copy of a place, and asks each tracer about its variables.

pub mod answer;
mod arguments;
mod events;
mod lookup;
mod nearest;
mod place;
mod point;
mod search;
mod spots;
mod undescribed;

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use answer::{Answer, Names, ProbePoint};
use events::Events;
use opdwarf_dwarf::container::Fit;
use opdwarf_dwarf::meaning::{Die, Position, Unit, Units};
use opdwarf_reader::{DebugFile, Image};
use opdwarf_variables::internal::{Definitions, Type};
use point::Prober;
use rayon::prelude::*;
use search::{Name, file_numbers};
use spots::{Code, Spot};
use undescribed::undescribed;

use crate::Tracer;
use crate::access::Types;
use crate::judge::{MAX_DEPTH, Outcome};
use crate::spec::{Place, Spec, Within};
use crate::target::Target;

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
    let image = Image::new(file);
    let (units, mut answer) = (image.symbolizer.units(), Answer::default());
    answer.error = if let Some(damage) = units.unapplied_relocation() {
        Some(damage.to_string())
    } else if units.is_split() {
        Some("a split DWARF file has no addresses; give the program that it belongs to".to_owned())
    } else if units.layout().is_relocatable && matches!(spec.place, Place::Address(_)) {
        Some("a relocatable file has no addresses; give SYMBOL+OFFSET".to_owned())
    } else {
        None
    };
    if answer.error.is_some() {
        return answer;
    }
    let target = &Target::new(units);
    let events = Events {
        target,
        spec,
        names,
    };
    let search = Search { events, tracers };
    let mut found = Vec::new();
    if spec.symbol_size.is_none() {
        found = search.everywhere(&spec.place);
    }
    // perf too falls back on the symbols, which name clones, aliases and assembly code.
    if let Place::Function {
        name,
        file: None,
        within: Within::Offset(offset),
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
    let outcomes = answer.points.iter().map(|it| it.outcome(Tracer::Perf));
    let count = outcomes.filter(|&it| it != Outcome::Skipped).count();
    if count > MAX_PERF_POINTS {
        let why =
            format!("perf gives up after {MAX_PERF_POINTS} points without `--max-probes={count}`");
        answer.perf_failure.get_or_insert(why);
    }
    answer
}

/// The address and size of each code symbol of this name. With the size that a kernel printed, only
/// those that fit it best count, and `Err` says that none does.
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
    let best = symbols.iter().map(|symbol| symbol.fit).max();
    if best == Some(Fit::No) {
        let own = symbols[0].size;
        return Err(format!(
            "`{name}` has size {own:#x} in this file, not {size:#x}, so the place is from another build"
        ));
    }
    let fitting = symbols.iter().filter(|symbol| Some(symbol.fit) == best);
    Ok((fitting.filter_map(|symbol| Some((symbol.start.placed()?, size)))).collect())
}

/// Where one point has a variable, perf writes a constant at those that lack it. It leaves out the
/// `0x` (`fill_empty_trace_arg` in `probe-finder.c`), so the kernel takes it for no number.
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
            judgement.verdict.reason +=
                ", so perf writes `\\deade12d` in its place, which the kernel refuses";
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
    let mut said = HashSet::new();
    answer.doubts.retain(|doubt| said.insert(doubt.clone()));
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
        (Place::Symbols(_), _) => "no function covers the symbol".to_owned(),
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
    /// At this offset from each symbol that is that long. `symbols` has their addresses and sizes.
    fn at_symbols(&self, name: &str, symbols: &[(u64, u64)], offset: u64) -> Vec<Found> {
        if symbols.is_empty() {
            return Vec::new();
        }
        let inside = symbols.iter().filter(|&&(_, size)| offset < size.max(1));
        let mut addresses: Vec<u64> = inside
            .filter_map(|(address, _)| address.checked_add(offset))
            .collect();
        addresses.sort_unstable();
        let mut found = self.everywhere(&Place::Symbols(addresses.clone()));
        // Folded functions are described once each, and a symbol is one point.
        let mut described = HashSet::new();
        for unit in &mut found {
            unit.points.retain(|(pc, _)| described.insert(*pc));
        }
        addresses.retain(|pc| !described.contains(pc));
        let has_unread_dwarf = found.iter().any(|unit| !unit.doubts.is_empty());
        let bare = |&pc: &u64| {
            (
                pc,
                undescribed(
                    &self.events,
                    self.tracers,
                    name,
                    pc - offset,
                    pc,
                    has_unread_dwarf,
                ),
            )
        };
        found.push(Found {
            points: addresses.iter().map(bare).collect(),
            is_known: true,
            ..Found::default()
        });
        found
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
        if let Some(link) = own.bad_supplementary_link() {
            found.push(doubt(format!(
                "the supplementary file is not read: {}",
                link.message
            )));
        }
        for file in own.split_files() {
            let unread = |why: &dyn Display| {
                doubt(format!(
                    "the split file `{}` is not read: {why}",
                    file.name()
                ))
            };
            match file.units() {
                Err(why) => found.push(unread(why)),
                Ok(units) => {
                    // A stale package opens, and yet lacks the units that were rebuilt.
                    let mut unpaired = file
                        .skeletons
                        .iter()
                        .filter_map(|skeleton| file.pair(skeleton).err());
                    found.extend(unpaired.next().map(|why| unread(&why)));
                    found.extend(among(units));
                }
            }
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
            Place::Address(pc) => !addresses_in(unit, &[*pc]).is_empty(),
            Place::Symbols(addresses) => !addresses_in(unit, addresses).is_empty(),
        };
        if !is_candidate {
            return found;
        }
        let code = Code::new(units, unit);
        let damage = code.scopes.damage.first().or(code.lines.damage.as_ref());
        found.doubts.extend(damage.map(ToString::to_string));
        if code.scopes.depth() > MAX_DEPTH {
            let offset = unit.header.start;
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
        let types = Types {
            units,
            complete: &complete,
            is_little_endian: self.events.target.is_little_endian,
        };
        let prober = Prober::new(&code, &self.events, types, self.tracers);
        let mut probed = HashSet::new();
        for mut spot in spots(&code, place, &mut found) {
            if spot.is_by_symbol {
                let within = matches!(
                    self.events.spec.place,
                    Place::Function {
                        within: Within::Offset(1..),
                        ..
                    }
                );
                spot.is_symbol_start = !within;
            }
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

/// Those of these sorted addresses that the unit's ranges hold, or all if it states none.
fn addresses_in(unit: &Unit<'_>, addresses: &[u64]) -> Vec<u64> {
    let Some(ranges) = unit
        .root()
        .range_entries()
        .or_else(|| unit.skeleton_ranges())
    else {
        return addresses.to_vec();
    };
    let index_of = |address: u64| addresses.partition_point(|&other| other < address);
    let held = ranges
        .iter()
        .filter_map(|range| addresses.get(index_of(range.begin)..index_of(range.end)));
    Vec::from_iter(BTreeSet::from_iter(held.flatten().copied()))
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
        Place::Symbols(addresses) => {
            let spots = addresses_in(code.unit, addresses)
                .into_iter()
                .filter_map(|pc| code.at_address(pc));
            let by_symbol = |spot| Spot {
                is_by_symbol: true,
                ..spot
            };
            (spots.map(by_symbol).collect(), false)
        }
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
