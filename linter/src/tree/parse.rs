//! Builds a unit's tree in one walk over its DIEs (DWARF 5 §2.3, §7.5.2).

use foldhash::HashMap;
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{ScopeKind, Unit};
use opdwarf_dwarf::tables::abbreviations::Abbreviation;

use super::{BLOCK_BYTES, DieExtent, NONE, StoredDie, Tree, UsedAbbreviation};

/// The most attributes that an abbreviation may have. Checking a DIE takes time in proportion to their
/// number, even if the DIE is a single byte. Real abbreviations have under 30.
pub const MAX_ATTRIBUTES: usize = 255;

/// Maps an abbreviation's index in its table to its index in `Tree::abbreviations`.
struct UsedIndexes {
    dense: Vec<u32>,
    /// The indexes past `dense`, which is no longer than the unit. A table that many units share may be
    /// far larger than one of them.
    sparse: HashMap<usize, u32>,
}

impl<'u, 'a> Tree<'u, 'a> {
    /// Builds the tree of a unit. If the unit is damaged, the tree has the DIEs before the damage.
    pub fn parse(unit: &'u Unit<'a>) -> Self {
        let fits = u32::try_from(unit.bytes.len()).is_ok();
        let size = if fits { unit.bytes.len() } else { 0 };
        let mut tree = Tree {
            unit,
            dies: Vec::with_capacity(size / 9),
            abbreviations: Vec::new(),
            by_abbreviation: Vec::new(),
            by_offset: vec![NONE; size.div_ceil(BLOCK_BYTES)],
            scopes: Vec::new(),
            unclosed: None,
            damage: None,
        };
        if fits {
            tree.walk();
        } else {
            let message = "the unit is larger than dwlint's limit of 4 GiB".to_owned();
            tree.damage = Some(Damage::with_message(unit.home, unit.header.start, message));
        }
        tree
    }

    fn walk(&mut self) {
        let unit = self.unit;
        let mut indexes = UsedIndexes {
            dense: vec![NONE; unit.abbreviations.list.len().min(unit.bytes.len())],
            sparse: HashMap::default(),
        };
        // The DIE whose children are being read, and the scope that it is or lies in.
        let (mut open, mut open_scope) = (NONE, NONE);
        let (mut walk, start) = (unit.walk(), unit.header.start);
        while let Some(die) = walk.next() {
            let after = (walk.offset() - start) as u32;
            let Some((table_index, abbreviation)) = die.abbreviation else {
                if open != NONE {
                    open = self.close(open, after);
                    open_scope = self
                        .dies
                        .get(open as usize)
                        .map_or(NONE, |parent| parent.scope);
                }
                continue;
            };
            let used_index = match indexes.dense.get(table_index) {
                Some(&index) if index != NONE => index,
                _ => {
                    match self.add_abbreviation(&mut indexes, table_index, abbreviation, die.offset)
                    {
                        Some(index) => index,
                        None => {
                            walk.move_to(die.offset);
                            break;
                        }
                    }
                }
            };
            let used = &mut self.abbreviations[used_index as usize];
            used.dies.end += 1;
            let (id, offset) = (self.dies.len() as u32, die.offset - start);
            let mut scope = open_scope;
            if let Some(kind) = used.scope_kind {
                scope = self.scopes.len() as u32;
                self.scopes.push((id, kind, open_scope));
            }
            self.dies.push(StoredDie {
                offset: offset as u32,
                values: (die.values - start) as u32,
                values_end: after,
                after,
                abbreviation: used_index,
                parent: open,
                next: id + 1,
                scope,
            });
            if abbreviation.has_children {
                (open, open_scope) = (id, scope);
            }
        }
        self.damage = self.damage.take().or_else(|| unit.damage_of(&walk));
        self.unclosed = (open != NONE && self.damage.is_none()).then_some(open);
        while open != NONE {
            open = self.close(open, (walk.offset() - start) as u32);
        }
        self.group_by_abbreviation();
    }

    /// Returns an abbreviation's index, and adds it if it is new. If it has too many attributes, this
    /// records damage at `offset` and returns None.
    #[inline(never)]
    fn add_abbreviation(
        &mut self,
        indexes: &mut UsedIndexes,
        table_index: usize,
        abbreviation: &'u Abbreviation,
        offset: usize,
    ) -> Option<u32> {
        let count = abbreviation.attributes.len();
        if count > MAX_ATTRIBUTES {
            let message = format!(
                "the DIE cannot be read: its abbreviation has {count} attributes, past dwlint's limit of {MAX_ATTRIBUTES}"
            );
            self.damage = Some(Damage::with_message(self.unit.home, offset, message));
            return None;
        }
        let index = match indexes.dense.get_mut(table_index) {
            Some(index) => index,
            None => indexes.sparse.entry(table_index).or_insert(NONE),
        };
        if *index == NONE {
            *index = self.abbreviations.len() as u32;
            self.abbreviations.push(UsedAbbreviation {
                abbreviation,
                scope_kind: ScopeKind::of(abbreviation.tag),
                dies: 0..0,
            });
        }
        Some(*index)
    }

    /// Ends a DIE's children at the offset `after`, and returns the id of its parent.
    #[inline]
    fn close(&mut self, id: u32, after: u32) -> u32 {
        let next = self.dies.len() as u32;
        let die = &mut self.dies[id as usize];
        (die.next, die.after) = (next, after);
        die.parent
    }

    /// Fills `by_abbreviation` with a counting sort, and `by_offset`. The walk has left each abbreviation's number of
    /// DIEs as the length of its range.
    fn group_by_abbreviation(&mut self) {
        let mut start = 0;
        for used in &mut self.abbreviations {
            let count = used.dies.len();
            used.dies = start..start;
            start += count;
        }
        self.by_abbreviation = vec![DieExtent::default(); self.dies.len()];
        for (die, id) in self.dies.iter().zip(0..) {
            let first = &mut self.by_offset[die.offset as usize / BLOCK_BYTES];
            *first = id.min(*first);
            let next = &mut self.abbreviations[die.abbreviation as usize].dies.end;
            self.by_abbreviation[*next] = DieExtent {
                id,
                offset: die.offset,
                bounds: [die.values, die.values_end],
            };
            *next += 1;
        }
    }
}
