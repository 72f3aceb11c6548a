//! What the rules know about one unit, gathered in one pass over its DIEs and one over its rows.

use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use gimli::{DwAt, UnitOffset};
use opdwarf_dwarf::meaning::{
    DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks, DW_AT_VLIW_version, Declaration, Die, LineTable,
    Position, RangeEntry, Scope, ScopeId, ScopeKind, Scopes, Unit, Units,
};
use opdwarf_dwarf::tables::abbreviations::Abbreviation;
use opdwarf_vocabulary::Classes;

use crate::file_context::{FileContext, UnitSummary};
use crate::finding::Source;
use crate::gaps;
use crate::line_opcodes::{OpcodeFaults, OpcodeScanner};
use crate::names::Names;
use crate::options::Options;
use crate::ownership::Ownership;
use crate::proposals::uses::Uses;
use crate::tree::columns::{Columns, Values};
use crate::tree::{Node, Tree};
use crate::view_ownership::{self, ViewClaim};

/// The attributes to underline in a finding about a scope's addresses.
pub const RANGES: &[DwAt] = &[gimli::DW_AT_ranges, gimli::DW_AT_low_pc];
/// The attributes to underline in a finding about a scope's slots.
pub const MASKS_OR_RANGES: &[DwAt] = &[
    DW_AT_VLIW_op_masks,
    gimli::DW_AT_ranges,
    gimli::DW_AT_low_pc,
];

/// A result about one unit that several rules need. `Context::analysis` computes it once and caches it.
pub trait UnitAnalysis: Any {
    fn new(context: &Context<'_, '_>) -> Self;
}

/// The unit under check, with everything that the rules share about it.
pub struct Context<'u, 'a> {
    pub file: &'u FileContext<'u, 'a>,
    pub tree: Tree<'u, 'a>,
    pub units: &'u Units<'a>,
    pub unit: &'u Unit<'a>,
    pub options: &'u Options,
    pub scopes: Scopes<'a>,
    pub lines: LineTable,
    /// The faults in the opcodes of the line program behind `lines`. The line rules take this value.
    pub line_opcodes: Cell<Option<OpcodeFaults>>,
    /// The addresses of the code section in which the last range was found.
    pub last_code_section: Cell<(u64, u64)>,
    columns: Columns,
    /// The DIEs below the root that have a `DW_AT_VLIW_*` attribute, each with the scope that it is or
    /// lies in. Empty unless the unit is for a VLIW machine.
    pub with_vliw_attributes: Vec<(UnitOffset, Option<ScopeId>)>,
    pub names: Names<'u, 'a>,
    /// Where the unit uses what proposals declare. None unless proposals are given.
    pub uses: Option<Uses<'u>>,
    analyses: RefCell<HashMap<TypeId, Rc<dyn Any>>>,
    ownership: OnceCell<Ownership>,
    view_claims: OnceCell<BTreeMap<ScopeId, ViewClaim<'a>>>,
    /// The start, end and scope of each range of each subprogram, sorted.
    subprograms: OnceCell<Vec<(u64, u64, ScopeId)>>,
}

impl<'u, 'a> Context<'u, 'a> {
    pub fn new(file: &'u FileContext<'u, 'a>, unit: &'u Unit<'a>) -> Self {
        let units = file.units;
        let tree = Tree::parse(unit);
        let mut scopes = Scopes::from_outline(units, unit, tree.outline());
        scopes.damage.extend(tree.damage.clone());
        let vliw_attributes = [DW_AT_VLIW_op_masks, DW_AT_VLIW_version, DW_AT_VLIW_entry_op];
        let is_vliw = unit.is_vliw();
        let has_vliw_attribute = |abbreviation: &Abbreviation| {
            is_vliw && vliw_attributes.iter().any(|&name| abbreviation.has(name))
        };
        let below_root = tree
            .with_abbreviation(has_vliw_attribute)
            .filter(|die| die.parent().is_some());
        let mut with_vliw_attributes: Vec<_> =
            below_root.map(|die| (die.offset, die.scope())).collect();
        with_vliw_attributes.sort_unstable();
        let header = unit
            .owns_line_table()
            .then(|| unit.line_header().ok()?)
            .flatten();
        let mut scanner = header.map(|header| OpcodeScanner::new(header, file.vocabulary));
        let lines = match &mut scanner {
            Some(scanner) => LineTable::parse_watched(unit, &scopes, |executed, machine| {
                scanner.watch(executed, machine)
            }),
            None => LineTable::parse(unit, &scopes),
        };
        let line_opcodes = if lines.damage.is_none() {
            scanner.map(OpcodeScanner::finish)
        } else {
            None
        };
        Self {
            file,
            units,
            unit,
            options: file.options,
            lines,
            line_opcodes: Cell::new(line_opcodes),
            last_code_section: Cell::default(),
            columns: Columns::new(&tree),
            names: Names::new(unit, file.vocabulary),
            uses: None,
            tree,
            scopes,
            with_vliw_attributes,
            analyses: RefCell::default(),
            ownership: OnceCell::new(),
            view_claims: OnceCell::new(),
            subprograms: OnceCell::new(),
        }
    }

    /// The values of the unit's DIEs, by attribute.
    #[inline]
    pub fn values(&self) -> Values<'_, 'a> {
        Values {
            tree: &self.tree,
            columns: &self.columns,
        }
    }

    /// The analysis `T` of this unit, computed on first use.
    pub fn analysis<T: UnitAnalysis>(&self) -> Rc<T> {
        let known = self.analyses.borrow().get(&TypeId::of::<T>()).cloned();
        known
            .and_then(|known| known.downcast().ok())
            .unwrap_or_else(|| {
                let made = Rc::new(T::new(self));
                self.analyses
                    .borrow_mut()
                    .insert(TypeId::of::<T>(), made.clone());
                made
            })
    }

    /// Records that part of the unit is past one of the linter's limits, and so is not checked.
    pub fn past_limit(&self, what: &str) {
        let why = format!("{what}, which is past dwlint's limit");
        self.file
            .gaps
            .add(gaps::of_unit(self.units, self.unit, &why));
    }

    /// Whether a DIE describes code that the linker dropped, or lies in one that does.
    #[inline]
    pub fn is_discarded(&self, die: Node<'_, 'a>) -> bool {
        die.scope().is_some_and(|id| self.scopes.list[id].discarded)
    }

    /// The classes that an attribute may have (§7.5.5). None if the attribute is unknown, or its code
    /// is another vendor's in this unit.
    pub fn classes(&self, name: DwAt) -> Option<Classes> {
        let classes = self.file.vocabulary.classes(name.0)?;
        self.names.is_in_force(name).then_some(classes)
    }

    /// The scopes that the linker kept.
    pub fn live_scopes(&self) -> impl Iterator<Item = (ScopeId, &Scope<'a>)> {
        self.scopes.live()
    }

    pub fn die(&self, id: ScopeId) -> Die<'u, 'a> {
        self.unit.die(self.scopes.list[id].offset)
    }

    pub fn declaration(&self, id: ScopeId) -> Declaration<'u, 'a> {
        self.die(id).declaration(self.units)
    }

    /// The call position of an inlined instance, or the declaration position of any other scope.
    pub fn position(&self, id: ScopeId) -> Position {
        match self.scopes.list[id].kind {
            ScopeKind::Inlined => self.die(id).call_position(),
            ScopeKind::Subprogram | ScopeKind::Block => self.declaration(id).position(),
        }
    }

    /// A scope's `position` in the form that a finding holds.
    pub fn source(&self, id: ScopeId) -> Option<Source> {
        match self.scopes.list[id].kind {
            ScopeKind::Inlined => Source::new(self.unit, self.die(id).call_position()),
            ScopeKind::Subprogram | ScopeKind::Block => Source::declared(&self.declaration(id)),
        }
    }

    /// The name of the function that a scope is or lies in, for messages.
    pub fn name(&self, id: ScopeId) -> String {
        let name = self
            .scopes
            .function(id)
            .and_then(|id| self.declaration(id).name());
        name.unwrap_or_else(|| "??".to_owned())
    }

    /// Describes a scope for a message, such as "a lexical block of `f`".
    pub fn describe(&self, id: ScopeId) -> String {
        let name = self.name(id);
        match self.scopes.list[id].kind {
            ScopeKind::Subprogram => format!("`{name}`"),
            ScopeKind::Inlined => format!("the inlined copy of `{name}`"),
            ScopeKind::Block => format!("a lexical block of `{name}`"),
        }
    }

    pub fn address(&self, address: u64) -> String {
        self.unit.layout().display(address)
    }

    /// The slots that each scope owns. It is empty unless the unit is for a VLIW machine.
    pub fn ownership(&self) -> &Ownership {
        self.ownership
            .get_or_init(|| Ownership::new(self.unit, &self.scopes))
    }

    /// The views that each scope claims. It is empty unless the unit has view masks.
    pub fn view_claims(&self) -> &BTreeMap<ScopeId, ViewClaim<'a>> {
        self.view_claims
            .get_or_init(|| view_ownership::claims(self.unit, &self.scopes, &self.lines))
    }

    /// What the checks of the whole file need to know of this unit.
    pub fn summary(&self) -> UnitSummary {
        let unit = self.unit;
        let root = unit.root().entry();
        let text = |name: gimli::DwAt| Some(String::from_utf8_lossy(root?.string(name)?).into());
        let code = |entries: Vec<RangeEntry>| entries.iter().filter_map(RangeEntry::code).collect();
        UnitSummary {
            name: text(gimli::DW_AT_name),
            producer: text(gimli::DW_AT_producer),
            is_sound: self.tree.is_whole(),
            version: unit.version(),
            abbreviation_table: unit.header.debug_abbrev_offset,
            has_plain_abbreviations: unit.abbreviations.is_plain,
            codes: self
                .tree
                .firsts()
                .map(|die| die.abbreviation.code)
                .collect(),
            stmt_list: unit.stmt_list,
            has_rows: self.lines.sequences().next().is_some(),
            code: unit.root().range_entries().map(code),
        }
    }

    /// The subprogram whose ranges hold an address.
    pub fn subprogram_at(&self, address: u64) -> Option<ScopeId> {
        let ranges = self.subprograms.get_or_init(|| {
            let mut ranges = Vec::new();
            for (id, _) in self
                .live_scopes()
                .filter(|(_, scope)| scope.kind == ScopeKind::Subprogram)
            {
                let code = self.scopes.code(id);
                ranges.extend(code.map(|range| (range.start, range.end, id)));
            }
            ranges.sort_unstable();
            ranges
        });
        let &(_, end, id) = ranges[..ranges.partition_point(|range| range.0 <= address)].last()?;
        (address < end).then_some(id)
    }
}
