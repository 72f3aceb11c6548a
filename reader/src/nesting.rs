//! Which DIE holds which (DWARF 5 §2.3), from one pass over a unit.

use gimli::{DwTag, UnitOffset};

use crate::die::Die;
use crate::unit::Unit;

/// A DIE that has children.
struct Holder {
    offset: usize,
    /// After its children, or where damage hides the rest.
    end: usize,
    parent: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Nesting {
    holders: Vec<Holder>,
    /// Some DIE has a `DW_AT_type`.
    pub has_types: bool,
}

impl Nesting {
    /// Keeps what comes before any damage, which `Scopes` reports.
    pub fn new(unit: &Unit<'_>) -> Self {
        let mut nesting = Self::default();
        _ = nesting.walk(unit);
        nesting.holders.shrink_to_fit();
        nesting
    }

    fn walk(&mut self, unit: &Unit<'_>) -> gimli::Result<()> {
        let mut dies = unit.raw.entries_raw(None)?;
        let mut open: Option<u32> = None;
        while !dies.is_empty() {
            let offset = dies.next_offset().0;
            let Some(abbreviation) = dies.read_abbreviation()? else {
                if let Some(index) = open {
                    let holder = &mut self.holders[index as usize];
                    (holder.end, open) = (dies.next_offset().0, holder.parent);
                }
                continue;
            };
            let specs = abbreviation.attributes();
            dies.skip_attributes(specs)?;
            self.has_types =
                self.has_types || specs.iter().any(|it| it.name() == gimli::DW_AT_type);
            if abbreviation.has_children() {
                let parent = open.replace(self.holders.len() as u32);
                self.holders.push(Holder {
                    offset,
                    end: usize::MAX,
                    parent,
                });
            }
        }
        Ok(())
    }

    fn end_of(&self, offset: usize) -> Option<usize> {
        let index = self.holders.binary_search_by_key(&offset, |it| it.offset);
        Some(self.holders[index.ok()?].end)
    }
}

impl<'u, 'a> Die<'u, 'a> {
    /// Those before any damage. The cost does not grow with the number of grandchildren.
    pub fn children(self) -> impl Iterator<Item = (DwTag, Self)> {
        let unit = self.unit;
        // A DIE's tag, whether it has children, and where its attributes end.
        let read = move |offset: usize| {
            let mut dies = unit.raw.entries_raw(Some(UnitOffset(offset))).ok()?;
            let abbreviation = dies.read_abbreviation().ok()??;
            dies.skip_attributes(abbreviation.attributes()).ok()?;
            let end = dies.next_offset().0;
            Some((abbreviation.tag(), abbreviation.has_children(), end))
        };
        let mut next = read(self.offset.0).and_then(|(_, has_any, end)| has_any.then_some(end));
        std::iter::from_fn(move || {
            let offset = next.take()?;
            let (tag, has_children, end) = read(offset)?;
            next = match has_children {
                true => unit.nesting().end_of(offset),
                false => Some(end),
            };
            Some((tag, unit.die(UnitOffset(offset))))
        })
    }

    pub fn parent(self) -> Option<Self> {
        let holders = &self.unit.nesting().holders;
        let before = holders.partition_point(|it| it.offset < self.offset.0);
        let outer = |holder: &&Holder| Some(&holders[holder.parent? as usize]);
        let parent = std::iter::successors(holders[..before].last(), outer)
            .find(|holder| self.offset.0 < holder.end)?;
        Some(self.unit.die(UnitOffset(parent.offset)))
    }
}
