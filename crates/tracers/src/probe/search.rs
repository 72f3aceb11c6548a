//! Searches a file's units, and those of its split files, for the points of a probe.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use opdwarf_dwarf::meaning::types::{Definitions, Type};
use opdwarf_dwarf::meaning::{Die, Position, Unit, Units};
use rayon::prelude::*;

use super::answer::ProbePoint;
use super::events::Events;
use super::matching::{Name, file_numbers};
use super::point::Prober;
use super::undescribed::undescribed;
use super::unit_code::{Code, Spot};
use crate::Tracer;
use crate::access::Types;
use crate::judge::MAX_DEPTH;
use crate::spec::{Place, Within};

/// What one unit adds to the answer.
#[derive(Default)]
pub struct Found {
    pub points: Vec<(u64, ProbePoint)>,
    pub doubts: Vec<String>,
    pub perf_failure: Option<String>,
    /// It has code of the function, or names the file.
    pub is_known: bool,
    /// A point exists, but is left out.
    pub is_past_limit: bool,
    /// The lines of the file that have code.
    pub lines: BTreeSet<u64>,
}

pub struct Search<'s, 'a> {
    pub events: Events<'s, 'a>,
    pub tracers: &'s [Tracer],
}

impl<'a> Search<'_, 'a> {
    /// At this offset from each symbol that is that long. `symbols` has their addresses and sizes.
    pub fn at_symbols(&self, name: &str, symbols: &[(u64, u64)], offset: u64) -> Vec<Found> {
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
    pub fn everywhere(&self, place: &Place) -> Vec<Found> {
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
