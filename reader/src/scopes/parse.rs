//! Reads a unit's scopes in one pass over its DIEs.

use std::ops::Range;

use foldhash::HashMap;
use gimli::{Abbreviation, RangeListsOffset, Reader, SectionId, UnitOffset};

use super::{Link, Scope, ScopeId, ScopeKind, Scopes, narrow};
use crate::error::Damage;
use crate::file::Slice;
use crate::masks::{DW_AT_VLIW_op_masks, Masks};
use crate::ranges::{Extent, RangeEntry};
use crate::unit::Unit;
use crate::units::Units;

/// A unit may have so many range entries, and one more for each byte of it and of its lists' section.
const MIN_ENTRY_LIMIT: usize = 1 << 20;

/// Buffers that last for one unit.
#[derive(Default)]
struct Scratch<'a> {
    attributes: Vec<gimli::Attribute<Slice<'a>>>,
    lists: HashMap<RangeListsOffset, gimli::Result<Range<usize>>>,
}

impl<'a> Scopes<'a> {
    /// Keeps the scopes that come before any damage.
    pub fn parse(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        Self::parse_with(units, unit, true)
    }

    /// Without the declarations and abstract instances that hold no scope, which are most.
    pub(crate) fn parse_for_lookups(units: &Units<'a>, unit: &Unit<'a>) -> Self {
        let mut scopes = Self::parse_with(units, unit, false);
        scopes.list.shrink_to_fit();
        scopes.entries.shrink_to_fit();
        scopes
    }

    fn parse_with(units: &Units<'a>, unit: &Unit<'a>, keeps_all: bool) -> Self {
        let mut scopes = Self::default();
        let mut offset = unit.raw.root_offset();
        if let Err(error) = scopes.walk(unit, &mut offset, keeps_all) {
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
        scopes.list.reserve(outline.size_hint().0);
        for (offset, kind, parent) in outline {
            let mut read = || {
                let mut die = unit.raw.entries_raw(Some(offset))?;
                let placed = die.read_abbreviation()?.filter(|it| is_placed(it));
                let specs = placed.map_or(&[][..], Abbreviation::attributes);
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
            self.list[id].discarded = match scope
                .parent()
                .filter(|_| scope.kind != ScopeKind::Subprogram)
            {
                Some(parent) => self.list[parent].discarded,
                None => !scope.entries.is_empty() && self.entries(id).iter().all(is_dropped),
            };
        }
    }

    fn walk(
        &mut self,
        unit: &Unit<'a>,
        offset: &mut UnitOffset,
        keeps_all: bool,
    ) -> gimli::Result<()> {
        let mut input = unit.bytes.range_from(offset.0..);
        // The innermost scope of each DIE whose children are being read.
        let mut open: Vec<Option<ScopeId>> = Vec::new();
        let mut scratch = Scratch::default();
        let mut plain: Vec<Option<(u16, bool)>> = Vec::new();
        // The last scope, if it goes unless another lies in it.
        let mut idle = None;
        while !input.is_empty() {
            *offset = UnitOffset(unit.bytes.len() - input.len());
            let code = usize::try_from(input.read_uleb128()?).unwrap_or(usize::MAX);
            let mut scope = open.last().copied().flatten();
            if let Some(&Some((size, has_children))) = plain.get(code) {
                input.skip(size.into())?;
                if has_children {
                    open.push(scope);
                }
                continue;
            } else if code == 0 {
                open.pop();
                continue;
            }
            let mut die = unit.raw.entries_raw(Some(*offset))?;
            let Some(abbreviation) = die.read_abbreviation()? else {
                continue;
            };
            let specs = abbreviation.attributes();
            if let Some(kind) = ScopeKind::of(abbreviation.tag()) {
                let is_placed = is_placed(abbreviation);
                scratch.attributes.clear();
                match is_placed {
                    true => die.read_attributes(specs, &mut scratch.attributes)?,
                    false => die.skip_attributes(specs)?,
                }
                if idle.is_some() && idle != scope {
                    self.list.pop();
                }
                let id = self.list.len();
                idle = (!keeps_all && !is_placed && scope.is_none()).then_some(id);
                self.add(unit, *offset, kind, scope, &mut scratch);
                scope = Some(id);
            } else {
                die.skip_attributes(specs)?;
                // Most DIEs are no scopes, and have the same size as others of their code.
                if let Some(size) = fixed_size(unit, abbreviation).filter(|_| code < 1 << 14) {
                    plain.resize(plain.len().max(code + 1), None);
                    plain[code] = Some((size, abbreviation.has_children()));
                }
            }
            input = unit.bytes.range_from(die.next_offset().0..);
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

    /// Lists that are tails of one another are each read whole, which is quadratic without a limit.
    fn has_too_many_entries(&mut self, unit: &Unit<'a>, offset: UnitOffset) -> bool {
        let sections = [SectionId::DebugRanges, SectionId::DebugRngLists];
        let bytes = unit.bytes.len()
            + sections
                .map(|id| unit.section(id).len())
                .iter()
                .sum::<usize>();
        let is_past = self.entries.len() > MIN_ENTRY_LIMIT + bytes;
        if is_past && self.damage.last().is_none_or(|it| it.cause.is_some()) {
            self.damage.push(Damage {
                section: unit.home,
                offset: unit.die(offset).section_offset(),
                message: "the unit's range lists overlap past the limit, so this DIE's and later ones are not read".to_owned(),
                cause: None,
            });
        }
        is_past
    }

    fn add(
        &mut self,
        unit: &Unit<'a>,
        offset: UnitOffset,
        kind: ScopeKind,
        parent: Option<ScopeId>,
        Scratch { attributes, lists }: &mut Scratch<'a>,
    ) {
        if self.entries.len() > MIN_ENTRY_LIMIT && self.has_too_many_entries(unit, offset) {
            attributes.clear();
        }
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
            .map(|masks| Box::new(Masks::parse(masks.raw_value(), entries.len())));
        // A nested subprogram owns all its own slots (rule 3).
        let outer = parent.filter(|_| kind != ScopeKind::Subprogram);
        let scope = Scope {
            offset,
            kind,
            parent: Link::new(parent),
            caller: Link::new(outer.and_then(|id| self.function(id))),
            holder: Link::new(outer.and_then(|id| match &self.list[id] {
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

/// Whether it has an attribute that gives a scope addresses or slots.
fn is_placed(abbreviation: &Abbreviation) -> bool {
    let places = [
        gimli::DW_AT_low_pc,
        gimli::DW_AT_ranges,
        gimli::DW_AT_entry_pc,
        DW_AT_VLIW_op_masks,
    ];
    (abbreviation.attributes().iter()).any(|spec| places.contains(&spec.name()))
}

fn fixed_size(unit: &Unit<'_>, abbreviation: &Abbreviation) -> Option<u16> {
    let mut sizes = (abbreviation.attributes().iter()).map(|spec| spec.size(&unit.raw));
    sizes.try_fold(0u16, |sum, size| sum.checked_add(size?.try_into().ok()?))
}
