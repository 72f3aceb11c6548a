//! A unit's subprograms, inlined copies and lexical blocks.

mod parse;

use std::collections::HashSet;
use std::ops::Range;

use gimli::{DwTag, UnitOffset};

use super::masks::Masks;
use super::ranges::RangeEntry;
use crate::damage::Damage;

/// A scope's place in DIE order, so an ancestor's is always lower.
pub type ScopeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Subprogram,
    Inlined,
    Block,
}

/// A kernel has a million of these, so its indexes are kept narrow.
#[derive(Debug)]
pub struct Scope<'a> {
    pub offset: UnitOffset,
    pub kind: ScopeKind,
    parent: SupplementaryLink,
    caller: SupplementaryLink,
    holder: SupplementaryLink,
    /// It has ranges, and takes part in ownership. Otherwise it is looked through.
    pub takes_slots: bool,
    /// Its function is one that the linker dropped.
    pub discarded: bool,
    masks: Option<Box<Masks<'a>>>,
    entries: Range<u32>,
}

/// An optional `ScopeId`.
#[derive(Clone, Copy, Debug)]
struct SupplementaryLink(u32);

impl SupplementaryLink {
    fn new(id: Option<ScopeId>) -> Self {
        Self(id.map_or(0, |id| narrow(id + 1)))
    }

    fn get(self) -> Option<ScopeId> {
        (self.0 as usize).checked_sub(1)
    }
}

/// An index of a unit's scopes or range entries.
fn narrow(index: usize) -> u32 {
    u32::try_from(index).expect("memory runs out before one unit has 2^32 of these")
}

impl<'a> Scope<'a> {
    pub fn parent(&self) -> Option<ScopeId> {
        self.parent.get()
    }

    /// Its parent, unless it is a nested subprogram, whose code is no part of its parent's.
    pub fn enclosing(&self) -> Option<ScopeId> {
        if self.kind == ScopeKind::Subprogram {
            None
        } else {
            self.parent()
        }
    }

    /// The nearest subprogram or inlined copy around this scope. A subprogram has none.
    pub fn caller(&self) -> Option<ScopeId> {
        self.caller.get()
    }

    /// The ancestor whose slots this scope takes: its parent in the sense of rule 3.
    pub fn holder(&self) -> Option<ScopeId> {
        self.holder.get()
    }

    pub fn masks(&self) -> Masks<'a> {
        self.masks.as_deref().copied().unwrap_or(Masks::Absent)
    }

    /// Its places among all range entries. DIEs that share a range list share these too.
    pub fn entries(&self) -> Range<usize> {
        self.entries.start as usize..self.entries.end as usize
    }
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

#[derive(Default)]
pub struct Scopes<'a> {
    pub list: Vec<Scope<'a>>,
    /// The ranges of all scopes, which [`Scope::entries`] indexes.
    pub entries: Vec<RangeEntry>,
    pub damage: Vec<Damage>,
}

impl<'a> Scopes<'a> {
    /// The scopes whose code the linker kept.
    pub fn live(&self) -> impl Iterator<Item = (ScopeId, &Scope<'a>)> {
        self.list
            .iter()
            .enumerate()
            .filter(|(_, scope)| !scope.discarded)
    }

    pub fn entries(&self, id: ScopeId) -> &[RangeEntry] {
        &self.entries[self.list[id].entries()]
    }

    /// A scope's ranges, without the empty and discarded ones.
    pub fn code(&self, id: ScopeId) -> impl Iterator<Item = Range<u64>> {
        self.entries(id).iter().filter_map(RangeEntry::code)
    }

    /// The subprogram or inlined copy that a scope is, or lies in.
    pub fn function(&self, id: ScopeId) -> Option<ScopeId> {
        match self.list[id].kind {
            ScopeKind::Block => self.list[id].caller(),
            ScopeKind::Subprogram | ScopeKind::Inlined => Some(id),
        }
    }

    /// The scope's function, then each one that it is inlined into.
    pub fn calls(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(self.function(id), |&id| self.list[id].caller())
    }

    /// How many scopes the deepest nest has.
    pub fn depth(&self) -> usize {
        let mut depths = Vec::with_capacity(self.list.len());
        for scope in &self.list {
            depths.push(scope.parent().map_or(0, |parent| depths[parent]) + 1);
        }
        depths.into_iter().max().unwrap_or(0)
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
}
