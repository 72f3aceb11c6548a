//! Bounds the work on a unit. DIEs that share a list or an abstract instance could make it quadratic.

use gimli::{DW_AT_location, DW_AT_start_scope};
use opdwarf_dwarf::meaning::ScopeId;

use crate::context::Context;
use crate::lists::{List, Lists};

const STEPS: usize = 1 << 22;
/// More for each byte of the unit and each entry of its lists.
const STEPS_PER_ITEM: usize = 64;

pub const EXHAUSTED: &str =
    "too many of the unit's DIEs share lists or abstract instances to measure it";

/// The steps that are left.
pub struct Budget(usize);

impl Budget {
    /// A unit's budget, less the cost of all scopes' ranges and of these variables' lists. None if
    /// those already exceed it.
    pub fn new(
        context: &Context<'_, '_>,
        lists: &Lists,
        variables: &[(ScopeId, u32)],
    ) -> Option<Self> {
        let length = |list: &List| lists.entries(list).len();
        let items = context.unit.bytes.len() + lists.lists.iter().map(length).sum::<usize>();
        let mut budget = Self(items.saturating_mul(STEPS_PER_ITEM).saturating_add(STEPS));
        // By scope: its ranges, or with none those that it is looked through to.
        let mut ranges: Vec<usize> = Vec::new();
        for (id, scope) in context.scopes.list.iter().enumerate() {
            let own = context.scopes.entries(id).len();
            budget.spend(own)?;
            ranges.push(match scope.parent() {
                Some(parent) if own == 0 => ranges[parent],
                _ => own,
            });
        }
        for die in variables.iter().map(|&(_, die)| context.tree.node(die)) {
            for attribute in [DW_AT_location, DW_AT_start_scope] {
                if let Some(index) = lists.index_of(die, attribute) {
                    budget.spend(length(&lists.lists[index]) + ranges[die.scope()?])?;
                }
            }
        }
        Some(budget)
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.checked_sub(steps)?;
        Some(())
    }
}
