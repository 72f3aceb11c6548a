//! One DIE: its place, its own attributes, and its parent and children (§2.2, §2.3, §7.5.2).

use std::borrow::Cow;

use gimli::{DwAt, DwTag, SectionId, UnitOffset};

use super::source::Role;
use super::unit::Unit;
use crate::cursor::Cursor;
use crate::damage::Damage;
use crate::tables::abbreviations::{Abbreviation, AttributeSpecification};
use crate::tables::dies::{DieWalk, RawDie};
use crate::tables::value::Value;

/// What tells a DIE from every other that references can reach. An offset alone does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DieKey(Role, SectionId, usize);

/// The place of a DIE. Nothing has been read there yet, so it may not decode.
#[derive(Clone, Copy)]
pub struct Die<'u, 'a> {
    /// The unit that holds it.
    pub unit: &'u Unit<'a>,
    /// Its offset from that unit's header.
    pub offset: UnitOffset,
}

/// A DIE whose abbreviation is known. Its values are decoded when asked for.
#[derive(Clone, Copy)]
pub struct Entry<'u, 'a> {
    /// The unit that holds it.
    pub unit: &'u Unit<'a>,
    /// Its offset from that unit's header.
    pub offset: UnitOffset,
    /// Its tag, and its attributes with their forms.
    pub abbreviation: &'u Abbreviation,
    /// The offset in the section at which its values start.
    pub values_offset: usize,
}

impl<'a> Unit<'a> {
    /// The unit's first DIE.
    pub fn root(&self) -> Die<'_, 'a> {
        self.die(UnitOffset(self.header.first_die - self.header.start))
    }

    /// The first DIE's `DW_AT_producer`.
    pub fn producer(&self) -> Option<Cow<'a, str>> {
        self.root().entry()?.text(gimli::DW_AT_producer)
    }

    /// The place at this offset from the unit's header.
    #[inline]
    pub fn die(&self, offset: UnitOffset) -> Die<'_, 'a> {
        Die { unit: self, offset }
    }

    /// Every DIE of the unit in order, with None for each null entry.
    #[inline]
    pub fn entries(&self) -> Entries<'_, 'a> {
        self.root().entries_from()
    }
}

impl<'u, 'a> Die<'u, 'a> {
    /// Its offset in `.debug_info` or `.debug_types`.
    #[inline]
    pub fn section_offset(self) -> usize {
        self.unit.header.start.saturating_add(self.offset.0)
    }

    /// Its identity among the DIEs of all the file's units and companions.
    #[inline]
    pub fn key(self) -> DieKey {
        DieKey(self.unit.source.role, self.unit.home, self.section_offset())
    }

    /// None if no known abbreviation code stands here.
    #[inline]
    pub fn entry(self) -> Option<Entry<'u, 'a>> {
        let unit = self.unit;
        if self.section_offset() < unit.header.first_die {
            return None;
        }
        let mut cursor = unit.dies.moved_to(self.section_offset());
        let abbreviation = unit.abbreviations.get(cursor.read_uleb128().ok()?)?;
        Some(Entry {
            unit,
            offset: self.offset,
            abbreviation,
            values_offset: cursor.offset(),
        })
    }

    /// One of its own values.
    #[inline]
    pub fn value(self, name: DwAt) -> Option<Value<'a>> {
        self.entry()?.value(name)
    }

    /// This DIE and all that follow it in the unit, with None for each null entry.
    #[inline]
    pub fn entries_from(self) -> Entries<'u, 'a> {
        let mut walk = self.unit.walk();
        walk.move_to(self.section_offset());
        Entries {
            unit: self.unit,
            walk,
        }
    }

    /// Its children up to any damage. The cost does not grow with the number of grandchildren.
    pub fn children(self) -> impl Iterator<Item = (DwTag, Self)> {
        let mut entries = self.entries_from();
        let parent = entries.next().flatten();
        let mut has_more = parent.is_some_and(|parent| parent.abbreviation.has_children);
        std::iter::from_fn(move || {
            if !std::mem::take(&mut has_more) {
                return None;
            }
            let child = entries.next()??;
            has_more = !child.abbreviation.has_children || entries.skip_children_of(child);
            Some((child.tag(), child.die()))
        })
    }

    /// The offset in the section past the null entry that ends its children. None if it has no such entry.
    pub fn children_end(self) -> Option<usize> {
        self.unit.nesting().end_of(self.section_offset())
    }

    /// The DIE that has it as a child.
    pub fn parent(self) -> Option<Self> {
        let parent = self.unit.nesting().parent_of(self.section_offset())?;
        Some(self.unit.die(UnitOffset(parent - self.unit.header.start)))
    }
}

impl<'u, 'a> Entry<'u, 'a> {
    /// The DIE that a walk over `unit` has found. None for a null entry.
    #[inline(always)]
    pub fn from_raw(unit: &'u Unit<'a>, die: RawDie<'u>) -> Option<Self> {
        Some(Self {
            unit,
            offset: UnitOffset(die.offset - unit.header.start),
            abbreviation: die.abbreviation?.1,
            values_offset: die.values,
        })
    }

    /// Its place.
    #[inline]
    pub fn die(self) -> Die<'u, 'a> {
        self.unit.die(self.offset)
    }

    /// Its tag.
    #[inline]
    pub fn tag(self) -> DwTag {
        self.abbreviation.tag
    }

    /// Whether it has this attribute itself.
    #[inline]
    pub fn has(self, name: DwAt) -> bool {
        self.abbreviation.has(name)
    }

    /// Whether it has an attribute with this code, even one that a proposal has given another meaning.
    #[inline]
    pub fn has_code(self, code: DwAt) -> bool {
        self.abbreviation.index_of_code(code).is_some()
    }

    #[inline(always)]
    fn cursor(self) -> Cursor<'a> {
        self.unit.dies.moved_to(self.values_offset)
    }

    /// Its values in order, up to any damage.
    pub fn values(self) -> impl Iterator<Item = Value<'a>> + use<'u, 'a> {
        let (mut cursor, encoding) = (self.cursor(), self.unit.encoding());
        let attributes = self.abbreviation.attributes.iter();
        attributes.map_while(move |spec| self.abbreviation.read(spec, &mut cursor, encoding).ok())
    }

    /// Its own first value of this attribute, if that decodes.
    #[inline]
    pub fn value(self, name: DwAt) -> Option<Value<'a>> {
        self.value_at(self.abbreviation.index_of(name)?)
    }

    /// The value of the abbreviation's attribute at this index, if it decodes.
    #[inline]
    pub fn value_at(self, index: usize) -> Option<Value<'a>> {
        let (mut cursor, encoding) = (self.cursor(), self.unit.encoding());
        self.abbreviation.seek(index, &mut cursor, encoding).ok()?;
        let spec = &self.abbreviation.attributes[index];
        if spec.form == gimli::DW_FORM_indirect {
            return self.indirect_value(spec, cursor);
        }
        spec.read_standard(&mut cursor, encoding).ok()
    }

    /// Kept apart from `value_at`, whose other values would otherwise be built in memory and copied.
    #[cold]
    #[inline(never)]
    fn indirect_value(
        self,
        spec: &AttributeSpecification,
        mut cursor: Cursor<'a>,
    ) -> Option<Value<'a>> {
        (self
            .abbreviation
            .read(spec, &mut cursor, self.unit.encoding()))
        .ok()
    }

    /// Its own value of this attribute, if that is a constant and not negative.
    #[inline]
    pub fn unsigned(self, name: DwAt) -> Option<u64> {
        self.value(name)?.unsigned()
    }

    /// Whether it has this flag itself, and set.
    #[inline]
    pub fn is_flagged(self, name: DwAt) -> bool {
        self.value(name)
            .is_some_and(|value| value.flag() == Some(true))
    }

    /// One of its own strings, if that can be read.
    #[inline]
    pub fn string(self, name: DwAt) -> Option<&'a [u8]> {
        self.unit.string(self.value(name)?)
    }

    /// One of its own strings as text, in which invalid UTF-8 is replaced.
    pub fn text(self, name: DwAt) -> Option<Cow<'a, str>> {
        self.string(name).map(String::from_utf8_lossy)
    }
}

/// A unit's DIEs in order, with None for each null entry. It ends early at damage.
pub struct Entries<'u, 'a> {
    unit: &'u Unit<'a>,
    walk: DieWalk<'u, 'a>,
}

impl<'u, 'a> Entries<'u, 'a> {
    /// What ended the walk early, if anything did.
    pub fn damage(&self) -> Option<Damage> {
        self.unit.damage_of(&self.walk)
    }

    /// The remaining DIEs without the null entries, each with its depth below the first.
    pub fn with_depths(&mut self) -> impl Iterator<Item = (isize, Entry<'u, 'a>)> {
        let mut depth = 0;
        self.filter_map(move |entry| {
            let own_depth = depth;
            depth += entry.map_or(-1, |entry| entry.abbreviation.has_children.into());
            Some((own_depth, entry?))
        })
    }

    /// Goes on after the children of `parent`. False if their end is not known.
    pub fn skip_children_of(&mut self, parent: Entry<'u, 'a>) -> bool {
        let end = self.unit.nesting().end_of(parent.die().section_offset());
        end.inspect(|&end| self.walk.move_to(end)).is_some()
    }
}

impl<'u, 'a> Iterator for Entries<'u, 'a> {
    type Item = Option<Entry<'u, 'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(Entry::from_raw(self.unit, self.walk.next()?))
    }
}
