//! The shape of a unit's tree of DIEs (§2.3).

use gimli::DwTag;
use opdwarf_dwarf::tables::dies::RawDie;

/// A DIE or a null entry. Indexes count the unit's entries.
pub struct TreeEntry {
    /// Its offset in the section.
    pub offset: usize,
    /// None for a null entry.
    pub tag: Option<DwTag>,
    pub has_children: bool,
    /// The index of its parent.
    pub parent: Option<usize>,
    /// The index past its descendants and their terminator.
    pub next: usize,
}

/// The entries of one unit, up to the first that does not decode.
pub struct DieTree {
    pub entries: Vec<TreeEntry>,
    /// The offset past the last entry.
    pub end: usize,
}

impl DieTree {
    /// `dies` gives each entry with the offset past it, from `start` on.
    pub fn new<'t>(start: usize, dies: impl Iterator<Item = (RawDie<'t>, usize)>) -> Self {
        let (mut entries, mut open_parents, mut end) = (Vec::new(), Vec::new(), start);
        for (die, die_end) in dies {
            let index = entries.len();
            let abbreviation = die.abbreviation.map(|(_, abbreviation)| abbreviation);
            let has_children = abbreviation.is_some_and(|abbreviation| abbreviation.has_children);
            entries.push(TreeEntry {
                offset: die.offset,
                tag: abbreviation.map(|abbreviation| abbreviation.tag),
                has_children,
                parent: open_parents.last().copied(),
                next: index + 1,
            });
            end = die_end;
            if has_children {
                open_parents.push(index);
            } else if abbreviation.is_none()
                && let Some(parent) = open_parents.pop()
            {
                entries[parent].next = index + 1;
            }
        }
        for unterminated in open_parents {
            entries[unterminated].next = entries.len();
        }
        Self { entries, end }
    }

    /// The indexes of a DIE's children.
    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let next_sibling = |&child: &usize| Some(self.entries.get(child)?.next);
        std::iter::successors(Some(index + 1), next_sibling).take_while(move |&child| {
            child < self.entries[index].next && self.entries[child].tag.is_some()
        })
    }

    /// The unit's first entry and its descendants. A damaged unit can have more entries after those.
    pub fn root_and_descendants(&self) -> &[TreeEntry] {
        &self.entries[..self.entries.first().map_or(0, |root| root.next)]
    }
}
