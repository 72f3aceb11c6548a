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

/// What the walk needs to store a DIE that has a fixed size and a code of one byte, and is no scope.
/// Those are most of a unit: its types, members and parameters.
#[derive(Clone, Copy, Default)]
struct ShortDie {
    /// The index in `Tree::abbreviations`.
    abbreviation: u32,
    /// How many such DIEs have been stored.
    count: u32,
    has_children: bool,
}

/// The short DIEs of a unit, by their code.
struct ShortDies {
    /// The size with the code. It is 0 for any other DIE, and until the code's first use. Each step of the
    /// walk waits for this load, which is quickest from an array of bytes.
    sizes: [u8; 256],
    kinds: [ShortDie; 256],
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
        let mut short_dies = ShortDies {
            sizes: [0; 256],
            kinds: [ShortDie::default(); 256],
        };
        loop {
            let offset = walk.offset() - start;
            walk.move_to(
                start + self.add_short_dies(&mut short_dies, offset, &mut open, open_scope),
            );
            let Some(die) = walk.next() else { break };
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
            } else if die.values == die.offset + 1
                && let Some(size) = abbreviation.fixed_size()
            {
                let code = usize::from(abbreviation.code as u8);
                let short = &mut short_dies.kinds[code];
                (short.abbreviation, short.has_children) = (used_index, abbreviation.has_children);
                short_dies.sizes[code] = u8::try_from(size + 1).unwrap_or(0);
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
        for short in short_dies.kinds.iter().filter(|short| short.count > 0) {
            self.abbreviations[short.abbreviation as usize].dies.end += short.count as usize;
        }
        self.group_by_abbreviation();
    }

    /// Stores the DIEs from `offset` on that `table` describes by their first byte, and returns the offset
    /// of the first other entry. `open` is the DIE whose children are being read, and `scope` its scope.
    #[inline(never)]
    fn add_short_dies(
        &mut self,
        table: &mut ShortDies,
        mut offset: usize,
        open: &mut u32,
        scope: u32,
    ) -> usize {
        let (bytes, mut parent) = (self.unit.bytes.slice(), *open);
        while let Some(&code) = bytes.get(offset) {
            let size = table.sizes[usize::from(code)];
            let after = offset + usize::from(size);
            if size == 0 || after > bytes.len() {
                break;
            }
            let short = &mut table.kinds[usize::from(code)];
            short.count += 1;
            let id = self.dies.len() as u32;
            self.dies.push(StoredDie {
                offset: offset as u32,
                values: offset as u32 + 1,
                values_end: after as u32,
                after: after as u32,
                abbreviation: short.abbreviation,
                parent,
                next: id + 1,
                scope,
            });
            parent = if short.has_children { id } else { parent };
            offset = after;
        }
        *open = parent;
        offset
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
        let mut end = 0;
        for used in &mut self.abbreviations {
            end += used.dies.len();
            used.dies = end..end;
        }
        self.by_abbreviation = vec![DieExtent::default(); self.dies.len()];
        let (by_offset, by_abbreviation) = (&mut self.by_offset[..], &mut self.by_abbreviation[..]);
        let abbreviations = &mut self.abbreviations[..];
        // Backwards, so that each block is left with its first DIE.
        for (die, id) in self.dies.iter().zip(0..self.dies.len() as u32).rev() {
            by_offset[die.offset as usize / BLOCK_BYTES] = id;
            let next = &mut abbreviations[die.abbreviation as usize].dies.start;
            *next -= 1;
            by_abbreviation[*next] = DieExtent {
                id,
                offset: die.offset,
                bounds: [die.values, die.values_end],
            };
        }
    }
}
