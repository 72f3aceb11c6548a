//! Finds the addresses in one unit that a probe names, and the scope that perf takes at each
//! (`probe-finder.c`).

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use gimli::constants::*;
use opdwarf_dwarf::meaning::{
    Declaration, Die, LineTable, Position, RangeEntry, Row, ScopeId, ScopeIndex, ScopeKind, Scopes,
    Unit, Units,
};

use super::matching::{FunctionName, file_numbers, is_file};
use crate::attributes::has;

/// One unit with its scopes and rows.
pub struct UnitCode<'u, 'a> {
    pub units: &'u Units<'a>,
    pub unit: &'u Unit<'a>,
    pub scopes: Scopes<'a>,
    pub lines: LineTable,
    /// The subprograms and inlined copies. An empty range counts as its first address.
    functions: ScopeIndex,
    /// Every range of every scope, blocks too.
    all_ranges: OnceCell<ScopeIndex>,
}

/// One address that a probe names, before any variable is judged there.
pub struct ProbeSite {
    pub pc: u64,
    /// The subprogram or inlined copy whose variables are meant.
    pub scope: ScopeId,
    /// The scope that the chain of inlined calls starts from.
    pub innermost: ScopeId,
    /// The source position in `innermost`.
    pub position: Position,
    /// Whether the probe names a function's entry.
    pub is_entry: bool,
    /// Whether the probe names an address or offset, which need not start a row or an instruction.
    pub is_address: bool,
    /// Whether the probe uses a name that only the symbol table has.
    pub is_by_symbol: bool,
    /// Whether it uses such a name without an offset.
    pub is_symbol_start: bool,
    /// Where perf looks for variables, or why it puts no probe here.
    pub perf: Result<ScopeId, String>,
    /// Why perf gives up the whole probe when it meets this site.
    pub perf_failure: Option<String>,
}

impl<'u, 'a> UnitCode<'u, 'a> {
    pub fn new(units: &'u Units<'a>, unit: &'u Unit<'a>) -> Self {
        let scopes = Scopes::parse(units, unit);
        let live = scopes.list.iter().enumerate();
        let live = live.filter(|(_, scope)| scope.kind != ScopeKind::Block && !scope.discarded);
        let functions = ScopeIndex::new(&scopes, live.map(|(id, _)| id), |entry| {
            let end = entry.end.max(entry.begin.saturating_add(1));
            (!entry.discarded).then_some(entry.begin..end)
        });
        Self {
            units,
            unit,
            functions,
            all_ranges: OnceCell::new(),
            lines: LineTable::parse(unit.skeleton().unwrap_or(unit), &scopes),
            scopes,
        }
    }

    pub fn die(&self, id: ScopeId) -> Die<'u, 'a> {
        self.unit.die(self.scopes.list[id].offset)
    }

    pub fn declaration(&self, id: ScopeId) -> Declaration<'u, 'a> {
        self.die(id).declaration(self.units)
    }

    /// The address that tracers take for a function's or inlined copy's entry.
    pub fn entry(&self, id: ScopeId) -> Option<u64> {
        if self.scopes.list[id].discarded {
            return None;
        }
        let (die, ranges) = (self.die(id), self.scopes.entries(id));
        match ranges.first() {
            // Tracers take the first range's start even if it is empty.
            Some(first) if self.is_inlined(id) && !first.discarded && !has(die, DW_AT_entry_pc) => {
                Some(first.begin)
            }
            _ => die.entry_address(ranges),
        }
    }

    pub fn is_inlined(&self, id: ScopeId) -> bool {
        self.scopes.list[id].kind == ScopeKind::Inlined
    }

    pub fn covers(&self, id: ScopeId, pc: u64) -> bool {
        self.range_start(id, pc).is_some()
    }

    /// The functions that cover an address or have an empty range at it, outermost first.
    fn touching(&self, pc: u64) -> Vec<ScopeId> {
        self.functions.scopes_at(pc)
    }

    /// The functions and blocks that cover an address, outermost first.
    pub fn scopes_at(&self, pc: u64) -> BTreeSet<ScopeId> {
        BTreeSet::from_iter(self.all_ranges().scopes_at(pc))
    }

    /// The start of the first of a scope's ranges that covers an address.
    fn range_start(&self, scope: ScopeId, pc: u64) -> Option<u64> {
        let entries = self.all_ranges().entries_at(pc);
        let &(_, index) = entries.iter().find(|&&(id, _)| id == scope)?;
        Some(self.scopes.entries(scope)[index].begin)
    }

    fn all_ranges(&self) -> &ScopeIndex {
        let ids = 0..self.scopes.list.len();
        (self.all_ranges).get_or_init(|| ScopeIndex::new(&self.scopes, ids, RangeEntry::code))
    }

    fn covering(&self, pc: u64) -> Vec<ScopeId> {
        let (mut found, scopes) = (self.touching(pc), self.scopes_at(pc));
        found.retain(|id| scopes.contains(id));
        found
    }

    /// Whether the scope is an inlined copy that is called on the line of its own declaration.
    pub fn is_called_at_declaration(&self, id: ScopeId) -> bool {
        let (call, declared) = (
            self.die(id).call_position(),
            self.declaration(id).position(),
        );
        self.is_inlined(id) && (call.line, call.file) == (declared.line, declared.file)
    }

    fn position(&self, row: &Row) -> Position {
        Position {
            file: self.unit.path(row.file.into()),
            line: row.line.into(),
            column: row.column.into(),
        }
    }

    /// The subprograms and inlined copies of a function, abstract ones too.
    pub fn named(&self, name: &FunctionName<'_>, file: Option<&str>) -> Vec<ScopeId> {
        let mut by_origin = HashMap::new();
        let is_match = |die: Die<'u, 'a>| {
            let declared = || die.declaration(self.units).position().file;
            name.is_of(self.units, die)
                && file.is_none_or(|file| declared().is_some_and(|path| is_file(&path, file)))
        };
        let all = 0..self.scopes.list.len();
        all.filter(|&id| match self.scopes.list[id].kind {
            ScopeKind::Block => false,
            ScopeKind::Subprogram => is_match(self.die(id)),
            ScopeKind::Inlined => *(by_origin.entry(self.origin(id).map(Die::key)))
                .or_insert_with(|| is_match(self.die(id))),
        })
        .collect()
    }

    fn origin(&self, id: ScopeId) -> Option<Die<'u, 'a>> {
        let origin = self.die(id).entry()?.value(DW_AT_abstract_origin)?;
        self.die(id).follow(self.units, origin)
    }

    /// The site of `FUNCTION+OFFSET` in each of these copies that has an entry.
    pub fn at_offset(
        &self,
        name: &FunctionName<'_>,
        copies: &[ScopeId],
        offset: u64,
    ) -> Vec<ProbeSite> {
        // perf stops at a unit's first definition, and takes that or else its instances.
        let is_definition = |&&id: &&ScopeId| {
            let die = self.die(id);
            !self.is_inlined(id)
                && !has(die, DW_AT_declaration)
                && (has(die, DW_AT_inline) || !self.scopes.entries(id).is_empty())
        };
        let count = if name.is_pattern() { usize::MAX } else { 1 };
        let taken: BTreeMap<_, _> = (copies.iter().filter(is_definition).take(count))
            .map(|&id| (self.die(id).key(), self.scopes.entries(id).is_empty()))
            .collect();
        let site = |&id: &ScopeId| {
            let pc = self.entry(id)?.checked_add(offset)?;
            let function = self.scopes.calls(id).last()?;
            let origin = self.origin(id);
            let is_instance = origin.is_some_and(|origin| taken.get(&origin.key()) == Some(&true));
            let perf = if !is_instance && !taken.contains_key(&self.die(id).key()) {
                Err(
                    if origin.is_some_and(|origin| origin.unit.index != self.unit.index) {
                        "its abstract instance is in another unit"
                    } else {
                        "perf takes only the unit's first definition of the name"
                    },
                )
            } else if self.is_called_at_declaration(id) {
                Err("it is called on the line of its own declaration")
            } else if !self.covers(function, pc) {
                Err("its entry is past the end of the function around it")
            } else {
                Ok(id)
            };
            let site = match offset {
                0 => ProbeSite {
                    pc,
                    scope: id,
                    innermost: id,
                    position: self.entry_position(id, pc),
                    is_entry: true,
                    is_address: false,
                    is_by_symbol: false,
                    is_symbol_start: false,
                    perf: Ok(id),
                    perf_failure: None,
                },
                _ if self.covers(function, pc) => self.inside(id, pc),
                _ => return None,
            };
            let perf = perf.map_err(str::to_owned);
            Some(ProbeSite { perf, ..site })
        };
        copies.iter().filter_map(site).collect()
    }

    /// The position of a function's declaration, or of its entry's row where the DIE has no line, as
    /// with Go.
    fn entry_position(&self, id: ScopeId, entry: u64) -> Position {
        let declared = self.declaration(id).position();
        match self.row_at(entry) {
            Some(row) if declared.line == 0 => self.position(row),
            _ => declared,
        }
    }

    fn row_at(&self, pc: u64) -> Option<&Row> {
        self.lines.sequences_at(pc).first()?.row_at(pc, 0)
    }

    pub fn starts_row(&self, pc: u64) -> bool {
        self.row_at(pc).is_some_and(|row| row.address == pc)
    }

    /// The last address up to the site's that is known to start an instruction.
    pub fn instruction_before(&self, site: &ProbeSite) -> u64 {
        let row = self.row_at(site.pc).map(|row| row.address);
        row.max(self.range_start(site.innermost, site.pc))
            .unwrap_or(site.pc)
    }

    pub fn innermost_function(&self, pc: u64) -> Option<ScopeId> {
        self.covering(pc).pop()
    }

    /// The entry of the innermost function at an address, if that is an inlined copy.
    pub fn inlined_entry(&self, pc: u64) -> Option<u64> {
        self.entry(
            self.innermost_function(pc)
                .filter(|&id| self.is_inlined(id))?,
        )
    }

    fn inside(&self, scope: ScopeId, pc: u64) -> ProbeSite {
        let row = self.row_at(pc);
        ProbeSite {
            pc,
            scope,
            innermost: self.innermost_function(pc).unwrap_or(scope),
            position: row.map(|row| self.position(row)).unwrap_or_default(),
            is_entry: false,
            is_address: true,
            is_by_symbol: false,
            is_symbol_start: false,
            perf: Ok(scope),
            perf_failure: None,
        }
    }

    /// The site of an explicit address, in the out-of-line function that covers it.
    pub fn at_address(&self, pc: u64) -> Option<ProbeSite> {
        Some(self.inside(*self.covering(pc).first()?, pc))
    }

    /// Each address at which a source file starts a statement, a function or an inlined call, with its
    /// position.
    pub fn statements(&self, file: &str) -> Vec<(u64, Position)> {
        let numbers = file_numbers(self.unit, file);
        let rows = self.lines.sequences().flat_map(|rows| rows.0);
        let rows = rows
            .filter(|row| row.is_stmt() && !row.end_sequence && numbers.contains(&row.file.into()));
        let mut found: Vec<_> = rows.map(|row| (row.address, self.position(row))).collect();
        for (id, scope) in self.scopes.list.iter().enumerate() {
            if let Some(pc) = (scope.kind != ScopeKind::Block)
                .then(|| self.entry(id))
                .flatten()
            {
                let positions = [
                    self.die(id).call_position(),
                    self.declaration(id).position(),
                ];
                let is_here = |position: &Position| {
                    position
                        .file
                        .as_ref()
                        .is_some_and(|path| is_file(path, file))
                };
                found.extend(
                    positions
                        .into_iter()
                        .filter(is_here)
                        .map(|position| (pc, position)),
                );
            }
        }
        found
    }

    /// The site of one result of `statements`. None where no function covers the address.
    pub fn at_line(&self, pc: u64, position: Position) -> Option<ProbeSite> {
        // The function that is declared last before the line.
        let best = |candidates: &[ScopeId], last_line: u64| {
            let mut before = Vec::new();
            for &id in candidates {
                let declared = self.declaration(id).position();
                if declared.file == position.file && declared.line <= last_line {
                    before.push((declared.line, id));
                }
            }
            let latest = before.iter().map(|&(line, _)| line).max();
            Vec::from_iter(
                before
                    .into_iter()
                    .filter_map(|(line, id)| (Some(line) == latest).then_some(id)),
            )
        };
        let covering = self.covering(pc);
        let (&function, &innermost) = covering.first().zip(covering.last())?;
        let scope = best(&self.touching(pc), position.line)
            .pop()
            .unwrap_or(innermost);
        let perf = best(&covering, position.line.saturating_sub(1))
            .first()
            .copied();
        Some(ProbeSite {
            pc,
            scope,
            innermost: scope,
            is_entry: false,
            is_address: false,
            is_by_symbol: false,
            is_symbol_start: false,
            perf: Ok(perf.unwrap_or(function)),
            perf_failure: self.shared_line(pc, &position, function),
            position,
        })
    }

    /// Why perf refuses a line that shares its address with another: it accepts only the address's
    /// first line.
    fn shared_line(&self, pc: u64, asked: &Position, function: ScopeId) -> Option<String> {
        let first = if self.entry(function) == Some(pc) {
            self.declaration(function).position()
        } else {
            let sequences = self.lines.sequences_at(pc);
            let rows = sequences.first()?.rows_in(pc..pc.saturating_add(1));
            self.position(rows.iter().find(|row| row.is_stmt())?)
        };
        (first.file == asked.file && first.line != asked.line).then(|| {
            let (address, line) = (self.unit.layout().display(pc), first.line);
            format!("the line shares {address} with line {line}, so perf asks for that one instead")
        })
    }

    /// Where perf takes a function's prologue to end: at its second row.
    pub fn after_prologue(&self, id: ScopeId, entry: u64) -> Option<u64> {
        if !has(self.die(id), DW_AT_high_pc) {
            return None;
        }
        let code = self.scopes.code(id).next()?;
        match self
            .lines
            .sequences_at(entry)
            .first()?
            .rows_in(entry..code.end)
        {
            [first, second, ..] if first.address == entry && !first.prologue_end() => {
                Some(second.address)
            }
            _ => None,
        }
    }
}
