//! Joins the rows of one address and their owners into a chain for each view.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use opdwarf_dwarf::meaning::{Row, ScopeId, ScopeKind, Units, Version};

use super::inferred::Inferred;
use super::stated::Stated;
use crate::chain::{Candidate, Doubt};
use crate::owners::Claims;
use crate::site::Site;

enum Owners<'a> {
    Stated(Stated<'a>),
    Inferred(Inferred),
}

pub(crate) struct Views<'v, 's, 'a> {
    units: &'v Units<'a>,
    site: &'v Site<'s, 'a>,
    /// Empty where no row starts at the address.
    rows: &'s [Row],
    /// Who owns the instruction.
    instruction: Claims,
    owners: Owners<'a>,
}

impl<'v, 's, 'a> Views<'v, 's, 'a> {
    pub fn new(
        units: &'v Units<'a>,
        site: &'v Site<'s, 'a>,
        has_symbol: impl Fn() -> bool,
    ) -> Self {
        let (scopes, instruction) = (site.scopes(), site.claims(0));
        let sequence = site.sequence();
        let rows = sequence.map_or(&[][..], |rows| rows.views_at(site.pc));
        // Rows can follow a function's last instruction, in padding that no symbol covers.
        let is_padding = !site.has_scopes() && !has_symbol();
        let is_root = |id| is_padding || site.is_covered_by(id);
        let touching = site.view_index().touching(scopes, site.pc, is_root);
        // DW_LNS_fixed_advance_pc carries GNU's count on, and DW_AT_GNU_entry_view may follow that.
        let counts_from_zero = rows.first().is_some_and(|row| row.restarts_views);
        let entry_view = |id: ScopeId| {
            let is_usable = counts_from_zero && scopes.list[id].kind == ScopeKind::Inlined;
            let die = Some(site.die(id)).filter(|_| is_usable)?;
            let entry = die.entry()?;
            let view = entry.unsigned(gimli::DW_AT_GNU_entry_view)?;
            let is_here = die.entry_address(scopes.entries(id)) == Some(site.pc);
            (is_here && view < rows.len() as u64).then_some(view as usize)
        };
        let owners = match site.unit.has_view_masks() {
            true => Owners::Stated(Stated::new(site.unit, scopes, site.pc, touching)),
            false => Owners::Inferred(Inferred::new(site.pc, touching, entry_view)),
        };
        Self {
            units,
            site,
            rows,
            instruction,
            owners,
        }
    }

    /// An address without a row has one view, in which the row before it is still in force.
    pub fn count(&self) -> usize {
        self.rows.len().max(1)
    }

    /// Every chain that the DWARF allows for this view, and the reasons to doubt the first.
    pub fn candidates(
        &self,
        view: usize,
        symbol_at: impl Fn(u64) -> Option<String>,
    ) -> (Vec<Candidate>, Vec<Doubt>) {
        let site = self.site;
        let is_last = view + 1 == self.count();
        let is_instructions = self.rows.is_empty() || (is_last && site.has_scopes());
        let (innermost, mut doubts) = match &self.owners {
            // The linker overwrote the ranges and entry addresses that tell views apart.
            _ if site.is_restored => {
                let doubts = Vec::from_iter((!is_instructions).then_some(Doubt::UnsettledView));
                (self.instruction.innermost.clone(), doubts)
            }
            Owners::Inferred(owners) if !is_instructions || owners.is_entry(view) => {
                self.infer(owners, view, is_instructions)
            }
            Owners::Stated(owners) if !is_instructions => {
                let Claims {
                    innermost,
                    mut stale,
                } = owners.claims(view);
                if stale.is_empty() {
                    let inside = |&id| site.view_index().stale_inside(site.scopes(), id);
                    stale.extend(innermost.iter().find_map(inside));
                }
                let offsets = stale.iter().map(|&id| site.die(id).section_offset() as u64);
                let doubts = offsets.map(|offset| Doubt::StaleViewMasks { offset });
                (innermost, doubts.collect())
            }
            _ => (self.instruction.innermost.clone(), Vec::new()),
        };
        let (candidates, mut others) = site.chains(self.units, &innermost, symbol_at, |rows| {
            let row = rows.views_at(site.pc).get(view).filter(|_| !is_last);
            row.or_else(|| rows.row_at(site.pc, 0))
        });
        if matches!(self.owners, Owners::Inferred(_)) && innermost.len() > 1 && !is_instructions {
            for doubt in others.iter_mut().filter(|it| **it == Doubt::Ambiguous) {
                *doubt = Doubt::UnsettledView;
            }
        }
        // What looks like padding may be the start of a function that has no DIE.
        if !site.has_scopes() && !innermost.is_empty() {
            doubts.push(Doubt::UnsettledView);
        }
        doubts.append(&mut others);
        doubts.dedup();
        if let Version::Unknown(_) = site.unit.view_version {
            let cause = "the unit's DW_AT_VIEW_version is not 1, so its masks are not read".into();
            doubts.push(Doubt::Unread { cause });
        }
        (candidates, doubts)
    }

    /// The scopes that may be the innermost, the likeliest first.
    fn infer(
        &self,
        owners: &Inferred,
        view: usize,
        is_instructions: bool,
    ) -> (Vec<ScopeId>, Vec<Doubt>) {
        let mut innermost = BTreeSet::from_iter(owners.innermost(view));
        if is_instructions {
            innermost.extend(&self.instruction.innermost);
        }
        // DWARF does not say where a function's source ends, so the line settles nothing. It ranks.
        let row = &self.rows[view];
        let file = self.site.unit.path(row.file.into());
        let [before, after] = owners.neighbours(view);
        let rank = |id: ScopeId| {
            let declared = self.site.die(id).declaration(self.units).position();
            let distance = u64::from(row.line).checked_sub(declared.line);
            let distance = distance.filter(|_| declared.file == file);
            let is_foreign = distance.is_none() && declared.file.is_some() && row.line != 0;
            let neighbours = (!before.contains(&id), !after.contains(&id));
            let distance = distance.unwrap_or(u64::MAX);
            (is_foreign, distance, neighbours, Reverse(id))
        };
        let mut ranked: Vec<_> = innermost.into_iter().map(rank).collect();
        ranked.sort_unstable();
        if is_instructions {
            ranked.sort_by_key(|(.., Reverse(id))| !self.instruction.innermost.contains(id));
        }
        // A line outside every candidate may be that of a copy whose empty range was left out.
        let is_foreign = ranked.first().is_some_and(|&(is_foreign, ..)| is_foreign);
        let is_unsettled = is_foreign && !is_instructions && !owners.is_entry(view);
        (
            ranked.into_iter().map(|(.., Reverse(id))| id).collect(),
            Vec::from_iter(is_unsettled.then_some(Doubt::UnsettledView)),
        )
    }
}
