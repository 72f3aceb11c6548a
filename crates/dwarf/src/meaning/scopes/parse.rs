//! Reads a unit's scopes in one pass over its DIEs.

use std::ops::Range;

use foldhash::HashMap;
use gimli::SectionId;
use gimli::constants::*;
use opdwarf_codes::DW_AT_VLIW_op_masks;

use super::{Scope, ScopeId, ScopeKind, ScopeLink, Scopes, narrow};
use crate::damage::{Damage, DecodeError};
use crate::meaning::die::Entry;
use crate::meaning::masks::Masks;
use crate::meaning::ranges::{Extent, RangeEntry};
use crate::meaning::unit::Unit;
use crate::meaning::units::Units;
use crate::tables::abbreviations::Abbreviation;
use crate::tables::dies::SkipTable;

/// A unit may have this many range entries, and one more for each byte of it and of its lists' section.
const MIN_ENTRY_LIMIT: usize = 1 << 20;

/// The range lists that have been read, by their starts, each as its part of `Scopes::entries`.
type ListsRead = HashMap<usize, Result<Option<Range<usize>>, DecodeError>>;

/// How deep a walk is in the tree of DIEs.
#[derive(Default)]
struct Depth {
    current: isize,
    /// The least depth since the last scope. Every scope whose children lie deeper has ended.
    lowest: isize,
}

impl Depth {
    #[inline(always)]
    fn add(&mut self, change: isize) {
        self.current += change;
        self.lowest = self.lowest.min(self.current);
    }
}

impl<'a> Scopes<'a> {
    /// Reads all of a unit's scopes that come before any damage.
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        Self::parse_with(units, unit, true)
    }

    /// Like [`parse`](Self::parse), but leaves out each declaration and abstract instance that has no
    /// scope inside it. Most subprogram DIEs are of those kinds.
    pub fn parse_for_lookups(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let mut scopes = Self::parse_with(units, unit, false);
        scopes.list.shrink_to_fit();
        scopes.entries.shrink_to_fit();
        scopes
    }

    fn parse_with(units: &Units<'a>, unit: &Unit<'a>, keeps_all: bool) -> Self {
        let (mut scopes, mut lists) = (Self::default(), ListsRead::default());
        let is_scope = |abbreviation: &Abbreviation| ScopeKind::of(abbreviation.tag).is_some();
        let other_dies = SkipTable::new(&unit.abbreviations, is_scope);
        // The scopes whose children are being read, each with the depth of those children.
        let mut open: Vec<(ScopeId, isize)> = Vec::new();
        // The last scope and its children's depth, if it has no code. It is added once it has a scope inside.
        let mut deferred = None;
        let (mut walk, mut depth) = (unit.walk(), Depth::default());
        loop {
            walk.skip_entries(&other_dies, |change| depth.add(change));
            let Some(die) = walk.next() else {
                break;
            };
            let Some(entry) = Entry::from_raw(unit, die) else {
                depth.add(-1);
                continue;
            };
            let has_children = entry.abbreviation.has_children;
            let Some(kind) = ScopeKind::of(entry.tag()) else {
                depth.current += isize::from(has_children);
                continue;
            };
            while open.pop_if(|(_, inside)| *inside > depth.lowest).is_some() {}
            if let Some((outer, kind, inside)) = deferred.take()
                && inside <= depth.lowest
            {
                open.push((scopes.add(outer, kind, None, &mut lists), inside));
            }
            // Without children, the next entry is above this depth, and so ends the scope.
            let inside = depth.current + 1;
            depth.current += isize::from(has_children);
            depth.lowest = depth.current;
            let parent = open.last().map(|&(id, _)| id);
            if keeps_all || parent.is_some() || has_code(entry) {
                open.push((scopes.add(entry, kind, parent, &mut lists), inside));
            } else {
                deferred = Some((entry, kind, inside));
            }
        }
        scopes.damage.extend(unit.damage_of(&walk));
        scopes.mark_discarded(units, unit);
        scopes
    }

    /// Builds the scopes for a caller that has walked the DIEs itself. `outline` gives each scope in DIE
    /// order, with its parent.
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

    /// Marks the functions that the linker dropped, and every scope inside them.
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
        let (unit, entries) = (entry.unit, &mut self.entries);
        match extent {
            Extent::Pair(_) => extent.read(unit, entries),
            Extent::List(offset) => {
                let read = || Extent::List(offset).read(unit, entries);
                lists.entry(offset).or_insert_with(read).clone()
            }
        }
    }

    /// Whether the unit is past the limit on range entries, which is then recorded as damage. Lists that
    /// are tails of one another are each read whole, which would be quadratic without a limit.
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
    ) -> ScopeId {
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
        // Outside a VLIW unit a block cannot change a chain, and compilers give some too small a range.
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
        // A nested subprogram owns all its own slots (`spec/op-masks.md`, rule 3).
        let outer = if kind == ScopeKind::Subprogram {
            None
        } else {
            parent
        };
        let scope = Scope {
            offset: entry.offset,
            kind,
            parent: ScopeLink::new(parent),
            caller: ScopeLink::new(outer.and_then(|id| self.function(id))),
            slot_parent: ScopeLink::new(outer.and_then(|id| match &self.list[id] {
                outer if outer.takes_slots => Some(id),
                outer => outer.slot_parent(),
            })),
            takes_slots,
            discarded: false,
            masks,
            entries: narrow(entries.start)..narrow(entries.end),
        };
        self.list.push(scope);
        self.list.len() - 1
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
