//! The scopes whose `DW_AT_entry_pc` is at none of their instructions (DWARF 5 §2.18).

use std::collections::{HashMap, HashSet};

use opdwarf_dwarf::meaning::ScopeId;

use crate::context::{Context, UnitAnalysis};
use crate::coverage::Coverage;

/// A scope whose `DW_AT_entry_pc` is outside its code.
pub struct StrayEntryPc {
    pub scope: ScopeId,
    pub address: u64,
    /// One of the scope's ranges begins and ends there.
    pub is_in_empty_range: bool,
    /// One of the scope's other ranges ends there.
    pub is_at_end: bool,
}

/// The unit's scopes whose `DW_AT_entry_pc` is outside their code.
pub struct StrayEntryPcs(pub Vec<StrayEntryPc>);

impl UnitAnalysis for StrayEntryPcs {
    fn new(context: &Context<'_, '_>) -> Self {
        let coverage = context.analysis::<Coverage>();
        let (mut strays, mut by_list) = (Vec::new(), HashMap::new());
        context
            .values()
            .each_attribute(gimli::DW_AT_entry_pc, |die, value| {
                let mut read = || {
                    let scope = die
                        .scope()
                        .filter(|&id| context.scopes.list[id].offset == die.offset)?;
                    let (covered, stated) = (coverage.scope(scope)?, context.scopes.entries(scope));
                    // A constant counts from the first range (§2.17).
                    let address = context
                        .address_in(die, value)
                        .or_else(|| stated.first()?.begin.checked_add(value.unsigned()?))?;
                    if covered.has(address) {
                        return None;
                    }
                    let empty_starts = || {
                        stated
                            .iter()
                            .filter(|range| range.begin == range.end)
                            .map(|range| range.begin)
                    };
                    let has_dropped = || stated.iter().any(|range| range.discarded);
                    let (is_in_empty_range, has_dropped) = if stated.len() < 16 {
                        (empty_starts().any(|start| start == address), has_dropped())
                    } else {
                        // Many scopes may share a long list, so it is searched once.
                        let summarize =
                            || (HashSet::<u64>::from_iter(empty_starts()), has_dropped());
                        let (empty, has_dropped) = by_list
                            .entry(stated.as_ptr_range())
                            .or_insert_with(summarize);
                        (empty.contains(&address), *has_dropped)
                    };
                    // The entry may have been in a part that the linker dropped.
                    if !(has_dropped && die.unit.is_discarded(address)) {
                        strays.push(StrayEntryPc {
                            scope,
                            address,
                            is_in_empty_range,
                            is_at_end: covered.has(address.wrapping_sub(1)),
                        });
                    }
                    Some(())
                };
                read();
            });
        Self(strays)
    }
}
