//! A unit's DIEs as a flat tree, grouped by abbreviation so that a rule visits only those it asks for.
//!
//! The `with_` iterators go abbreviation by abbreviation, not in the order of the file.

mod parse;

use gimli::{DwAt, DwForm, DwTag, UnitOffset};
use opdwarf_dwarf::meaning::{Entry, ScopeId, ScopeKind, Unit};
use opdwarf_dwarf::tables::abbreviations::Abbreviation;
use opdwarf_dwarf::tables::value::{Reference, Value, fixed_size};
use opdwarf_dwarf::{Cursor, Damage};

use crate::die_starts::Bits;

/// In place of an index.
const NONE: u32 = u32::MAX;

struct Stored {
    offset: usize,
    /// The offset past its children and their null entry.
    after: usize,
    shape: u32,
    parent: u32,
    /// The index past its descendants.
    next: u32,
    scope: u32,
    values_offset: usize,
}

/// An abbreviation that the unit uses.
struct Shape<'u> {
    abbreviation: &'u Abbreviation,
    dies: Vec<u32>,
}

pub struct Tree<'u, 'a> {
    unit: &'u Unit<'a>,
    stored: Vec<Stored>,
    shapes: Vec<Shape<'u>>,
    /// By `ScopeId`: the DIE, its kind and the scope around it.
    scopes: Vec<(u32, ScopeKind, u32)>,
    pub starts: Bits,
    unclosed: Option<u32>,
    pub damage: Option<Damage>,
}

/// A DIE of the unit under check. It has all that an `Entry` has.
#[derive(Clone, Copy)]
pub struct Node<'t, 'a> {
    tree: &'t Tree<'t, 'a>,
    /// Its place in the order of the file.
    pub id: u32,
    pub entry: Entry<'t, 'a>,
}

impl<'t, 'a> std::ops::Deref for Node<'t, 'a> {
    type Target = Entry<'t, 'a>;

    fn deref(&self) -> &Self::Target {
        &self.entry
    }
}

/// What is known of a value before it is read in full.
#[derive(Clone, Copy)]
pub struct Glance {
    pub die: UnitOffset,
    pub tag: DwTag,
    pub name: DwAt,
    pub form: DwForm,
    pub number: u64,
}

fn index(id: u32) -> Option<usize> {
    (id != NONE).then_some(id as usize)
}

impl<'u, 'a> Tree<'u, 'a> {
    #[inline]
    pub fn node(&self, id: u32) -> Node<'_, 'a> {
        let &Stored {
            offset,
            shape,
            values_offset,
            ..
        } = &self.stored[id as usize];
        let abbreviation = self.shapes[shape as usize].abbreviation;
        Node {
            tree: self,
            id,
            entry: Entry {
                unit: self.unit,
                offset: UnitOffset(offset),
                abbreviation,
                values_offset,
            },
        }
    }

    pub fn root(&self) -> Option<Node<'_, 'a>> {
        self.all().next()
    }

    /// In the order of the file.
    pub fn all(&self) -> impl Iterator<Item = Node<'_, 'a>> {
        (0..self.stored.len() as u32).map(|id| self.node(id))
    }

    #[inline]
    pub fn at(&self, offset: UnitOffset) -> Option<Node<'_, 'a>> {
        self.starts.rank(offset.0).map(|id| self.node(id))
    }

    /// The tag of the DIE that a value refers to, if that is one of this unit.
    #[inline]
    pub fn target_tag(&self, Glance { form, number, .. }: Glance) -> Option<DwTag> {
        let Reference::InUnit(offset) = Reference::new(form, number)? else {
            return None;
        };
        let offset = usize::try_from(offset).ok()?;
        let shape = self.stored[self.starts.rank(offset)? as usize].shape;
        Some(self.shapes[shape as usize].abbreviation.tag)
    }

    /// A number of this size, `position` bytes after a DIE's abbreviation code.
    #[inline(always)]
    fn number(&self, die: &Stored, position: usize, size: u8) -> Option<u64> {
        let offset = die.values_offset - self.unit.header.start + position;
        Cursor::at(self.unit.bytes, offset).read_unsigned(size).ok()
    }

    pub fn of_scope(&self, id: ScopeId) -> Node<'_, 'a> {
        self.node(self.scopes[id].0)
    }

    /// The innermost DIE whose children lack their null entry.
    pub fn unclosed(&self) -> Option<Node<'_, 'a>> {
        self.unclosed.map(|id| self.node(id))
    }

    /// All of it decodes, as one DIE with its children. Otherwise the unit's length is in doubt.
    pub fn is_whole(&self) -> bool {
        self.damage.is_none()
            && self.unclosed.is_none()
            && self.root().is_some_and(|root| root.following().is_none())
    }

    pub fn outline(&self) -> impl Iterator<Item = (Entry<'_, 'a>, ScopeKind, Option<ScopeId>)> {
        self.scopes
            .iter()
            .map(|&(id, kind, outer)| (self.node(id).entry, kind, index(outer)))
    }

    /// The first DIE of each abbreviation, for what holds of all that use it.
    pub fn firsts(&self) -> impl Iterator<Item = Node<'_, 'a>> {
        self.shapes
            .iter()
            .filter_map(|shape| Some(self.node(*shape.dies.first()?)))
    }

    pub fn with_abbreviation(
        &self,
        wanted: impl Fn(&Abbreviation) -> bool,
    ) -> impl Iterator<Item = Node<'_, 'a>> {
        let shapes = self
            .shapes
            .iter()
            .filter(move |shape| wanted(shape.abbreviation));
        shapes
            .flat_map(|shape| &shape.dies)
            .map(|&id| self.node(id))
    }

    pub fn with_tag(&self, tag: DwTag) -> impl Iterator<Item = Node<'_, 'a>> {
        self.with_abbreviation(move |abbreviation| abbreviation.tag == tag)
    }

    /// Calls `visit` with every value of this attribute.
    pub fn each_attribute<'t>(&'t self, name: DwAt, visit: impl FnMut(Node<'t, 'a>, Value<'a>)) {
        self.each_value(|_, other, _| other == name, visit);
    }

    /// Calls `visit` with every value whose tag, attribute and form are wanted.
    #[inline]
    pub fn each_value<'t>(
        &'t self,
        wanted: impl Fn(DwTag, DwAt, DwForm) -> bool,
        visit: impl FnMut(Node<'t, 'a>, Value<'a>),
    ) {
        self.each_suspect(wanted, |_| false, visit);
    }

    /// The same, but it may pass over a value that `is_fine` at a glance. That is several times as
    /// fast, for the attributes that most DIEs have.
    #[inline]
    pub fn each_suspect<'t>(
        &'t self,
        wanted: impl Fn(DwTag, DwAt, DwForm) -> bool,
        is_fine: impl Fn(Glance) -> bool,
        mut visit: impl FnMut(Node<'t, 'a>, Value<'a>),
    ) {
        for shape in &self.shapes {
            let tag = shape.abbreviation.tag;
            for (index, spec) in shape.abbreviation.attributes.iter().enumerate() {
                let (name, form) = (spec.name, spec.form);
                let is_indirect = form == gimli::DW_FORM_indirect;
                if !is_indirect && !wanted(tag, name, form) {
                    continue;
                }
                let field = shape
                    .abbreviation
                    .fixed_position(index)
                    .zip(fixed_size(form, self.unit.encoding()));
                for &id in &shape.dies {
                    let stored = &self.stored[id as usize];
                    let number = match form {
                        gimli::DW_FORM_implicit_const => Some(spec.implicit_const as u64),
                        _ => field.and_then(|(position, size)| self.number(stored, position, size)),
                    };
                    let die = UnitOffset(stored.offset);
                    if number.is_some_and(|number| {
                        is_fine(Glance {
                            die,
                            tag,
                            name,
                            form,
                            number,
                        })
                    }) {
                        continue;
                    }
                    let die = self.node(id);
                    if let Some(value) = die.value_at(index)
                        && (!is_indirect || wanted(tag, value.name, value.form))
                    {
                        visit(die, value);
                    }
                }
            }
        }
    }
}

impl<'t, 'a> Node<'t, 'a> {
    fn stored(self) -> &'t Stored {
        &self.tree.stored[self.id as usize]
    }

    pub fn parent(self) -> Option<Self> {
        index(self.stored().parent).map(|id| self.tree.node(id as u32))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let (tree, end) = (self.tree, self.stored().next);
        let child = move |id: u32| (id < end).then(|| tree.node(id));
        std::iter::successors(child(self.id + 1), move |before| {
            child(before.stored().next)
        })
    }

    /// The first DIE after its descendants, at whatever depth.
    pub fn following(self) -> Option<Self> {
        let next = self.stored().next;
        ((next as usize) < self.tree.stored.len()).then(|| self.tree.node(next))
    }

    /// Where its next sibling starts, or the null entry that stands for one.
    pub fn after(self) -> UnitOffset {
        UnitOffset(self.stored().after)
    }

    /// The subprogram, inlined copy or lexical block that it is, or the innermost that it lies in.
    pub fn scope(self) -> Option<ScopeId> {
        index(self.stored().scope)
    }
}
