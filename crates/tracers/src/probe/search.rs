//! Searches a file's units, and those of its split files, for the points of a probe.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use opdwarf_dwarf::meaning::types::{Type, TypeDefinitions};
use opdwarf_dwarf::meaning::{Die, Position, Unit, Units};
use rayon::prelude::*;

use super::answer::ProbePoint;
use super::events::EventBuilder;
use super::matching::{FunctionName, file_numbers};
use super::point::Prober;
use super::undescribed::undescribed;
use super::unit_code::{ProbeSite, UnitCode};
use crate::Tracer;
use crate::access::TypeLookup;
use crate::judge::MAX_DEPTH;
use crate::spec::{FunctionOffset, ProbePlace};

/// What one unit adds to the answer.
#[derive(Default)]
pub struct UnitPoints {
    pub points: Vec<(u64, ProbePoint)>,
    pub doubts: Vec<String>,
    pub perf_failure: Option<String>,
    /// Whether the unit has code of the function, or names the source file.
    pub is_known: bool,
    /// Whether a point exists, but is left out because of a limit.
    pub is_past_limit: bool,
    /// The lines of the file that have code.
    pub lines: BTreeSet<u64>,
}

pub struct Search<'s, 'a> {
    pub events: EventBuilder<'s, 'a>,
    pub tracers: &'s [Tracer],
}

impl<'a> Search<'_, 'a> {
    /// The points at this offset from each symbol that is long enough. `symbols` has their addresses
    /// and sizes.
    pub fn at_symbols(&self, name: &str, symbols: &[(u64, u64)], offset: u64) -> Vec<UnitPoints> {
        if symbols.is_empty() {
            return Vec::new();
        }
        let inside = symbols.iter().filter(|&&(_, size)| offset < size.max(1));
        let mut addresses: Vec<u64> = inside
            .filter_map(|(address, _)| address.checked_add(offset))
            .collect();
        addresses.sort_unstable();
        let mut found = self.everywhere(&ProbePlace::Symbols(addresses.clone()));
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
        found.push(UnitPoints {
            points: addresses.iter().map(bare).collect(),
            is_known: true,
            ..UnitPoints::default()
        });
        found
    }

    /// The points of a place in the file's own units and in those of its split files.
    pub fn everywhere(&self, place: &ProbePlace) -> Vec<UnitPoints> {
        let own = self.events.target.units;
        let doubt = |doubt: String| UnitPoints {
            doubts: vec![doubt],
            ..UnitPoints::default()
        };
        let among = |units: &Units<'a>| -> Vec<UnitPoints> {
            let definitions = TypeDefinitions::new(units);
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
        definitions: &TypeDefinitions<'u, 'a>,
        place: &ProbePlace,
    ) -> UnitPoints {
        let mut found = UnitPoints::default();
        let is_candidate = match place {
            // A skeleton's split unit has the same copies, and their variables.
            _ if unit.dwo_name.is_some() => false,
            ProbePlace::Function { name, .. } => {
                FunctionName::new(name).is_in(units, unit).unwrap_or(true)
            }
            ProbePlace::Line { file, .. } => {
                found
                    .doubts
                    .extend(unit.line_header().err().map(|damage| damage.to_string()));
                !file_numbers(unit, file).is_empty()
            }
            ProbePlace::Address(pc) => !addresses_in(unit, &[*pc]).is_empty(),
            ProbePlace::Symbols(addresses) => !addresses_in(unit, addresses).is_empty(),
        };
        if !is_candidate {
            return found;
        }
        let code = UnitCode::new(units, unit);
        let damage = code.scopes.damage.first().or(code.lines.damage.as_ref());
        found.doubts.extend(damage.map(ToString::to_string));
        if code.scopes.depth() > MAX_DEPTH {
            let offset = unit.header.start;
            found.doubts.push(format!(
                "the scopes of the unit at {offset:#x} nest deeper than the limit of {MAX_DEPTH}"
            ));
            return found;
        }
        // The definitions outlive `unit`, so a type is looked up again in the copy that `units` keeps.
        let complete = |die: Die<'_, 'a>| {
            let home = match units.supplementary() {
                Some(supplementary) if die.unit.is_supplementary() => supplementary,
                _ => units,
            };
            let unit = home.get(die.unit.index).ok()?;
            definitions.complete(Type::at(units, unit.die(die.offset)))
        };
        let types = TypeLookup {
            units,
            complete: &complete,
            is_little_endian: self.events.target.is_little_endian,
        };
        let prober = Prober::new(&code, &self.events, types, self.tracers);
        let mut probed = HashSet::new();
        for mut site in sites(&code, place, &mut found) {
            if site.is_by_symbol {
                let within = matches!(
                    self.events.spec.place,
                    ProbePlace::Function {
                        within: FunctionOffset::Offset(1..),
                        ..
                    }
                );
                site.is_symbol_start = !within;
            }
            if site.perf.is_ok() && !probed.insert(site.pc) {
                site.perf = Err("an earlier copy has the same address".to_owned());
            }
            found.perf_failure = found.perf_failure.or(site.perf_failure.take());
            match prober.point(&site) {
                Ok(point) => found.points.push((site.pc, point)),
                Err(doubt) => {
                    found.doubts.push(doubt);
                    found.is_past_limit = true;
                }
            }
        }
        found
    }
}

/// The addresses among these sorted ones that the unit's ranges cover, or all if it states no ranges.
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

fn sites(code: &UnitCode<'_, '_>, place: &ProbePlace, found: &mut UnitPoints) -> Vec<ProbeSite> {
    let mut at_line = |file: &str, line: u64| {
        let (mut statements, mut seen) = (code.statements(file), HashSet::new());
        found
            .lines
            .extend(statements.iter().map(|(_, position)| position.line));
        statements.retain(|(pc, position)| position.line == line && seen.insert(*pc));
        let site = |(pc, position)| {
            let site = code.at_line(pc, position);
            if site.is_none() {
                let address = code.unit.layout().display(pc);
                let why =
                    format!("the line has a row at {address}, which no function's DIE covers");
                found.perf_failure.get_or_insert(why);
            }
            site
        };
        Vec::from_iter(statements.into_iter().filter_map(site))
    };
    let (sites, is_known) = match place {
        ProbePlace::Address(pc) => (Vec::from_iter(code.at_address(*pc)), false),
        ProbePlace::Symbols(addresses) => {
            let sites = addresses_in(code.unit, addresses)
                .into_iter()
                .filter_map(|pc| code.at_address(pc));
            let by_symbol = |site| ProbeSite {
                is_by_symbol: true,
                ..site
            };
            (sites.map(by_symbol).collect(), false)
        }
        ProbePlace::Line { file, line } => (at_line(file, *line), true),
        ProbePlace::Function { name, file, within } => {
            let name = FunctionName::new(name);
            let copies = code.named(&name, file.as_deref());
            let with_code = copies.iter().filter(|&&id| code.entry(id).is_some());
            let sites = match *within {
                FunctionOffset::Offset(offset) => code.at_offset(&name, &copies, offset),
                FunctionOffset::Lines(count) => {
                    let declared = with_code.clone().map(|&id| code.declaration(id).position());
                    let declared =
                        declared.filter_map(|Position { file, line, .. }| Some((file?, line)));
                    (BTreeSet::from_iter(declared).into_iter())
                        .flat_map(|(file, line)| at_line(&file, line.saturating_add(count)))
                        .collect()
                }
            };
            (sites, with_code.count() > 0)
        }
    };
    found.is_known = is_known;
    sites
}
