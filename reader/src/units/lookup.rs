//! One unit's scopes and line sequences at one address.

use std::collections::BTreeMap;
use std::ops::Range;

use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{
    Die, IA64_SLOTS, LineIndex, LineTable, Position, Row, ScopeId, ScopeKind, Scopes, Sequence,
    Slots, Unit, Units,
};
use opdwarf_dwarf::tables::line_header::LineHeader;

use super::definitions::{Definitions, SourceStart};
use super::names::NameCache;
use super::owners::{Claims, Covering};
use super::tables::UnitTables;
use super::view_index::ViewIndex;
use crate::point::Point;

/// What one unit says about one address.
pub(crate) struct UnitLookup<'s, 'a> {
    /// All the units of the file that has `unit`.
    pub units: &'s Units<'a>,
    /// The unit that has the DIEs, which may be a split unit.
    pub unit: &'s Unit<'a>,
    /// The units of the file that was opened.
    pub(super) program_units: &'s Units<'a>,
    /// The one of those that is `unit` or its skeleton.
    program_unit: &'s Unit<'a>,
    pub(super) tables: &'s UnitTables<'a>,
    pub(super) names: &'s NameCache<'a>,
    lines: &'s LineIndex,
    pub pc: u64,
    covering: Covering,
    /// The indexes of the line sequences that hold the address, in order.
    pub sequences: Vec<usize>,
    /// Whether the scopes were chosen by [`restored`](Self::restored), and not by their ranges.
    pub is_restored: bool,
}

impl<'s, 'a> UnitLookup<'s, 'a> {
    pub(super) fn new(
        program_units: &'s Units<'a>,
        program_unit: &'s Unit<'a>,
        tables: &'s UnitTables<'a>,
        names: &'s NameCache<'a>,
        pc: u64,
    ) -> Self {
        let lines = tables.line_index(program_unit);
        let (units, unit) = tables.unit_with_dies(program_units, program_unit);
        Self {
            units,
            unit,
            program_units,
            program_unit,
            tables,
            names,
            lines,
            pc,
            covering: tables.covering(pc),
            sequences: lines.sequences_at(pc),
            is_restored: false,
        }
    }

    /// The index of the unit, or of its skeleton, in the file that was opened.
    pub fn unit_index(&self) -> usize {
        self.program_unit.index
    }

    pub fn definitions(&self) -> &'s Definitions {
        self.tables
            .definitions(self.program_units, self.program_unit)
    }

    /// The start of the function in whose source text a row most likely lies.
    pub fn source_start_of(&self, row: Row) -> Option<&'s SourceStart> {
        let starts = self
            .tables
            .source_starts(self.program_units, self.program_unit);
        starts.around(&self.position(Some(row)))
    }

    pub fn view_index(&self) -> &'s ViewIndex {
        self.tables
            .view_index(self.program_units, self.program_unit)
    }

    pub fn scopes(&self) -> &'s Scopes<'a> {
        &self.tables.scopes
    }

    pub fn die(&self, id: ScopeId) -> Die<'s, 'a> {
        self.unit.die(self.scopes().list[id].offset)
    }

    /// The first damage in the unit's scopes or line table.
    pub fn damage(&self) -> Option<&'s Damage> {
        self.scopes().damage.first().or(self.lines.damage.as_ref())
    }

    /// Whether any scope holds the address.
    pub fn has_scopes(&self) -> bool {
        !self.covering.0.is_empty()
    }

    /// Whether any line sequence holds the address.
    pub fn has_rows(&self) -> bool {
        !self.sequences.is_empty()
    }

    /// Whether this scope holds the address.
    pub fn is_covered_by(&self, id: ScopeId) -> bool {
        self.covering.contains(id)
    }

    /// The scopes that hold another address.
    pub fn covering_at(&self, pc: u64) -> Covering {
        self.tables.covering(pc)
    }

    /// The scopes that own a slot of the bundle.
    pub fn claims(&self, slot: u8) -> Claims {
        self.covering.claims(self.scopes(), slot)
    }

    /// The subprograms that hold the address, from the last DIE, which is the one that LLVM reports.
    pub fn subprograms(&self) -> impl Iterator<Item = ScopeId> {
        let scopes = self.covering.ids().rev();
        scopes.filter(|&id| self.scopes().list[id].kind == ScopeKind::Subprogram)
    }

    /// Whether nothing in this unit suggests that functions were folded at the address.
    pub fn has_one_function(&self) -> bool {
        self.sequences.len() <= 1 && self.subprograms().nth(1).is_none()
    }

    /// The range of a scope that holds the address.
    pub fn range_of(&self, id: ScopeId) -> Option<Range<u64>> {
        let mut ranges = self.scopes().code(id);
        ranges.find(|range| range.contains(&self.pc))
    }

    /// The ranges of the subprograms and sequences that hold the address.
    pub fn extents(&self) -> impl Iterator<Item = Range<u64>> {
        let sequences = self.sequences.iter().map(|&index| self.lines.range(index));
        (self.subprograms().filter_map(|id| self.range_of(id))).chain(sequences)
    }

    /// The address together with one of the unit's scopes.
    pub fn point(&self, scope: ScopeId) -> Option<Point<'s, 'a>> {
        (scope < self.scopes().list.len()).then(|| Point {
            units: self.units,
            unit: self.unit,
            scopes: self.scopes(),
            scope,
            pc: self.pc,
        })
    }

    /// The header of the unit's line table, if it can be read.
    pub fn line_header(&self) -> Option<&'s LineHeader<'a>> {
        self.unit.line_header().ok().flatten()
    }

    /// The number of slots in a bundle.
    pub fn slots(&self) -> u8 {
        if self.is_ia64() {
            IA64_SLOTS
        } else {
            self.unit.max_ops().unwrap_or(1)
        }
    }

    /// Whether the low bits of an address are the slot, as GNU as writes IA-64's line tables.
    pub fn is_ia64(&self) -> bool {
        self.unit.has_slot_in_address()
    }

    /// The last row of a sequence at or before an operation pointer.
    pub fn row_at(&self, sequence: usize, pointer: (u64, u8)) -> Option<Row> {
        self.lines.row_at(self.program_unit, sequence, pointer)
    }

    /// The discriminator of the row that [`row_at`](Self::row_at) finds.
    pub fn discriminator_at(&self, sequence: usize, pointer: (u64, u8)) -> Option<u32> {
        self.lines
            .discriminator_at(self.program_unit, sequence, pointer)
    }

    /// The first row of a sequence whose address lies in `range`.
    pub fn first_row_in(&self, sequence: usize, range: Range<u64>) -> Option<Row> {
        let row = self
            .lines
            .first_row_from(self.program_unit, sequence, range.start);
        row.filter(|row| row.address < range.end)
    }

    /// The rows of a sequence whose addresses lie in `range`.
    pub fn rows_in(&self, sequence: usize, range: Range<u64>) -> Vec<Row> {
        self.lines.rows_in(self.program_unit, sequence, range)
    }

    /// All rows of a sequence. The first call stores the unit's whole line table.
    pub fn rows(&self, sequence: usize) -> Sequence<'s> {
        self.line_table().sequence(sequence)
    }

    /// All rows of the unit. The first call stores them.
    pub fn line_table(&self) -> &'s LineTable {
        self.tables.line_table(self.program_unit)
    }

    /// The addresses in `code` at which a range of one of the unit's scopes starts or ends. Sorted.
    pub fn scope_bounds(&self, code: Range<u64>) -> &'s [u64] {
        let bounds = self.tables.scope_bounds();
        let bounds = &bounds[bounds.partition_point(|&bound| bound < code.start)..];
        &bounds[..bounds.partition_point(|&bound| bound < code.end)]
    }

    /// The first sequence at the address, which after [`narrowed`](Self::narrowed) is the function's own.
    pub fn first_sequence(&self) -> Option<usize> {
        self.sequences.first().copied()
    }

    /// The source position of a row. It is unknown for no row, and for the end of a sequence.
    pub fn position(&self, row: Option<Row>) -> Position {
        match row {
            Some(row) if !row.end_sequence => Position {
                file: self.unit.path(row.file.into()),
                line: row.line.into(),
                column: row.column.into(),
            },
            _ => Position::default(),
        }
    }

    /// Drops each sequence whose row for the address lies before `start`. A row is in force up to the
    /// next row, even where a function without rows starts between the two.
    pub fn forget_rows_before(&mut self, start: u64) {
        let (lines, unit, pc) = (self.lines, self.program_unit, self.pc);
        self.sequences.retain(|&index| {
            let row = lines.row_at(unit, index, (pc, u8::MAX));
            row.is_some_and(|row| row.address >= start)
        });
    }

    /// The same lookup with the scopes of only this subprogram, and only these sequences.
    pub fn narrowed(&self, function: Option<ScopeId>, sequences: &[usize]) -> Self {
        let (list, all) = (&self.scopes().list, &self.covering.0);
        let mut covering = Covering::default();
        if let Some(function) = function {
            let is_inside = |id: ScopeId| id == function || list[id].parent() >= Some(function);
            let from = &all[all.partition_point(|&(id, _)| id < function)..];
            for &(id, slots) in from.iter().take_while(|&&(id, _)| is_inside(id)) {
                let parent = list[id].slot_parent();
                if id == function || parent.is_some_and(|parent| covering.contains(parent)) {
                    covering.0.push((id, slots));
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

    /// Like [`narrowed`](Self::narrowed), for a subprogram and inlined copies in it that hold the address
    /// though their DIEs do not say so.
    pub fn restored(
        &self,
        function: ScopeId,
        copies: impl Iterator<Item = (ScopeId, Slots)>,
        sequences: &[usize],
    ) -> Self {
        let list = &self.scopes().list;
        let mut owned = BTreeMap::from([(function, Slots::ALL)]);
        for (copy, slots) in copies {
            for id in std::iter::successors(Some(copy), |&id| list[id].slot_parent()) {
                let known = owned.entry(id).or_default();
                if *known == *known | slots {
                    break;
                }
                *known = *known | slots;
            }
        }
        Self {
            covering: Covering(
                owned
                    .into_iter()
                    .map(|(id, slots)| (id, Some(slots)))
                    .collect(),
            ),
            is_restored: true,
            ..self.narrowed(None, sequences)
        }
    }
}
