//! A unit's subprograms, inlined copies and lexical blocks (§3.3, §3.5).

mod index;
mod parse;

use std::collections::HashSet;
use std::ops::Range;

use gimli::{DwTag, UnitOffset};

use super::masks::Masks;
use super::ranges::RangeEntry;
use crate::damage::Damage;

pub use index::ScopeIndex;

/// A scope's index in [`Scopes::list`]. That is in DIE order, so an ancestor's index is always lower.
pub type ScopeId = usize;

/// The kinds of DIE that can own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// `DW_TAG_subprogram`.
    Subprogram,
    /// `DW_TAG_inlined_subroutine`.
    Inlined,
    /// `DW_TAG_lexical_block`.
    Block,
}

/// A subprogram, inlined copy or lexical block.
// A kernel has a million of these, so the indexes in them have 32 bits.
#[derive(Debug)]
pub struct Scope<'a> {
    /// The offset of its DIE.
    pub offset: UnitOffset,
    /// What its tag says that it is.
    pub kind: ScopeKind,
    parent: ScopeLink,
    caller: ScopeLink,
    slot_parent: ScopeLink,
    /// Whether it has ranges and can own a bundle's slots (`spec/op-masks.md`, rule 3). If not, its
    /// children take their slots from its own [`slot_parent`](Self::slot_parent).
    pub takes_slots: bool,
    /// Whether it is a function that the linker dropped, or lies in one.
    pub discarded: bool,
    masks: Option<Box<Masks<'a>>>,
    entries: Range<u32>,
}

/// An `Option<ScopeId>` in 32 bits.
#[derive(Clone, Copy, Debug)]
struct ScopeLink(u32);

impl ScopeLink {
    fn new(id: Option<ScopeId>) -> Self {
        Self(id.map_or(0, |id| narrow(id + 1)))
    }

    fn get(self) -> Option<ScopeId> {
        (self.0 as usize).checked_sub(1)
    }
}

/// Shortens an index of a unit's scopes or range entries.
fn narrow(index: usize) -> u32 {
    u32::try_from(index).expect("memory runs out before one unit has 2^32 of these")
}

impl<'a> Scope<'a> {
    /// The nearest scope among its DIE's ancestors.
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

    /// The nearest enclosing scope that takes slots. This scope can own only slots of that one
    /// (`spec/op-masks.md`, rule 3).
    pub fn slot_parent(&self) -> Option<ScopeId> {
        self.slot_parent.get()
    }

    /// Its `DW_AT_VLIW_op_masks`, if op masks are in force.
    pub fn masks(&self) -> Masks<'a> {
        self.masks.as_deref().copied().unwrap_or(Masks::Absent)
    }

    /// Its part of [`Scopes::entries`]. DIEs that share a range list have the same part.
    pub fn entries(&self) -> Range<usize> {
        self.entries.start as usize..self.entries.end as usize
    }
}

impl ScopeKind {
    /// The kind of scope that has this tag, if any has.
    #[inline]
    pub fn of(tag: DwTag) -> Option<Self> {
        match tag {
            gimli::DW_TAG_subprogram => Some(Self::Subprogram),
            gimli::DW_TAG_inlined_subroutine => Some(Self::Inlined),
            gimli::DW_TAG_lexical_block => Some(Self::Block),
            _ => None,
        }
    }
}

/// The scopes of one unit, with their address ranges.
#[derive(Default)]
pub struct Scopes<'a> {
    /// The scopes, in DIE order.
    pub list: Vec<Scope<'a>>,
    /// The ranges of all scopes, which [`Scope::entries`] indexes.
    pub entries: Vec<RangeEntry>,
    /// The range lists that could not be read, and then any damage that ended the walk.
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

    /// A scope's ranges as they are encoded, with the empty and discarded ones.
    #[inline]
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
}

/// The subprograms that start at address 0. Where that address is code, a linker leaves the line
/// sequences of dropped functions there too, and only their sizes tell them from the real one.
#[derive(Default)]
pub(super) struct FunctionsAtZero {
    kept_ends: HashSet<u64>,
    dropped_ends: HashSet<u64>,
}

impl FunctionsAtZero {
    pub fn new(scopes: &Scopes<'_>) -> Self {
        let mut found = Self::default();
        for (id, scope) in scopes.list.iter().enumerate() {
            if scope.kind != ScopeKind::Subprogram {
                continue;
            }
            let from_zero = scopes.entries(id).iter().filter(|entry| entry.begin == 0);
            let ends = from_zero.map(|entry| entry.end);
            if scope.discarded {
                found.dropped_ends.extend(ends);
            } else {
                found.kept_ends.extend(ends);
            }
        }
        found
    }

    /// Whether the linker dropped any of them.
    pub fn has_dropped(&self) -> bool {
        !self.dropped_ends.is_empty()
    }

    /// Whether a line sequence with these addresses belongs to a dropped function.
    pub fn is_dropped(&self, Range { start, end }: Range<u64>) -> bool {
        start == 0
            && self.has_dropped()
            && !self.kept_ends.contains(&end)
            && (self.kept_ends.is_empty() || self.dropped_ends.contains(&end))
    }
}
