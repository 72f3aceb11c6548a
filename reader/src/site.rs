//! Joins one unit's rows and scopes at one address into chains (`spec/op-masks.md`, "Lookup").

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use crate::chain::{Candidate, Doubt, Frame};
use crate::die::{Die, Position};
use crate::error::Damage;
use crate::line_header::LineHeader;
use crate::line_program::Row;
use crate::lines::{LineTable, Rows, Sequence};
use crate::owners::{Claims, Covering, Owners};
use crate::parts::continues_caller;
use crate::scopes::{ScopeId, Scopes};
use crate::split;
use crate::unit::{Unit, Version};
use crate::units::Units;
use crate::views::ViewIndex;

pub(crate) struct Tables<'a> {
    owners: Owners<'a>,
    /// By `Rows`.
    lines: [OnceLock<LineTable>; 2],
    views: OnceLock<ViewIndex>,
    /// For a skeleton: its split unit, after the number of that unit's file.
    split: Option<(usize, Unit<'a>)>,
    /// Or else why that is not read.
    unpaired: Option<String>,
}

impl<'a> Tables<'a> {
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let (mut split, mut unpaired, mut scopes) = (None, None, None);
        if let Some((number, skeleton)) = split::file_of(units, unit) {
            let file = &units.split_files()[number];
            match file.pair(skeleton) {
                Ok((units, unit)) => {
                    scopes = Some(Scopes::parse_for_lookups(units, &unit));
                    split = Some((number, unit));
                }
                Err(why) => {
                    unpaired = Some(format!(
                        "inlined calls are in the split file `{}`, which is not read: {why}",
                        file.name()
                    ));
                }
            }
        }
        // With `-fsplit-dwarf-inlining`, a skeleton has scopes of its own to fall back on.
        let scopes = scopes.unwrap_or_else(|| Scopes::parse_for_lookups(units, unit));
        Self {
            lines: Default::default(),
            owners: Owners::new(scopes),
            views: OnceLock::new(),
            split,
            unpaired,
        }
    }
}

/// An address, and a scope that holds it.
#[derive(Clone, Copy)]
pub struct Point<'u, 'a> {
    /// Those that `unit` is among.
    pub units: &'u Units<'a>,
    pub unit: &'u Unit<'a>,
    pub scopes: &'u Scopes<'a>,
    pub scope: ScopeId,
    pub pc: u64,
}

pub(crate) struct Site<'s, 'a> {
    /// Those that `unit` is among.
    pub units: &'s Units<'a>,
    /// The one that has the DIEs.
    pub unit: &'s Unit<'a>,
    tables: &'s Tables<'a>,
    pub pc: u64,
    covering: Covering,
    lines: &'s LineTable,
    sequences: Vec<Sequence<'s>>,
}

impl<'s, 'a> Site<'s, 'a> {
    pub fn new(
        units: &'s Units<'a>,
        unit: &'s Unit<'a>,
        tables: &'s Tables<'a>,
        pc: u64,
        rows: Rows,
    ) -> Self {
        let find = |rows: Rows| {
            let parse = || LineTable::parse_with(unit, &tables.owners.scopes, rows);
            let lines = tables.lines[rows as usize].get_or_init(parse);
            (lines, lines.sequences_at(pc))
        };
        let (lines, sequences) = match find(rows) {
            // Folded functions are told apart by their first rows.
            (_, sequences) if sequences.len() > 1 => find(Rows::All),
            found => found,
        };
        let split = (tables.split.as_ref())
            .and_then(|(number, unit)| Some((units.split_files()[*number].units().ok()?, unit)));
        let (units, unit) = split.unwrap_or((units, unit));
        Self {
            units,
            unit,
            tables,
            pc,
            covering: tables.owners.covering(pc),
            lines,
            sequences,
        }
    }

    pub fn point(&self, scope: ScopeId) -> Option<Point<'s, 'a>> {
        (scope < self.scopes().list.len()).then(|| Point {
            units: self.units,
            unit: self.unit,
            scopes: self.scopes(),
            scope,
            pc: self.pc,
        })
    }

    pub fn has_scopes(&self) -> bool {
        !self.covering.is_empty()
    }

    pub fn is_covered_by(&self, id: ScopeId) -> bool {
        self.covering.contains_key(&id)
    }

    pub fn claims(&self, slot: u8) -> Claims {
        self.tables.owners.claims(&self.covering, slot)
    }

    pub fn view_index(&self) -> &'s ViewIndex {
        let build = || ViewIndex::new(self.unit, self.scopes());
        self.tables.views.get_or_init(build)
    }

    pub fn has_rows(&self) -> bool {
        !self.sequences.is_empty()
    }

    /// Every chain that the DWARF allows for this slot, and the reasons to doubt the first.
    pub fn candidates(
        &self,
        units: &Units<'a>,
        slot: u8,
        symbol_at: impl Fn(u64) -> Option<String>,
    ) -> (Vec<Candidate>, Vec<Doubt>) {
        let Claims { innermost, stale } = self.claims(slot);
        let (candidates, others) = self.chains(units, &innermost, symbol_at, |rows| {
            // Rule 7 makes the last row before the address the start of its bundle.
            let bundle = rows
                .row_at(self.pc, u8::MAX)
                .filter(|_| self.unit.has_op_masks());
            rows.row_at(bundle.map_or(self.pc, |row| row.address), slot)
        });
        let stale = stale.iter().map(|&id| self.die(id).section_offset() as u64);
        let doubts = stale.map(|offset| Doubt::StaleMasks { offset });
        (candidates, doubts.chain(others).collect())
    }

    /// The chain of each of these scopes, at the row that `row_of` picks from its sequence.
    pub fn chains(
        &self,
        units: &Units<'a>,
        innermost: &[ScopeId],
        symbol_at: impl Fn(u64) -> Option<String>,
        row_of: impl Fn(Sequence<'s>) -> Option<&'s Row>,
    ) -> (Vec<Candidate>, Vec<Doubt>) {
        let position = |index: usize| self.position(row_of(self.sequences[index]));
        let mut candidates = Vec::new();
        let mut unclaimed = vec![true; self.sequences.len()];
        for &id in innermost {
            let position = self.sequence_of(units, id).map(|index| {
                unclaimed[index] = false;
                position(index)
            });
            candidates.push(Candidate {
                frames: self.frames(units, id, position.unwrap_or_default()),
                owner: Some((self.pc, id)),
            });
        }
        for index in (0..unclaimed.len()).filter(|&index| unclaimed[index]) {
            let position = position(index);
            if candidates
                .first()
                .is_none_or(|it| it.frames[0].position != position)
            {
                let frames = vec![Frame {
                    function: None,
                    position,
                }];
                candidates.push(Candidate {
                    frames,
                    owner: None,
                });
            }
        }
        let lacks_name = candidates
            .iter()
            .flat_map(|it| &it.frames)
            .any(|frame| frame.function.is_none());
        if let Some(outermost) = candidates.first_mut().and_then(|it| it.frames.last_mut()) {
            outermost.function = outermost.function.take().or_else(|| symbol_at(self.pc));
        }
        if candidates.len() > 1 {
            let mut seen = HashSet::new();
            candidates.retain(|it| seen.insert(it.frames.clone()));
        }

        let mut doubts = Vec::new();
        if candidates.len() > 1 {
            doubts.push(Doubt::Ambiguous);
        }
        doubts.extend(
            self.unread(units, lacks_name)
                .map(|cause| Doubt::Unread { cause }),
        );
        (candidates, doubts)
    }

    /// Never empty: a block outside any function still has its line.
    fn frames(&self, units: &Units<'a>, innermost: ScopeId, position: Position) -> Vec<Frame> {
        let mut frames = vec![Frame {
            function: None,
            position,
        }];
        let scopes = self.scopes();
        for id in scopes.calls(innermost) {
            let declaration = self.die(id).declaration(units);
            if declaration.is_outlined() && continues_caller(units, self.unit, scopes, id) {
                continue;
            }
            let depth = frames.len() - 1;
            frames[depth].function = declaration.name();
            if scopes.list[id].caller().is_some() {
                let position = self.die(id).call_position();
                frames.push(Frame {
                    function: None,
                    position,
                });
            }
        }
        frames
    }

    pub fn die(&self, id: ScopeId) -> Die<'s, 'a> {
        self.unit.die(self.scopes().list[id].offset)
    }

    pub fn scopes(&self) -> &'s Scopes<'a> {
        &self.tables.owners.scopes
    }

    pub fn header(&self) -> Option<&'s LineHeader<'a>> {
        self.unit.line_header().ok().flatten()
    }

    pub fn slots(&self) -> u8 {
        match self.is_ia64() {
            true => 3,
            false => self.unit.max_ops().unwrap_or(1),
        }
    }

    pub fn is_ia64(&self) -> bool {
        self.header().is_some_and(|header| header.slot_in_address)
    }

    pub fn damage(&self) -> Option<&'s Damage> {
        self.scopes().damage.first().or(self.lines.damage.as_ref())
    }

    fn unread(&self, units: &Units<'_>, lacks_name: bool) -> Option<String> {
        if let Some(damage) = units.unapplied_relocation().or(self.damage()) {
            Some(damage.to_string())
        } else if let Version::Unknown(_) = self.unit.vliw_version {
            Some("the unit's DW_AT_VLIW_version is not 1, so its masks are not read".to_owned())
        } else if let Some(name) = units.supplementary_name()
            && let Some(why) = units.unread_supplementary()
            && lacks_name
            && self.has_scopes()
        {
            Some(format!(
                "function names are in the supplementary file `{name}`, which is not read: {why}"
            ))
        } else if let Some(link) = units.bad_supplementary_link().filter(|_| lacks_name) {
            Some(format!(
                "{}+{:#x}: {}",
                link.section, link.offset, link.message
            ))
        } else {
            self.tables.unpaired.clone()
        }
    }

    /// The range of a scope that holds the address.
    fn range_of(&self, id: ScopeId) -> Option<Range<u64>> {
        let mut ranges = self.scopes().code(id);
        ranges.find(|range| range.contains(&self.pc))
    }

    /// The sequence of a scope, or the first if there is no scope.
    pub fn sequence_for(&self, units: &Units<'a>, id: Option<ScopeId>) -> Option<Sequence<'s>> {
        let index = id.and_then(|id| self.sequence_of(units, id));
        self.sequences.get(index.unwrap_or(0)).copied()
    }

    /// Which of the sequences is this scope's. Folded functions each keep theirs, and nothing
    /// links the two, so take the one that starts nearest to the function's declaration.
    fn sequence_of(&self, units: &Units<'a>, id: ScopeId) -> Option<usize> {
        let function = self
            .scopes()
            .calls(id)
            .last()
            .filter(|_| self.sequences.len() > 1);
        let Some(function) = function else {
            return self.has_rows().then_some(0);
        };
        let declared = self.die(function).declaration(units).position();
        let start = self.range_of(function).map_or(self.pc, |range| range.start);
        (0..self.sequences.len()).min_by_key(|&index| {
            let row = self.sequences[index].rows_in(start..u64::MAX).first();
            let row = row.filter(|row| self.unit.path(row.file.into()) == declared.file);
            row.and_then(|row| u64::from(row.line).checked_sub(declared.line))
                .unwrap_or(u64::MAX)
        })
    }

    fn position(&self, row: Option<&Row>) -> Position {
        row.filter(|row| !row.end_sequence)
            .map_or_else(Position::default, |row| Position {
                file: self.unit.path(row.file.into()),
                line: row.line.into(),
                column: row.column.into(),
            })
    }
}
