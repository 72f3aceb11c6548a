//! Reads a unit's scopes in one pass over its DIEs.

use std::ops::Range;

use foldhash::HashMap;
use gimli::SectionId;
use gimli::constants::*;
use opdwarf_codes::DW_AT_VLIW_op_masks;

use super::{Scope, ScopeId, ScopeKind, Scopes, SupplementaryLink, narrow};
use crate::damage::{Damage, DecodeError};
use crate::meaning::die::Entry;
use crate::meaning::masks::Masks;
use crate::meaning::ranges::{Extent, RangeEntry};
use crate::meaning::unit::Unit;
use crate::meaning::units::Units;

/// A unit may have so many range entries, and one more for each byte of it and of its lists' section.
const MIN_ENTRY_LIMIT: usize = 1 << 20;

/// The range lists that have been read, by their starts, each as its part of `Scopes::entries`.
type ListsRead = HashMap<usize, Result<Range<usize>, DecodeError>>;

impl<'a> Scopes<'a> {
    /// Keeps the scopes that come before any damage.
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        Self::parse_with(units, unit, true)
    }

    /// Leaves out the declarations and abstract instances that hold no scope, which are most.
    pub fn parse_for_lookups(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let mut scopes = Self::parse_with(units, unit, false);
        scopes.list.shrink_to_fit();
        scopes.entries.shrink_to_fit();
        scopes
    }

    fn parse_with(units: &Units<'a>, unit: &Unit<'a>, keeps_all: bool) -> Self {
        let (mut scopes, mut lists) = (Self::default(), ListsRead::default());
        // The innermost scope of each DIE whose children are being read.
        let mut open: Vec<Option<ScopeId>> = Vec::new();
        // The last scope, if it has no code and is to be dropped unless another lies in it.
        let mut without_code = None;
        let mut entries = unit.entries();
        for entry in &mut entries {
            let Some(entry) = entry else {
                open.pop();
                continue;
            };
            let mut scope = open.last().copied().flatten();
            if let Some(kind) = ScopeKind::of(entry.tag()) {
                if without_code.is_some() && without_code != scope {
                    scopes.list.pop();
                }
                let id = scopes.list.len();
                without_code = (!keeps_all && scope.is_none() && !has_code(entry)).then_some(id);
                scopes.add(entry, kind, scope, &mut lists);
                scope = Some(id);
            }
            if entry.abbreviation.has_children {
                open.push(scope);
            }
        }
        scopes.damage.extend(entries.damage());
        scopes.mark_discarded(units, unit);
        scopes
    }

    /// For a caller that has walked the DIEs itself, and gives each scope with its parent.
    pub fn from_outline<'u>(
        units: &Units<'a>,
        unit: &'u Unit<'a>,
        outline: impl Iterator<Item = (Entry<'u, 'a>, ScopeKind, Option<ScopeId>)>,
    ) -> Self {
        let (mut scopes, mut lists) = (Self::default(), ListsRead::default());
        scopes.list.reserve(outline.size_hint().0);
        for (entry, kind, parent) in outline {
            scopes.add(entry, kind, parent, &mut lists);
        }
        scopes.mark_discarded(units, unit);
        scopes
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
            self.list[id].discarded = match scope.enclosing() {
                Some(parent) => self.list[parent].discarded,
                None => !scope.entries.is_empty() && self.entries(id).iter().all(is_dropped),
            };
        }
    }

    /// Appends a DIE's ranges to `entries`, unless an earlier DIE has the same list, and gives their place.
    fn read_entries(
        &mut self,
        entry: Entry<'_, 'a>,
        lists: &mut ListsRead,
    ) -> Result<Option<Range<usize>>, DecodeError> {
        let Some(extent) = Extent::of(entry)? else {
            return Ok(None);
        };
        let mut read = || {
            let start = self.entries.len();
            extent.read(entry.unit, &mut self.entries)?;
            Ok(start..self.entries.len())
        };
        let place = match extent {
            Extent::Pair(_) => read(),
            Extent::List(offset) => lists.entry(offset).or_insert_with(read).clone(),
        };
        place.map(Some)
    }

    /// Lists that are tails of one another are each read whole, which is quadratic without a limit.
    fn has_too_many_entries(&mut self, entry: Entry<'_, 'a>) -> bool {
        let unit = entry.unit;
        let sections = [SectionId::DebugRanges, SectionId::DebugRngLists];
        let bytes = unit.bytes.len()
            + sections
                .map(|id| unit.section(id).len())
                .iter()
                .sum::<usize>();
        let is_past = self.entries.len() > MIN_ENTRY_LIMIT + bytes;
        if is_past
            && self
                .damage
                .last()
                .is_none_or(|damage| damage.cause.is_some())
        {
            self.damage.push(Damage {
                section: unit.home,
                offset: entry.die().section_offset(),
                message: "the unit's range lists overlap past the limit, so this DIE's and later ones are not read".to_owned(),
                cause: None,
            });
        }
        is_past
    }

    fn add(
        &mut self,
        entry: Entry<'_, 'a>,
        kind: ScopeKind,
        parent: Option<ScopeId>,
        lists: &mut ListsRead,
    ) {
        let unit = entry.unit;
        let is_past_limit =
            self.entries.len() > MIN_ENTRY_LIMIT && self.has_too_many_entries(entry);
        let entries = if is_past_limit {
            Ok(None)
        } else {
            self.read_entries(entry, lists)
        };
        let entries = entries.unwrap_or_else(|cause| {
            let offset = entry.die().section_offset();
            self.damage.push(Damage::new(
                unit.home,
                offset,
                "the DIE's address ranges",
                cause,
            ));
            Some(0..0)
        });
        // On an ordinary machine a block cannot change a chain, and it can be too small.
        let takes_slots = entries.is_some() && (kind != ScopeKind::Block || unit.is_vliw());
        let entries = entries.unwrap_or_default();
        // Each mask goes with a range entry, so masks are read only where the ranges are.
        let may_have_masks = unit.has_op_masks()
            && kind != ScopeKind::Subprogram
            && unit.has_addresses()
            && !is_past_limit;
        let masks = may_have_masks
            .then(|| entry.value(DW_AT_VLIW_op_masks))
            .flatten();
        let masks = masks.map(|masks| Box::new(Masks::parse(masks, entries.len())));
        // A nested subprogram owns all its own slots (rule 3).
        let outer = if kind == ScopeKind::Subprogram {
            None
        } else {
            parent
        };
        let scope = Scope {
            offset: entry.offset,
            kind,
            parent: SupplementaryLink::new(parent),
            caller: SupplementaryLink::new(outer.and_then(|id| self.function(id))),
            holder: SupplementaryLink::new(outer.and_then(|id| match &self.list[id] {
                outer if outer.takes_slots => Some(id),
                outer => outer.holder(),
            })),
            takes_slots,
            discarded: false,
            masks,
            entries: narrow(entries.start)..narrow(entries.end),
        };
        self.list.push(scope);
    }
}

/// Whether the DIE has an attribute that gives a scope addresses or slots.
fn has_code(entry: Entry<'_, '_>) -> bool {
    [
        DW_AT_low_pc,
        DW_AT_ranges,
        DW_AT_entry_pc,
        DW_AT_VLIW_op_masks,
    ]
    .into_iter()
    .any(|name| entry.has(name))
}
