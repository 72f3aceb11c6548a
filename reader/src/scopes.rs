//! A unit's subprograms, inlined copies and lexical blocks, read in one pass over its DIEs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gimli::{Abbreviation, DwTag, RangeListsOffset, UnitOffset};

use crate::error::Damage;
use crate::file::Slice;
use crate::masks::{DW_AT_VLIW_op_masks, Masks};
use crate::ranges::{Extent, RangeEntry};
use crate::unit::Unit;
use crate::units::Units;

/// A scope's place in DIE order, so an ancestor's is always lower.
pub type ScopeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Subprogram,
    Inlined,
    Block,
}

#[derive(Debug)]
pub struct Scope<'a> {
    pub offset: UnitOffset,
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// The nearest subprogram or inlined copy around this scope. A subprogram has none.
    pub caller: Option<ScopeId>,
    /// The ancestor whose slots this scope takes: its parent in the sense of rule 3.
    pub holder: Option<ScopeId>,
    /// It has ranges, and takes part in ownership. Otherwise it is looked through.
    pub takes_slots: bool,
    /// Its function is one that the linker dropped.
    pub discarded: bool,
    pub masks: Masks<'a>,
    /// DIEs that share a range list share these too.
    pub(crate) entries: Range<usize>,
}

impl ScopeKind {
    pub fn of(tag: DwTag) -> Option<Self> {
        match tag {
            gimli::DW_TAG_subprogram => Some(Self::Subprogram),
            gimli::DW_TAG_inlined_subroutine => Some(Self::Inlined),
            gimli::DW_TAG_lexical_block => Some(Self::Block),
            _ => None,
        }
    }
}

/// Buffers that last for one unit.
#[derive(Default)]
struct Scratch<'a> {
    attributes: Vec<gimli::Attribute<Slice<'a>>>,
    lists: HashMap<RangeListsOffset, gimli::Result<Range<usize>>>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    pub list: Vec<Scope<'a>>,
    pub(crate) entries: Vec<RangeEntry>,
    pub damage: Vec<Damage>,
}

impl<'a> Scopes<'a> {
    /// Keeps the scopes that come before any damage.
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let mut scopes = Self::default();
        let mut offset = unit.raw.root_offset();
        if let Err(error) = scopes.walk(unit, &mut offset) {
            scopes.note_damage(unit, offset, "the DIE", error);
        }
        scopes.mark_discarded(units, unit);
        scopes
    }

    /// For a caller that has walked the DIEs itself, and gives each scope with its parent.
    pub fn from_outline(
        units: &Units<'a>,
        unit: &Unit<'a>,
        outline: impl Iterator<Item = (UnitOffset, ScopeKind, Option<ScopeId>)>,
    ) -> Self {
        let (mut scopes, mut scratch) = (Self::default(), Scratch::default());
        for (offset, kind, parent) in outline {
            let mut read = || {
                let mut die = unit.raw.entries_raw(Some(offset))?;
                let specs = die
                    .read_abbreviation()?
                    .map_or(&[][..], Abbreviation::attributes);
                die.read_attributes(specs, &mut scratch.attributes)
            };
            if let Err(error) = read() {
                scratch.attributes.clear();
                scopes.note_damage(unit, offset, "the DIE", error);
            }
            scopes.add(unit, offset, kind, parent, &mut scratch);
        }
        scopes.mark_discarded(units, unit);
        scopes
    }

    fn note_damage(
        &mut self,
        unit: &Unit<'a>,
        offset: UnitOffset,
        what: &str,
        error: gimli::Error,
    ) {
        let offset = unit.die(offset).section_offset();
        self.damage
            .push(Damage::new(unit.home, offset, what, error));
    }

    pub fn entries(&self, id: ScopeId) -> &[RangeEntry] {
        &self.entries[self.list[id].entries.clone()]
    }

    /// A scope's ranges, without the empty and discarded ones.
    pub fn code(&self, id: ScopeId) -> impl Iterator<Item = Range<u64>> {
        self.entries(id).iter().filter_map(RangeEntry::code)
    }

    /// The subprogram or inlined copy that a scope is, or lies in.
    pub fn function(&self, id: ScopeId) -> Option<ScopeId> {
        match self.list[id].kind {
            ScopeKind::Block => self.list[id].caller,
            ScopeKind::Subprogram | ScopeKind::Inlined => Some(id),
        }
    }

    /// The scope's function, then each one that it is inlined into.
    pub fn calls(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(self.function(id), |&id| self.list[id].caller)
    }

    fn mark_discarded(&mut self, units: &Units<'a>, unit: &Unit<'a>) {
        for id in 0..self.list.len() {
            let scope = &self.list[id];
            let is_dropped = |entry: &RangeEntry| {
                let name = || unit.die(scope.offset).declaration(units).name();
                entry.discarded
                    || (entry.begin == 0
                        && unit
                            .layout()
                            .at_zero
                            .rules_out(entry.end, name().as_deref()))
            };
            self.list[id].discarded =
                match scope.parent.filter(|_| scope.kind != ScopeKind::Subprogram) {
                    Some(parent) => self.list[parent].discarded,
                    None => !scope.entries.is_empty() && self.entries(id).iter().all(is_dropped),
                };
        }
    }

    /// The ends of the functions that start at address 0: the real ones, and the dropped ones.
    pub(crate) fn ends_from_zero(&self) -> [HashSet<u64>; 2] {
        let mut ends = [HashSet::new(), HashSet::new()];
        for (id, scope) in self
            .list
            .iter()
            .enumerate()
            .filter(|(_, scope)| scope.kind == ScopeKind::Subprogram)
        {
            let from_zero = self.entries(id).iter().filter(|entry| entry.begin == 0);
            ends[usize::from(scope.discarded)].extend(from_zero.map(|entry| entry.end));
        }
        ends
    }

    fn walk(&mut self, unit: &Unit<'a>, offset: &mut UnitOffset) -> gimli::Result<()> {
        let mut dies = unit.raw.entries_raw(None)?;
        // The innermost scope of each DIE whose children are being read.
        let mut open: Vec<Option<ScopeId>> = Vec::new();
        let mut scratch = Scratch::default();
        while !dies.is_empty() {
            *offset = dies.next_offset();
            let Some(abbreviation) = dies.read_abbreviation()? else {
                open.pop();
                continue;
            };
            let mut scope = open.last().copied().flatten();
            if let Some(kind) = ScopeKind::of(abbreviation.tag()) {
                dies.read_attributes(abbreviation.attributes(), &mut scratch.attributes)?;
                self.add(unit, *offset, kind, scope, &mut scratch);
                scope = Some(self.list.len() - 1);
            } else {
                dies.skip_attributes(abbreviation.attributes())?;
            }
            if abbreviation.has_children() {
                open.push(scope);
            }
        }
        Ok(())
    }

    fn read_entries(
        &mut self,
        unit: &Unit<'a>,
        attributes: &[gimli::Attribute<Slice<'a>>],
        lists: &mut HashMap<RangeListsOffset, gimli::Result<Range<usize>>>,
    ) -> gimli::Result<Option<Range<usize>>> {
        let Some(extent) = Extent::of(unit, attributes)? else {
            return Ok(None);
        };
        let mut read = || {
            let start = self.entries.len();
            extent.read(unit, &mut self.entries)?;
            Ok(start..self.entries.len())
        };
        match extent {
            Extent::Pair(_) => read(),
            Extent::List(offset) => lists.entry(offset).or_insert_with(read).clone(),
        }
        .map(Some)
    }

    fn add(
        &mut self,
        unit: &Unit<'a>,
        offset: UnitOffset,
        kind: ScopeKind,
        parent: Option<ScopeId>,
        Scratch { attributes, lists }: &mut Scratch<'a>,
    ) {
        let entries = self
            .read_entries(unit, attributes, lists)
            .unwrap_or_else(|error| {
                self.note_damage(unit, offset, "the DIE's address ranges", error);
                Some(0..0)
            });
        // On an ordinary machine a block cannot change a chain, and it can be too small.
        let takes_slots = entries.is_some() && (kind != ScopeKind::Block || unit.is_vliw());
        let entries = entries.unwrap_or_default();
        let masks = attributes
            .iter()
            .find(|attribute| attribute.name() == DW_AT_VLIW_op_masks)
            .filter(|_| unit.has_op_masks() && kind != ScopeKind::Subprogram)
            // Each goes with a range entry, and those are not read without addresses.
            .filter(|_| unit.has_addresses())
            .map_or(Masks::Absent, |masks| {
                Masks::parse(masks.raw_value(), entries.len())
            });
        // A nested subprogram owns all its own slots (rule 3).
        let outer = parent.filter(|_| kind != ScopeKind::Subprogram);
        let scope = Scope {
            offset,
            kind,
            parent,
            caller: outer.and_then(|id| self.function(id)),
            holder: outer.and_then(|id| match &self.list[id] {
                outer if outer.takes_slots => Some(id),
                outer => outer.holder,
            }),
            takes_slots,
            discarded: false,
            masks,
            entries,
        };
        self.list.push(scope);
    }
}
