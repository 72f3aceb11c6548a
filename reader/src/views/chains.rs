//! Joins the rows of one address and their owners into a chain for each view.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use opdwarf_dwarf::meaning::{Row, ScopeId, ScopeKind, Version};

use super::inferred::InferredOwners;
use super::stated::StatedOwners;
use crate::chain::{Candidate, Doubt};
use crate::units::Claims;
use crate::units::UnitLookup;

/// How the owners of an address's views are known.
enum ViewOwners<'a> {
    Stated(StatedOwners<'a>),
    Inferred(InferredOwners),
}

/// The location views of one address in one unit.
pub(crate) struct Views<'v, 's, 'a> {
    lookup: &'v UnitLookup<'s, 'a>,
    /// The row of each view. Empty where no row starts at the address.
    rows: &'s [Row],
    /// The scopes that own the instruction, which is the last view.
    instruction: Claims,
    owners: ViewOwners<'a>,
}

impl<'v, 's, 'a> Views<'v, 's, 'a> {
    /// `has_symbol` says whether a symbol with a size holds the address.
    pub fn new(lookup: &'v UnitLookup<'s, 'a>, has_symbol: impl Fn() -> bool) -> Self {
        let (scopes, instruction) = (lookup.scopes(), lookup.claims(0));
        let sequence = lookup.first_sequence().map(|index| lookup.rows(index));
        let rows = sequence.map_or(&[][..], |rows| rows.views_at(lookup.pc));
        // Rows can follow a function's last instruction, in padding that no symbol covers.
        let is_padding = !lookup.has_scopes() && !has_symbol();
        let is_root = |id| is_padding || lookup.is_covered_by(id);
        let touching = lookup.view_index().touching(scopes, lookup.pc, is_root);
        // DW_LNS_fixed_advance_pc carries GNU's count on, and DW_AT_GNU_entry_view may follow that.
        let counts_from_zero = rows.first().is_some_and(|row| row.restarts_views);
        let entry_view = |id: ScopeId| {
            if !counts_from_zero || scopes.list[id].kind != ScopeKind::Inlined {
                return None;
            }
            let die = lookup.die(id);
            let entry = die.entry()?;
            let view = entry.unsigned(gimli::DW_AT_GNU_entry_view)?;
            let is_here = die.entry_address(scopes.entries(id)) == Some(lookup.pc);
            (is_here && view < rows.len() as u64).then_some(view as usize)
        };
        let owners = if lookup.unit.has_view_masks() {
            ViewOwners::Stated(StatedOwners::new(lookup.unit, scopes, lookup.pc, touching))
        } else {
            ViewOwners::Inferred(InferredOwners::new(lookup.pc, touching, entry_view))
        };
        Self {
            lookup,
            rows,
            instruction,
            owners,
        }
    }

    /// The number of views. An address without a row has one, in which the row before it is still in force.
    pub fn count(&self) -> usize {
        self.rows.len().max(1)
    }

    /// Every chain that the DWARF allows for this view, and the reasons to doubt the first.
    pub fn candidates(&self, view: usize) -> (Vec<Candidate>, Vec<Doubt>) {
        let lookup = self.lookup;
        let is_last = view + 1 == self.count();
        let is_instruction = self.rows.is_empty() || (is_last && lookup.has_scopes());
        let (innermost, mut doubts) = match &self.owners {
            // The linker overwrote the ranges and entry addresses that tell views apart.
            _ if lookup.is_restored => {
                let doubts = Vec::from_iter((!is_instruction).then_some(Doubt::UnsettledView));
                (self.instruction.innermost.clone(), doubts)
            }
            ViewOwners::Inferred(owners) if !is_instruction || owners.is_entry(view) => {
                self.infer(owners, view, is_instruction)
            }
            ViewOwners::Stated(owners) if !is_instruction => {
                let Claims {
                    innermost,
                    mut stale,
                } = owners.claims(view);
                if stale.is_empty() {
                    let inside = |&id| lookup.view_index().stale_inside(lookup.scopes(), id);
                    stale.extend(innermost.iter().find_map(inside));
                }
                let offsets = stale
                    .iter()
                    .map(|&id| lookup.die(id).section_offset() as u64);
                let doubts = offsets.map(|offset| Doubt::StaleViewMasks { offset });
                (innermost, doubts.collect())
            }
            _ => (self.instruction.innermost.clone(), Vec::new()),
        };
        let (candidates, mut others) = lookup.chains(&innermost, |sequence| {
            match lookup.rows(sequence).views_at(lookup.pc).get(view) {
                Some(&row) if !is_last => Some(row),
                _ => lookup.row_at(sequence, (lookup.pc, 0)),
            }
        });
        if matches!(self.owners, ViewOwners::Inferred(_)) && innermost.len() > 1 && !is_instruction
        {
            for doubt in others
                .iter_mut()
                .filter(|doubt| **doubt == Doubt::Ambiguous)
            {
                *doubt = Doubt::UnsettledView;
            }
        }
        // What looks like padding may be the start of a function that has no DIE.
        if !lookup.has_scopes() && !innermost.is_empty() {
            doubts.push(Doubt::UnsettledView);
        }
        doubts.append(&mut others);
        doubts.dedup();
        if let Version::Unknown(_) = lookup.unit.view_version {
            let cause = "the unit's DW_AT_VIEW_version is not 1, so its masks are not read".into();
            doubts.push(Doubt::Unread { cause });
        }
        (candidates, doubts)
    }

    /// The scopes that may be the innermost, the likeliest first.
    fn infer(
        &self,
        owners: &InferredOwners,
        view: usize,
        is_instruction: bool,
    ) -> (Vec<ScopeId>, Vec<Doubt>) {
        let mut innermost = BTreeSet::from_iter(owners.innermost(view));
        if is_instruction {
            innermost.extend(&self.instruction.innermost);
        }
        // DWARF does not say where a function's source ends, so the line only ranks the scopes.
        let row = &self.rows[view];
        let file = self.lookup.unit.path(row.file.into());
        let [before, after] = owners.neighbours(view);
        let rank = |id: ScopeId| {
            let declared = self
                .lookup
                .die(id)
                .declaration(self.lookup.units)
                .position();
            let distance = if declared.file == file {
                u64::from(row.line).checked_sub(declared.line)
            } else {
                None
            };
            let is_foreign = distance.is_none() && declared.file.is_some() && row.line != 0;
            let neighbours = (!before.contains(&id), !after.contains(&id));
            let distance = distance.unwrap_or(u64::MAX);
            (is_foreign, distance, neighbours, Reverse(id))
        };
        let mut ranked: Vec<_> = innermost.into_iter().map(rank).collect();
        ranked.sort_unstable();
        if is_instruction {
            ranked.sort_by_key(|(.., Reverse(id))| !self.instruction.innermost.contains(id));
        }
        // A line outside every candidate may be that of a copy whose empty range was left out.
        let is_foreign = ranked.first().is_some_and(|&(is_foreign, ..)| is_foreign);
        let is_unsettled = is_foreign && !is_instruction && !owners.is_entry(view);
        (
            ranked.into_iter().map(|(.., Reverse(id))| id).collect(),
            Vec::from_iter(is_unsettled.then_some(Doubt::UnsettledView)),
        )
    }
}
