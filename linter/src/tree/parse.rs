//! Builds a unit's tree in one walk over its DIEs (DWARF 5 §2.3, §7.5.2).

use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::{ScopeKind, Unit};

use super::{NONE, Shape, Stored, Tree};
use crate::die_starts::Bits;

/// Real abbreviations have under 30. Each DIE costs time by this count, even one of a single byte.
pub const MAX_ATTRIBUTES: usize = 255;

impl<'u, 'a> Tree<'u, 'a> {
    /// Keeps the DIEs that come before any damage.
    pub fn parse(unit: &'u Unit<'a>) -> Self {
        let mut tree = Tree {
            unit,
            stored: Vec::with_capacity(unit.bytes.len() / 10),
            shapes: Vec::new(),
            scopes: Vec::new(),
            starts: Bits::new(unit.bytes.len()),
            unclosed: None,
            damage: None,
        };
        // By the index of an abbreviation in its table.
        let mut shape_ids = foldhash::HashMap::default();
        // The DIE whose children are being read.
        let mut open = NONE;
        let (mut walk, start) = (unit.walk(), unit.header.start);
        while let Some(die) = walk.next() {
            let after = walk.offset() - start;
            let Some((index, abbreviation)) = die.abbreviation else {
                if open != NONE {
                    open = tree.close(open, after);
                }
                continue;
            };
            let count = abbreviation.attributes.len();
            if count > MAX_ATTRIBUTES {
                let message = format!(
                    "the DIE cannot be read: its abbreviation has {count} attributes, past dwlint's limit of {MAX_ATTRIBUTES}"
                );
                tree.damage = Some(Damage::with_message(unit.home, die.offset, message));
                walk.move_to(die.offset);
                break;
            }
            let shape = *shape_ids.entry(index).or_insert_with(|| {
                let dies = Vec::new();
                tree.shapes.push(Shape { abbreviation, dies });
                tree.shapes.len() as u32 - 1
            });
            let (id, offset) = (tree.stored.len() as u32, die.offset - start);
            let mut scope = tree
                .stored
                .get(open as usize)
                .map_or(NONE, |parent| parent.scope);
            if let Some(kind) = ScopeKind::of(abbreviation.tag) {
                tree.scopes.push((id, kind, scope));
                scope = tree.scopes.len() as u32 - 1;
            }
            tree.stored.push(Stored {
                offset,
                after,
                shape,
                parent: open,
                next: id + 1,
                scope,
                values_offset: die.values,
            });
            tree.shapes[shape as usize].dies.push(id);
            tree.starts.set(offset);
            if abbreviation.has_children {
                open = id;
            }
        }
        tree.damage = tree.damage.or_else(|| unit.damage_of(&walk));
        tree.unclosed = (open != NONE && tree.damage.is_none()).then_some(open);
        while open != NONE {
            open = tree.close(open, walk.offset() - start);
        }
        let is_whole = tree.is_whole();
        tree.starts.finish(is_whole);
        tree
    }

    /// Ends a DIE's children, and gives its parent.
    fn close(&mut self, id: u32, after: usize) -> u32 {
        let next = self.stored.len() as u32;
        let stored = &mut self.stored[id as usize];
        (stored.next, stored.after) = (next, after);
        stored.parent
    }
}
