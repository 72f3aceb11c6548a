//! Follows the imports of a macro section from each compilation unit (DWARF 5 §6.3.4).

use super::table::{Table, Target};

pub struct Imports {
    /// By macro unit, the compilation unit that names it itself.
    pub named_by: Vec<Option<usize>>,
    /// By macro unit, the first compilation unit that leads to it.
    pub reached_by: Vec<Option<usize>>,
    /// By macro unit, whether it imports what may start or end a file.
    pub imports_files: Vec<bool>,
    /// Each import that closes a cycle: its macro unit, its own offset and its operand.
    pub cycles: Vec<(usize, usize, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Open,
    Done,
}

impl Imports {
    /// `roots` has each compilation unit with its offset.
    pub fn new(table: &Table<'_>, roots: &[(usize, u64)]) -> Self {
        let count = table.units.len();
        let mut imports = Self {
            named_by: vec![None; count],
            reached_by: vec![None; count],
            imports_files: vec![false; count],
            cycles: Vec::new(),
        };
        for &(owner, offset) in roots {
            if let Target::Unit(unit) = table.at(offset) {
                imports.named_by[unit].get_or_insert(owner);
            }
        }
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&unit| imports.named_by[unit].is_none());
        let mut states = vec![State::New; count];
        for unit in order {
            if states[unit] == State::New {
                imports.follow(table, unit, &mut states);
            }
        }
        imports
    }

    /// Whether an operand is what a linker writes for a unit that it dropped, or what is left
    /// where nothing relocates it. The first unit is a compilation unit's own, which none imports.
    pub fn is_unresolved(&self, table: &Table<'_>, operand: u64) -> bool {
        match table.at(operand) {
            Target::Unit(unit) => operand == 0 && self.named_by[unit].is_some(),
            _ => operand == u64::from(u32::MAX) || operand == u64::MAX,
        }
    }

    /// Depth first, with a stack of its own.
    fn follow(&mut self, table: &Table<'_>, root: usize, states: &mut [State]) {
        let mut stack = vec![(root, 0)];
        while let Some((unit, next)) = stack.pop() {
            states[unit] = State::Open;
            self.reached_by[unit] = self.named_by[unit].or(self.named_by[root]);
            let Some(&(offset, operand)) = table.units[unit].imports.get(next) else {
                states[unit] = State::Done;
                continue;
            };
            match table.at(operand) {
                _ if self.is_unresolved(table, operand) => {}
                Target::Unit(target) if states[target] == State::New => {
                    stack.extend([(unit, next), (target, 0)]);
                    continue;
                }
                Target::Unit(target) if states[target] == State::Open => {
                    self.cycles.push((unit, offset, operand))
                }
                Target::Unit(target) => {
                    let other = &table.units[target];
                    self.imports_files[unit] |= self.imports_files[target]
                        || other.has_file_entries
                        || other.damage.is_some();
                }
                _ => self.imports_files[unit] = true,
            }
            stack.push((unit, next + 1));
        }
    }
}
