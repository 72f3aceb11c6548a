//! What the rules know about one unit, gathered in one pass over its DIEs and one over its rows.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use gimli::{DwAt, UnitOffset};
use opdwarf_reader::internal::{
    DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks, DW_AT_VLIW_version, Declaration, Die, LineTable,
    Position, Scope, ScopeId, ScopeKind, Scopes, Unit, Units,
};

use crate::Options;
use crate::names::Names;
use crate::ownership::Ownership;
use crate::parameters::Parameters;
use crate::proposals::Proposals;
use crate::proposals::uses::Uses;
use crate::view_ownership::{self, Claim};

/// The attributes that give a scope its addresses, for underlining.
pub const RANGES: &[DwAt] = &[gimli::DW_AT_ranges, gimli::DW_AT_low_pc];
/// Those that give it its slots.
pub const MASKS_OR_RANGES: &[DwAt] = &[
    DW_AT_VLIW_op_masks,
    gimli::DW_AT_ranges,
    gimli::DW_AT_low_pc,
];

pub struct Context<'u, 'a> {
    pub units: &'u Units<'a>,
    pub unit: &'u Unit<'a>,
    pub options: &'u Options,
    pub scopes: Scopes<'a>,
    pub lines: LineTable,
    pub parameters: Parameters,
    /// The DIEs below the root that have an attribute of the extension, each with the scope that
    /// it is or lies in. Only in VLIW units.
    pub with_vliw_attributes: Vec<(UnitOffset, Option<ScopeId>)>,
    pub names: Names<'u, 'a>,
    /// None unless proposals are given.
    pub uses: Option<Uses<'u>>,
    ownership: OnceCell<Ownership>,
    view_claims: OnceCell<BTreeMap<ScopeId, Claim<'a>>>,
    self_inlined: OnceCell<BTreeMap<ScopeId, ScopeId>>,
    /// Each subprogram's ranges as start, end and id. Sorted.
    subprograms: OnceCell<Vec<(u64, u64, ScopeId)>>,
}

impl<'u, 'a> Context<'u, 'a> {
    pub fn new(
        units: &'u Units<'a>,
        unit: &'u Unit<'a>,
        options: &'u Options,
        proposals: Option<&Proposals<'u, 'a>>,
    ) -> Self {
        let is_vliw = unit.is_vliw();
        let mut parameters = Vec::new();
        let mut with_vliw_attributes = Vec::new();
        let scopes = Scopes::parse(units, unit, |abbreviation, offset, parent| {
            if abbreviation.tag() == gimli::DW_TAG_formal_parameter {
                parameters.push((offset, parent));
            }
            let ours = [DW_AT_VLIW_op_masks, DW_AT_VLIW_version, DW_AT_VLIW_entry_op];
            if is_vliw
                && abbreviation
                    .attributes()
                    .iter()
                    .any(|spec| ours.contains(&spec.name()))
            {
                with_vliw_attributes.push((offset, parent.scope));
            }
        });
        for (offset, scope) in &mut with_vliw_attributes {
            *scope = scopes
                .list
                .binary_search_by_key(offset, |scope| scope.offset)
                .ok()
                .or(*scope);
        }
        Self {
            units,
            unit,
            options,
            parameters: Parameters::new(&scopes, parameters),
            lines: LineTable::parse(unit, &scopes),
            names: Names::new(unit, proposals.map(|proposals| proposals.vocabulary)),
            uses: proposals.map(|proposals| Uses::new(proposals, unit, &scopes)),
            scopes,
            with_vliw_attributes,
            ownership: OnceCell::new(),
            view_claims: OnceCell::new(),
            self_inlined: OnceCell::new(),
            subprograms: OnceCell::new(),
        }
    }

    /// The scopes that the linker kept.
    pub fn live_scopes(&self) -> impl Iterator<Item = (ScopeId, &Scope<'a>)> {
        self.scopes
            .list
            .iter()
            .enumerate()
            .filter(|(_, scope)| !scope.discarded)
    }

    pub fn die(&self, id: ScopeId) -> Die<'u, 'a> {
        self.unit.die(self.scopes.list[id].offset)
    }

    pub fn declaration(&self, id: ScopeId) -> Declaration<'u, 'a> {
        self.die(id).declaration(self.units)
    }

    /// Where a copy is called, or a function declared.
    pub fn position(&self, id: ScopeId) -> Position {
        match self.scopes.list[id].kind {
            ScopeKind::Inlined => self.die(id).call_position(),
            ScopeKind::Subprogram | ScopeKind::Block => self.declaration(id).position(),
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

    /// A scope as the subject of a sentence.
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

    /// Who owns which slots. It is empty unless the unit is for a VLIW machine.
    pub fn ownership(&self) -> &Ownership {
        self.ownership.get_or_init(|| Ownership::new(self))
    }

    /// Who claims which views. It is empty unless the unit has view masks.
    pub fn view_claims(&self) -> &BTreeMap<ScopeId, Claim<'a>> {
        self.view_claims
            .get_or_init(|| view_ownership::claims(self))
    }

    /// Each copy that is inlined into itself, with the scope around it.
    pub fn self_inlined(&self) -> &BTreeMap<ScopeId, ScopeId> {
        self.self_inlined
            .get_or_init(|| crate::self_inlined::find(self))
    }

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
