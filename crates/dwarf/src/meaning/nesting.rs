//! Which DIE is the parent of which (§2.3), from one pass over a unit. Offsets are in the section.

use crate::tables::dies::DieWalk;

/// A DIE that has children.
struct Parent {
    offset: usize,
    /// The offset past its children, or `usize::MAX` where damage hides their end.
    end: usize,
    /// The index of its own parent.
    parent: Option<u32>,
}

#[derive(Default)]
pub(super) struct Nesting {
    parents: Vec<Parent>,
    /// Some DIE has a `DW_AT_type`.
    pub has_types: bool,
}

impl Nesting {
    /// Keeps what comes before any damage, which `Scopes` reports.
    pub fn new(walk: DieWalk<'_, '_>) -> Self {
        let mut nesting = Self::default();
        let mut open: Option<u32> = None;
        for die in walk {
            let Some((_, abbreviation)) = die.abbreviation else {
                if let Some(index) = open {
                    let closed = &mut nesting.parents[index as usize];
                    (closed.end, open) = (die.values, closed.parent);
                }
                continue;
            };
            nesting.has_types = nesting.has_types || abbreviation.has(gimli::DW_AT_type);
            if abbreviation.has_children {
                let parent = open.replace(nesting.parents.len() as u32);
                nesting.parents.push(Parent {
                    offset: die.offset,
                    end: usize::MAX,
                    parent,
                });
            }
        }
        nesting.parents.shrink_to_fit();
        nesting
    }

    /// The offset past the children of the DIE at `offset`.
    pub fn end_of(&self, offset: usize) -> Option<usize> {
        let index = self
            .parents
            .binary_search_by_key(&offset, |parent| parent.offset);
        Some(self.parents[index.ok()?].end)
    }

    /// The offset of the parent of the DIE at `offset`.
    pub fn parent_of(&self, offset: usize) -> Option<usize> {
        let before = self
            .parents
            .partition_point(|parent| parent.offset < offset);
        let outer = |inner: &&Parent| Some(&self.parents[inner.parent? as usize]);
        let mut candidates = std::iter::successors(self.parents[..before].last(), outer);
        Some(candidates.find(|parent| offset < parent.end)?.offset)
    }
}
