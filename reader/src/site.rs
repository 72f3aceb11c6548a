//! Joins one unit's rows and scopes at one address into chains (`spec/op-masks.md`, "Lookup").

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{
    Die, LineTable, Position, Row, RowsKept, ScopeId, ScopeKind, Scopes, Sequence, Slots, Unit,
    Units, Version, continues_caller,
};
use opdwarf_dwarf::tables::line_header::LineHeader;

use crate::chain::{Candidate, Doubt, Frame, Owner};
use crate::folded::Definitions;
use crate::owners::{Claims, Covering, Owners};
use crate::views::ViewIndex;

pub(crate) struct Tables<'a> {
    owners: Owners<'a>,
    /// By `RowsKept`.
    lines: [OnceLock<LineTable>; 2],
    views: OnceLock<ViewIndex>,
    definitions: OnceLock<Box<Definitions>>,
    /// For a skeleton: its split unit, after the number of that unit's file.
    split: Option<(usize, Unit<'a>)>,
    /// Or else why that is not read.
    unpaired: Option<String>,
}

impl<'a> Tables<'a> {
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let (mut split, mut unpaired, mut scopes) = (None, None, None);
        if let Some((number, skeleton)) = units.split_file_of(unit) {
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
            definitions: OnceLock::new(),
            split,
            unpaired,
        }
    }

    /// The unit that has the DIEs, and those that it is among.
    fn home<'s>(
        &'s self,
        units: &'s Units<'a>,
        unit: &'s Unit<'a>,
    ) -> (&'s Units<'a>, &'s Unit<'a>) {
        let split = (self.split.as_ref())
            .and_then(|(number, unit)| Some((units.split_files()[*number].units().ok()?, unit)));
        split.unwrap_or((units, unit))
    }

    /// Takes the unit that has the DIEs.
    pub fn definitions(&self, units: &Units<'a>, unit: &Unit<'a>) -> &Definitions {
        let build = || Box::new(Definitions::new(units, unit));
        self.definitions.get_or_init(build)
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
    /// The place of the unit, or of its skeleton, among the file's own.
    pub unit_index: usize,
    pub lines: &'s LineTable,
    /// Indexes in `lines`, in order.
    pub sequences: Vec<usize>,
    /// `covering` is restored: the function's DIEs say nothing of the address that was asked for.
    pub is_restored: bool,
}

impl<'s, 'a> Site<'s, 'a> {
    pub fn new(
        units: &'s Units<'a>,
        unit: &'s Unit<'a>,
        tables: &'s Tables<'a>,
        pc: u64,
        rows: RowsKept,
    ) -> Self {
        let find = |rows: RowsKept| {
            let parse = || LineTable::parse(unit, &tables.owners.scopes, rows);
            let lines = tables.lines[rows as usize].get_or_init(parse);
            (lines, lines.indexes_at(pc))
        };
        let (lines, sequences) = match find(rows) {
            // Folded functions are told apart by their first rows.
            (_, sequences) if sequences.len() > 1 => find(RowsKept::All),
            found => found,
        };
        let unit_index = unit.index;
        let (units, unit) = tables.home(units, unit);
        Self {
            units,
            unit,
            tables,
            pc,
            covering: tables.owners.covering(pc),
            lines,
            unit_index,
            sequences,
            is_restored: false,
        }
    }

    pub fn definitions(&self) -> &'s Definitions {
        self.tables.definitions(self.units, self.unit)
    }

    /// The scopes at another address.
    pub fn covering_at(&self, pc: u64) -> Covering {
        self.tables.owners.covering(pc)
    }

    /// The subprograms that hold the address, from the last DIE, which is the one that LLVM reports.
    pub fn subprograms(&self) -> impl Iterator<Item = ScopeId> {
        let scopes = self.covering.keys().rev().copied();
        scopes.filter(|&id| self.scopes().list[id].kind == ScopeKind::Subprogram)
    }

    /// Nothing in this unit suggests that functions were folded here.
    pub fn has_one_function(&self) -> bool {
        self.sequences.len() <= 1 && self.subprograms().nth(1).is_none()
    }

    /// The ranges of the subprograms and sequences that hold the address.
    pub fn extents(&self) -> impl Iterator<Item = Range<u64>> {
        let sequences = self.sequences.iter();
        let sequences = sequences.map(|&index| self.lines.sequence(index).range());
        (self.subprograms().filter_map(|id| self.range_of(id))).chain(sequences)
    }

    /// A row is in force up to the next, even where another function without rows starts between them.
    pub fn forget_rows_before(&mut self, start: u64) {
        let (lines, pc) = (self.lines, self.pc);
        self.sequences.retain(|&index| {
            let row = lines.sequence(index).row_at(pc, u8::MAX);
            row.is_some_and(|row| row.address >= start)
        });
    }

    /// The same place with the scopes of only this subprogram, and only these sequences.
    pub fn narrowed(&self, function: Option<ScopeId>, sequences: &[usize]) -> Self {
        let list = &self.scopes().list;
        let mut covering = Covering::new();
        if let Some(function) = function {
            let is_inside = |id: ScopeId| id == function || list[id].parent() >= Some(function);
            let from = self.covering.range(function..);
            for (&id, &mask) in from.take_while(|&(&id, _)| is_inside(id)) {
                let holder = list[id].holder();
                if id == function || holder.is_some_and(|holder| covering.contains_key(&holder)) {
                    covering.insert(id, mask);
                }
            }
        }
        let is_here = |index: &usize| self.sequences.binary_search(index).is_ok();
        Self {
            covering,
            sequences: sequences.iter().copied().filter(is_here).collect(),
            ..*self
        }
    }

    /// The same, for a subprogram and copies in it that hold the address though their DIEs do not say so.
    pub fn restored(
        &self,
        function: ScopeId,
        copies: impl Iterator<Item = ScopeId>,
        sequences: &[usize],
    ) -> Self {
        let scopes = self.scopes();
        let mut covering = Covering::from([(function, Some(Slots::ALL))]);
        for copy in copies {
            for id in std::iter::successors(Some(copy), |&id| scopes.list[id].holder()) {
                if covering.insert(id, Some(Slots::ALL)).is_some() {
                    break;
                }
            }
        }
        Self {
            covering,
            is_restored: true,
            ..self.narrowed(None, sequences)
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
        let position = |&index: &usize| self.position(row_of(self.lines.sequence(index)));
        let mut candidates = Vec::new();
        for &id in innermost {
            candidates.push(self.candidate(
                units,
                id,
                self.sequences.first().map(position).unwrap_or_default(),
            ));
            let others = self.sequences.iter().skip(1).map(position);
            candidates.extend(others.map(|position| self.candidate(units, id, position)));
        }
        if innermost.is_empty() {
            let positions = self.sequences.iter().map(position);
            candidates.extend(positions.map(|position| Candidate::unowned(None, position)));
        }
        let lacks_name = candidates
            .iter()
            .flat_map(|it| &it.frames)
            .any(|frame| frame.function.is_none());
        let described = candidates.first_mut().filter(|_| self.has_scopes());
        if let Some(outermost) = described.and_then(|it| it.frames.last_mut()) {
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
    fn candidate(&self, units: &Units<'a>, innermost: ScopeId, position: Position) -> Candidate {
        let mut lacks_linkage_name = false;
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
            lacks_linkage_name = !declaration.has_linkage_name();
            if scopes.list[id].caller().is_some() {
                let position = self.die(id).call_position();
                frames.push(Frame {
                    function: None,
                    position,
                });
            }
        }
        let owner = Owner {
            unit: self.unit_index,
            pc: self.pc,
            scope: innermost,
        };
        Candidate {
            frames,
            owner: (!self.is_restored).then_some(owner),
            lacks_linkage_name,
        }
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
        self.unit.has_slot_in_address()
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
    pub fn range_of(&self, id: ScopeId) -> Option<Range<u64>> {
        let mut ranges = self.scopes().code(id);
        ranges.find(|range| range.contains(&self.pc))
    }

    /// The first sequence, which is the function's own once the site is narrowed to one.
    pub fn sequence(&self) -> Option<Sequence<'s>> {
        Some(self.lines.sequence(*self.sequences.first()?))
    }

    pub fn position(&self, row: Option<&Row>) -> Position {
        row.filter(|row| !row.end_sequence)
            .map_or_else(Position::default, |row| Position {
                file: self.unit.path(row.file.into()),
                line: row.line.into(),
                column: row.column.into(),
            })
    }
}
