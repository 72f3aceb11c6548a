//! A unit's DIEs as a flat tree, built in one walk and grouped by abbreviation.
//!
//! A kernel's units have thousands of DIEs for each abbreviation, so a rule decides once for an
//! abbreviation whether to look at its DIEs at all. The iterators here and in `columns` go
//! abbreviation by abbreviation, not in the order of the file.

pub mod columns;
mod parse;

use std::ops::Range;

use gimli::{DwTag, UnitOffset};
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{Entry, ScopeId, ScopeKind, Unit};
use opdwarf_dwarf::tables::abbreviations::Abbreviation;

/// The `u32` index that means "none". It keeps `StoredDie` smaller than `Option` would.
const NONE: u32 = u32::MAX;

/// How much of a unit is searched for the DIE at an offset. It holds about three DIEs.
const BLOCK_BYTES: usize = 32;

/// What the tree keeps of one DIE. Offsets count from the unit's header.
struct StoredDie {
    offset: u32,
    /// The offset past its abbreviation code.
    values: u32,
    /// The offset past its values.
    values_end: u32,
    /// The offset past its children and their null entry.
    after: u32,
    /// Its index in `Tree::abbreviations`.
    abbreviation: u32,
    parent: u32,
    /// The index past its descendants.
    next: u32,
    /// The scope that it is, or the innermost that it lies in.
    scope: u32,
}

/// Where one DIE's values lie, so that a pass over an abbreviation's DIEs needs nothing else.
#[derive(Clone, Copy, Default)]
struct DieExtent {
    id: u32,
    offset: u32,
    /// The offsets of the start of its values and of their end.
    bounds: [u32; 2],
}

/// An abbreviation that the unit uses.
struct UsedAbbreviation<'u> {
    abbreviation: &'u Abbreviation,
    scope_kind: Option<ScopeKind>,
    /// Its DIEs, as a part of `Tree::by_abbreviation`.
    dies: Range<usize>,
}

/// The DIEs of one unit, up to any damage.
pub struct Tree<'u, 'a> {
    unit: &'u Unit<'a>,
    /// The DIEs in the order of the file. A DIE's index here is its id.
    dies: Vec<StoredDie>,
    /// The abbreviations in the order of their first use.
    abbreviations: Vec<UsedAbbreviation<'u>>,
    by_abbreviation: Vec<DieExtent>,
    /// For each `BLOCK_BYTES` of the unit, the id of the first DIE that starts in them, or `NONE`.
    by_offset: Vec<u32>,
    /// For each `ScopeId`, its DIE's id, its kind and the scope around it.
    scopes: Vec<(u32, ScopeKind, u32)>,
    unclosed: Option<u32>,
    pub damage: Option<Damage>,
}

/// A DIE of the unit under check. It has all that an `Entry` has, and knows its place in the tree.
#[derive(Clone, Copy)]
pub struct Node<'t, 'a> {
    tree: &'t Tree<'t, 'a>,
    /// The DIE's index in the order of the file.
    pub id: u32,
    pub entry: Entry<'t, 'a>,
}

impl<'t, 'a> std::ops::Deref for Node<'t, 'a> {
    type Target = Entry<'t, 'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.entry
    }
}

#[inline]
fn index(id: u32) -> Option<usize> {
    (id != NONE).then_some(id as usize)
}

impl<'u, 'a> Tree<'u, 'a> {
    #[inline]
    pub fn node(&self, id: u32) -> Node<'_, 'a> {
        let die = &self.dies[id as usize];
        Node {
            tree: self,
            id,
            entry: Entry {
                unit: self.unit,
                offset: UnitOffset(die.offset as usize),
                abbreviation: self.abbreviations[die.abbreviation as usize].abbreviation,
                values_offset: self.unit.header.start + die.values as usize,
            },
        }
    }

    /// The same as `node`, for a pass over an abbreviation's DIEs. Those lie far apart in `dies`, where
    /// each would miss the cache.
    #[inline]
    fn node_of<'t>(&'t self, die: &DieExtent, abbreviation: &'t Abbreviation) -> Node<'t, 'a> {
        Node {
            tree: self,
            id: die.id,
            entry: Entry {
                unit: self.unit,
                offset: UnitOffset(die.offset as usize),
                abbreviation,
                values_offset: self.unit.header.start + die.bounds[0] as usize,
            },
        }
    }

    /// The number of DIEs.
    pub fn len(&self) -> usize {
        self.dies.len()
    }

    pub fn root(&self) -> Option<Node<'_, 'a>> {
        self.all().next()
    }

    /// Every DIE, in the order of the file.
    pub fn all(&self) -> impl Iterator<Item = Node<'_, 'a>> {
        (0..self.dies.len() as u32).map(|id| self.node(id))
    }

    /// The DIE that starts at this offset.
    #[inline]
    pub fn at(&self, offset: UnitOffset) -> Option<Node<'_, 'a>> {
        let first = *self.by_offset.get(offset.0 / BLOCK_BYTES)?;
        let later = self.dies.get(first as usize..)?.iter().zip(first..);
        let mut in_block = later.take_while(|(die, _)| die.offset as usize <= offset.0);
        let (_, id) = in_block.find(|(die, _)| die.offset as usize == offset.0)?;
        Some(self.node(id))
    }

    /// The id of a DIE's parent.
    #[inline]
    pub fn parent_id(&self, id: u32) -> Option<u32> {
        Some(self.dies[id as usize].parent).filter(|&parent| parent != NONE)
    }

    /// The ids of a DIE's children.
    #[inline]
    pub fn child_ids(&self, id: u32) -> impl Iterator<Item = u32> {
        let descendants = &self.dies[id as usize + 1..self.dies[id as usize].next as usize];
        let mut later = descendants.iter().enumerate();
        // Most children have none of their own, and then the next step need not wait for a load.
        std::iter::from_fn(move || {
            let (index, die) = later.next()?;
            let child = id + 1 + index as u32;
            if let Some(last_descendant) = die.next.checked_sub(child + 2) {
                later.nth(last_descendant as usize);
            }
            Some(child)
        })
    }

    /// The DIE of a subprogram, inlined copy or lexical block.
    #[inline]
    pub fn of_scope(&self, id: ScopeId) -> Node<'_, 'a> {
        self.node(self.scopes[id].0)
    }

    /// The innermost DIE whose children lack their null entry.
    pub fn unclosed(&self) -> Option<Node<'_, 'a>> {
        self.unclosed.map(|id| self.node(id))
    }

    /// Whether all of the unit decodes, as one root DIE with its children. If not, `unit_length` may be
    /// wrong.
    #[inline]
    pub fn is_whole(&self) -> bool {
        let is_one_tree = self
            .dies
            .first()
            .is_some_and(|root| root.next as usize == self.dies.len());
        self.damage.is_none() && self.unclosed.is_none() && is_one_tree
    }

    /// Each scope's DIE and kind, with the scope around it.
    pub fn outline(&self) -> impl Iterator<Item = (Entry<'_, 'a>, ScopeKind, Option<ScopeId>)> {
        let scopes = self.scopes.iter();
        scopes.map(|&(id, kind, outer)| (self.node(id).entry, kind, index(outer)))
    }

    /// The first DIE of each abbreviation, for checks that depend only on the abbreviation.
    pub fn firsts(&self) -> impl Iterator<Item = Node<'_, 'a>> {
        let abbreviations = self.abbreviations.iter();
        abbreviations
            .map(|used| self.node_of(&self.by_abbreviation[used.dies.start], used.abbreviation))
    }

    /// The DIEs of each abbreviation that is wanted.
    pub fn with_abbreviation(
        &self,
        is_wanted: impl Fn(&Abbreviation) -> bool,
    ) -> impl Iterator<Item = Node<'_, 'a>> {
        self.extents(is_wanted)
            .flat_map(move |(abbreviation, dies)| {
                dies.iter().map(move |die| self.node_of(die, abbreviation))
            })
    }

    /// The DIEs that `with_abbreviation` gives, except those whose parent is also that of the
    /// abbreviation's previous DIE. This suits checks that depend only on the abbreviation and the
    /// parent.
    pub fn first_siblings(
        &self,
        is_wanted: impl Fn(&Abbreviation) -> bool,
    ) -> impl Iterator<Item = Node<'_, 'a>> {
        let parent = |die: &DieExtent| self.dies[die.id as usize].parent;
        let runs = self
            .extents(is_wanted)
            .flat_map(move |(_, dies)| dies.chunk_by(move |a, b| parent(a) == parent(b)));
        runs.map(|siblings| self.node(siblings[0].id))
    }

    /// The DIEs with this tag.
    pub fn with_tag(&self, tag: DwTag) -> impl Iterator<Item = Node<'_, 'a>> {
        self.with_abbreviation(move |abbreviation| abbreviation.tag == tag)
    }

    fn extents(
        &self,
        is_wanted: impl Fn(&Abbreviation) -> bool,
    ) -> impl Iterator<Item = (&Abbreviation, &[DieExtent])> {
        let wanted = self
            .abbreviations
            .iter()
            .filter(move |used| is_wanted(used.abbreviation));
        wanted.map(|used| (used.abbreviation, &self.by_abbreviation[used.dies.clone()]))
    }
}

impl<'t, 'a> Node<'t, 'a> {
    #[inline]
    fn stored(self) -> &'t StoredDie {
        &self.tree.dies[self.id as usize]
    }

    #[inline]
    pub fn parent(self) -> Option<Self> {
        index(self.stored().parent).map(|id| self.tree.node(id as u32))
    }

    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> {
        let (tree, end) = (self.tree, self.stored().next);
        let child = move |id: u32| (id < end).then(|| tree.node(id));
        std::iter::successors(child(self.id + 1), move |before| {
            child(before.stored().next)
        })
    }

    /// The first DIE after this DIE's descendants, at any depth.
    pub fn following(self) -> Option<Self> {
        let next = self.stored().next;
        ((next as usize) < self.tree.dies.len()).then(|| self.tree.node(next))
    }

    /// The offset of this DIE's next sibling, or of the null entry that ends its siblings.
    #[inline]
    pub fn after(self) -> UnitOffset {
        UnitOffset(self.stored().after as usize)
    }

    /// The subprogram, inlined instance or lexical block that this DIE is, or else the innermost one
    /// around it.
    #[inline]
    pub fn scope(self) -> Option<ScopeId> {
        index(self.stored().scope)
    }
}
