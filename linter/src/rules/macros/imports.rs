//! Follows the imports of a macro section from each compilation unit (DWARF 5 §6.3.4).

use super::section::{MacroSection, OffsetTarget};

/// How compilation units reach the macro units of one section.
pub struct Imports {
    /// For each macro unit, the first compilation unit whose attribute points at it.
    pub named_by: Vec<Option<usize>>,
    /// For each macro unit, the first compilation unit that leads to it.
    pub reached_by: Vec<Option<usize>>,
    /// For each macro unit, whether it imports what may start or end a file.
    pub imports_files: Vec<bool>,
    /// Each import that closes a cycle: its macro unit, its own offset and its operand.
    pub cycles: Vec<(usize, usize, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum VisitState {
    New,
    Open,
    Done,
}

impl Imports {
    /// `roots` has the index of each compilation unit, with the offset of its macro unit.
    pub fn new(section: &MacroSection<'_>, roots: &[(usize, u64)]) -> Self {
        let count = section.units.len();
        let mut imports = Self {
            named_by: vec![None; count],
            reached_by: vec![None; count],
            imports_files: vec![false; count],
            cycles: Vec::new(),
        };
        for &(owner, offset) in roots {
            if let OffsetTarget::Unit(unit) = section.at(offset) {
                imports.named_by[unit].get_or_insert(owner);
            }
        }
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&unit| imports.named_by[unit].is_none());
        let mut states = vec![VisitState::New; count];
        for unit in order {
            if states[unit] == VisitState::New {
                imports.follow(section, unit, &mut states);
            }
        }
        imports
    }

    /// Whether an import's operand is what a linker writes for a unit that it dropped, or what is left
    /// where nothing relocates it. The first unit is a compilation unit's own, which none imports.
    pub fn is_unresolved(&self, section: &MacroSection<'_>, operand: u64) -> bool {
        match section.at(operand) {
            OffsetTarget::Unit(unit) => operand == 0 && self.named_by[unit].is_some(),
            _ => operand == u64::from(u32::MAX) || operand == u64::MAX,
        }
    }

    /// Visits the imports depth first, without recursion, since a chain of them can be of any length.
    fn follow(&mut self, section: &MacroSection<'_>, root: usize, states: &mut [VisitState]) {
        let mut stack = vec![(root, 0)];
        while let Some((unit, next)) = stack.pop() {
            states[unit] = VisitState::Open;
            self.reached_by[unit] = self.named_by[unit].or(self.named_by[root]);
            let Some(&(offset, operand)) = section.units[unit].imports.get(next) else {
                states[unit] = VisitState::Done;
                continue;
            };
            match section.at(operand) {
                _ if self.is_unresolved(section, operand) => {}
                OffsetTarget::Unit(target) if states[target] == VisitState::New => {
                    stack.extend([(unit, next), (target, 0)]);
                    continue;
                }
                OffsetTarget::Unit(target) if states[target] == VisitState::Open => {
                    self.cycles.push((unit, offset, operand))
                }
                OffsetTarget::Unit(target) => {
                    let other = &section.units[target];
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
